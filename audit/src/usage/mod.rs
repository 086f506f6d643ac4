//! What only use can show: a log of searches and calls, set against what the catalog costs.

mod event;
mod report;
mod session;
#[cfg(test)]
mod tests;

pub use event::{Deed, Event, Outcome, Search};
pub use report::{Miss, Saving, ToolUse, Unused, Usage};
