//! The stages of a call, other than checking its arguments.

mod always;
mod approvals;
mod destructive;
mod keys;
mod masks;
mod policy;
mod results;
mod stored_results;
