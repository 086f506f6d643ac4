//! Meaning: a [`Model`] turns text into vectors, a [`VectorCache`] keeps them between runs, and
//! [`Vectors`] holds a catalog's.

mod cache;
mod default_model;
mod embed;
mod embeddings;
mod model;
mod settings;
mod vectors;

pub use cache::VectorCache;
pub use default_model::{DEFAULT_MODEL, PinnedFile, PinnedModel};
pub use embed::Progress;
pub(crate) use embeddings::Embeddings;
pub(crate) use model::{EncodedText, on_model_threads, weighted_mean};
pub use model::{Model, ModelError, ONNX_FILES, TOKENIZER_FILE};
pub use settings::{Pooling, SETTINGS_FILES, Settings};
pub use vectors::Vectors;
