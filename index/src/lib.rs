//! Search over a catalog.
//!
//! An [`Index`] is immutable. It ranks tools by their words at once, and by meaning too after
//! [`Index::with_vectors`]. [`Index::rank`] gives a [`Ranking`], [`Index::find`] packs one into an
//! [`Answer`] within a token budget, and [`eval`] scores both against labelled queries.
//!
//! Imports run one way: `eval`, `answer`, `rank`, `index`, and then the parts that an index is made of.

mod analysis;
mod answer;
mod confidence;
mod document;
mod embedding;
mod error;
pub mod eval;
mod examples;
mod glossary;
mod id_finders;
mod index;
mod lexical;
mod names;
mod phrasebook;
mod phrases;
mod prerequisites;
mod query_text;
mod rank;
mod server_table;
mod services;
mod snapshot;
mod text_cache;
mod top;
pub mod usage;
mod vocabulary;
mod weights;

pub use analysis::content_words;
pub use answer::{Answer, DEFAULT_MAX_TOKENS, Entry, Form, MIN_MAX_TOKENS, Request, Style};
pub use confidence::{Evidence, Match, NearestJob};
pub use embedding::{
    DEFAULT_MODEL, Model, ModelError, ONNX_FILES, PinnedFile, PinnedModel, Pooling, Progress, SETTINGS_FILES,
    Settings, TOKENIZER_FILE, VectorCache, Vectors,
};
pub use error::{IndexError, MAX_QUERY_CHARS, QueryError};
pub use examples::Example;
pub use index::{Index, Tuning};
pub use lexical::TermMatch;
pub use names::NameMatch;
pub use phrasebook::Phrasebook;
pub use rank::{Hit, LineRanking, Ranking};
pub use snapshot::Snapshots;
pub use vocabulary::Vocabulary;
pub use weights::{WEIGHTS_FILE, Weights};
