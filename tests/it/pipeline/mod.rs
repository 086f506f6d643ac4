//! The stages of a call, other than checking its arguments.

mod approvals;
mod keys;
mod policy;
mod results;
