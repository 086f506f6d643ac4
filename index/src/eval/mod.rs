//! Scoring search against labelled queries.
//!
//! [`parse_queries`] reads the labels, [`run`] searches for one query, and [`Summary`] and [`Comparison`]
//! make figures of the [`QueryResult`]s. [`fit`] finds the weights that rank such queries best.

mod fitting;
mod queries;
mod search;
mod stats;
mod summary;

pub use fitting::{FitReport, FitScores, LabelledSet, fit};
pub use queries::{LabelledQuery, parse_lines, parse_queries};
pub use search::{QueryResult, run};
pub use stats::{Share, mcnemar};
pub use summary::{Comparison, Miss, MissedTool, Summary};
