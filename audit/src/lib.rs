//! What a catalog costs, which definitions a model will misuse, and which tools overlap.

pub mod arguments;
mod baseline;
pub mod calls;
pub mod lint;
pub mod lock;
pub mod overlap;
pub mod prune;
mod report;
pub mod tax;
pub mod usage;

pub use baseline::{Baseline, BaselineDiff, ToolTaxChange};
pub use report::{Audit, RuleCount};
