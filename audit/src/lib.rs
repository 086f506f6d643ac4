//! What a catalog costs, which definitions a model will misuse, and which tools overlap.

mod baseline;
pub mod lint;
pub mod overlap;
pub mod prune;
mod report;
pub mod tax;
pub mod usage;

pub use baseline::{Baseline, BaselineDiff, ToolTaxChange};
pub use report::{Audit, RuleCount};
