//! Holding a call to policy.

use super::action::Action;
use super::refusal::Refusal;
use crate::config::Decision;
use crate::registry::{CallDecision, Policy};

/// What policy says to the call, unless it denies it, or the call may only read and would destroy something.
pub(super) fn decide(policy: &Policy, action: &Action) -> Result<CallDecision, Refusal> {
    let (decided, id) = (policy.decide_call(&action.tool, &action.arguments), action.tool.id());
    if decided.decision == Decision::Deny {
        return Err(Refusal::denied(id, &decided.reason));
    }
    let remedy = match (action.caller().scope.is_read_only(), action.call.read_only) {
        (true, _) if decided.has_destructive_arguments => "This token may only read.",
        (_, true) if decided.has_destructive_arguments => "Use call_tool.",
        _ => return Ok(decided),
    };
    Err(Refusal::Denied(format!("{id} was not run: these arguments change or remove data. {remedy}")))
}
