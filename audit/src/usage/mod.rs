//! What only use can show: a log of searches and calls, set against what the catalog costs.

mod report;
mod saving;
mod session;
#[cfg(test)]
mod tests;

pub use report::{FailedLookup, ToolUsage, UnusedTools, UsageReport};
pub use saving::TokenSaving;
