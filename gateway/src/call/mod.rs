//! What happens between a request to run a tool and its whole result.
//!
//! ```text
//! resolve -> policy -> arguments -> approve -> once -> send -> check -> redact
//! ```
//!
//! `pipeline.rs` is that line, and each stage is a file here.

mod action;
mod always;
mod approve;
pub mod arguments;
mod dry_run;
mod exported;
mod hidden;
mod masks;
mod once;
mod output;
mod permit;
mod pipeline;
mod redact;
mod refusal;
mod resolve;
mod restarts;
mod send;
mod validate;

pub use action::{Asking, Call};
pub use always::{AlwaysAllowed, offer as always_offer};
pub use approve::{APPROVAL_KEY, APPROVAL_LIFE, ApprovalReply, PendingApproval};
pub use dry_run::DryRun;
pub use output::CallOutput;
pub(crate) use pipeline::Pipeline;
pub(crate) use redact::redact_fields;
pub use refusal::Refusal;
pub(crate) use resolve::{FIRST_LISTS, look_up};
pub(crate) use send::unavailable_reason;
