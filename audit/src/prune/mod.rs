//! From verdicts on pairs to decisions: which tools go, for which, and what that saves.
//!
//! [`run()`] gives a [`Pruning`], which is the report as data. [`updated_plan`] writes its decisions for review,
//! and [`catalog_json`] writes what is left.

mod argument_gaps;
mod coverage;
mod covered_servers;
mod drop_decisions;
mod keep_priority;
mod listed_pairs;
mod options;
mod plan_update;
mod pruned_catalog;
mod report;
mod run;
#[cfg(test)]
mod tests;

pub use covered_servers::CoveredServer;
pub use drop_decisions::KeepReason;
pub use options::Options;
pub use plan_update::updated_plan;
pub use pruned_catalog::catalog_json;
pub use report::{CoveredKeptTool, DroppedTool, NamedFamily, NamedPair, Pruning, ReplacementGroup};
pub use run::run;
