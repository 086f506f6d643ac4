//! What a catalog costs, which definitions a model will misuse, and which tools overlap.

mod baseline;
pub mod fix;
pub mod lint;
pub mod overlap;
pub mod prune;
mod references;
mod report;
mod simplify;
pub mod tax;
pub mod usage;

pub use baseline::{Baseline, BaselineDiff, ToolTaxChange};
pub use report::{Audit, RuleCount};
