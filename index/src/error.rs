//! Why an index cannot be built, or a search cannot run.

use toolcrib_catalog::UnknownName;

use crate::embedding::ModelError;

/// Longer than any request for a tool, and short enough to be cheap.
pub const MAX_QUERY_CHARS: usize = 10_000;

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
