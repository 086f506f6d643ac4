//! Which tools may be used, which need a person's approval, and which count as read-only.
//!
//! An agent can often edit files, the config among them. So every config that this process has read
//! stays in force, and the strictest wins: an edit tightens policy at once, and only a restart loosens it.

mod arguments;
mod call;
mod rules;
mod sql;

pub use call::{CallDecision, Concern};
pub use rules::Policy;
