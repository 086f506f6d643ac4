//! Search over a catalog.
//!
//! An [`Index`] is immutable. It ranks tools by their words at once, and by meaning too after
//! [`Index::with_vectors`]. [`Index::rank`] gives a [`Ranking`], [`Index::find`] packs one into an
//! [`Answer`] within a token budget, and [`eval`] scores both against labelled queries.

mod analysis;
mod answer;
mod confidence;
mod dense;
mod document;
pub mod eval;
mod lexical;
mod names;
mod rank;

use std::sync::Arc;

use toolcrib_catalog::{Catalog, Tool, UnknownName, text};

pub use analysis::content_words;
pub use answer::{Answer, DEFAULT_MAX_TOKENS, Entry, Form, MIN_MAX_TOKENS, Request, Style};
pub use confidence::{Evidence, Match};
pub use dense::{Model, ModelError, ONNX_FILES, Progress, TOKENIZER_FILE, VectorCache, Vectors};
pub use lexical::TermMatch;
pub use names::NameMatch;
pub use rank::{Hit, Ranking};

/// Longer than any request for a tool, and short enough to be cheap.
pub const MAX_QUERY_CHARS: usize = 10_000;

/// A catalog, ready to be searched. Clones share their data.
#[derive(Clone)]
pub struct Index {
    catalog: Arc<Catalog>,
    lexical: Arc<lexical::Lexical>,
    names: Arc<names::Names>,
    dense: Option<(Arc<Model>, Arc<Vectors>)>,
}

/// A failure of the libraries under the index. No catalog should cause one.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum IndexError {
    #[error("the word index failed: {0}")]
    Words(#[from] tantivy::TantivyError),
    #[error("the name index failed: {0}")]
    Names(#[from] fst::Error),
}

/// A search that cannot run as asked. Each message says what would work, to a person or a model.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum QueryError {
    #[error(
        "the query has no words; say what the tool should do, such as \"create issue\", or give a tool's id"
    )]
    NoWords,
    #[error(
        "the query is longer than the limit of {MAX_QUERY_CHARS} characters; name one step in a few words"
    )]
    TooLong,
    #[error("{0}; or leave the server out to search them all")]
    UnknownServer(UnknownName),
    #[error("{given} tokens are too few for an answer; allow at least {needed}")]
    BudgetTooSmall { given: usize, needed: usize },
    #[error("offset {offset} is past the last of {total} results; start again from offset 0")]
    PastTheEnd { offset: usize, total: usize },
    #[error(transparent)]
    Model(#[from] ModelError),
}

impl Index {
    /// Indexes the words and names of `catalog`.
    pub fn build(catalog: Arc<Catalog>) -> Result<Self, IndexError> {
        let (lexical, names) =
            rayon::join(|| lexical::Lexical::build(catalog.tools()), || names::Names::build(&catalog));
        Ok(Self { lexical: Arc::new(lexical?), names: Arc::new(names?), catalog, dense: None })
    }

    /// The same index, ranking by meaning too. `vectors` are this catalog's, from this model.
    pub fn with_vectors(&self, model: Arc<Model>, vectors: Vectors) -> Self {
        Self { dense: Some((model, Arc::new(vectors))), ..self.clone() }
    }

    /// An index of only the tools that `keep` accepts. Nothing of the others shows in it, not even in a score.
    pub fn subset(&self, keep: impl Fn(&Tool) -> bool) -> Result<Self, IndexError> {
        let (catalog, positions) = self.catalog.subset(keep);
        let dense = self.dense.as_ref().map(|(model, all)| (model.clone(), Arc::new(all.select(&positions))));
        Ok(Self { dense, ..Self::build(Arc::new(catalog))? })
    }

    /// What is indexed.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The tools' vectors, if it has them.
    pub fn vectors(&self) -> Option<&Vectors> {
        self.dense.as_ref().map(|(_, vectors)| &**vectors)
    }

    /// Whether one is a clone of the other, so that what was computed from one holds for both.
    pub fn is_same(&self, other: &Self) -> bool {
        let vectors = |index: &Self| index.vectors().map(std::ptr::from_ref);
        Arc::ptr_eq(&self.lexical, &other.lexical) && vectors(self) == vectors(other)
    }

    /// Whether it ranks by meaning as well as by words.
    pub fn is_hybrid(&self) -> bool {
        self.dense.is_some()
    }

    /// Up to five ids that `wanted` may have been meant as, the likeliest first.
    pub fn did_you_mean(&self, wanted: &str) -> Vec<&str> {
        let mut near = self.names.exact(wanted).to_vec();
        near.extend(self.names.near(wanted).into_iter().map(|(tool, _)| tool));
        near.sort_unstable();
        near.dedup();
        let mut ids = text::by_likeness(wanted, near.into_iter().map(|tool| self.tool(tool).id()));
        ids.truncate(5);
        ids
    }

    fn tool(&self, position: usize) -> &Tool {
        &self.catalog.tools()[position]
    }
}
