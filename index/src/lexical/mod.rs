//! BM25F over tantivy's postings.
//!
//! tantivy's own queries add up a BM25 score for each field, which rewards a word once a field. BM25F
//! weighs the counts across fields first and saturates once, with one IDF, and ranks tools better. None of
//! that depends on the query, so a posting holds the result in place of a count, and a term is one look-up.

mod bm25;
mod build;
mod format;
mod query;
mod reader;
mod scores;
#[cfg(test)]
mod tests;

pub(crate) use bm25::{idf, saturated};
pub(crate) use build::write;
pub(crate) use query::Query;
pub(crate) use reader::WordIndex;
pub use scores::TermMatch;
pub(crate) use scores::WordScores;
