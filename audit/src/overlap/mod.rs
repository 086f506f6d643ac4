//! Which tools do the same job.
//!
//! `search` runs the steps. Each definition is read into a `tool_profile`, and with its `server_profile` becomes
//! a `judged_tool` that has a `job`. Exact `clones` are set aside, `candidates` pairs the rest, `shared_system`
//! says whether a pair works on one system, and `judge` gives the verdict.

mod candidates;
mod clones;
mod families;
mod findings;
mod generic_system;
mod job;
mod judge;
mod judged_tool;
mod parameter;
mod search;
mod server_profile;
mod shared_system;
#[cfg(test)]
mod tests;
mod tool_profile;
mod verbs;
mod web_search;
mod words;

pub use findings::{DROP_CONFIDENCE, Family, Overlaps, Pair, Relation};
pub(crate) use judged_tool::is_selector_name;
pub use search::find;
pub(crate) use words::parameter_key;
