//! The one step that reaches the upstream.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};

use super::resolve::Target;
use super::{Call, Refusal};
use crate::gateway::connection::{CallError, Fault};

/// Sends the call. It is tried again only if it certainly did not arrive, as when the child had just died.
pub(super) async fn send(
    target: Target,
    arguments: JsonObject,
    call: &Call,
) -> Result<CallToolResult, Refusal> {
    let Target { tool, upstream, connection } = target;
    let (id, server) = (tool.id(), tool.server());
    let unavailable = |fault: Fault| {
        Refusal::Unavailable(format!(
            "{id} was not run: {server} is unavailable: {}. For the user: {}.",
            fault.cause, fault.remedy
        ))
    };
    let connection = connection.map_err(unavailable)?;
    let mut outcome =
        connection.call(tool.name(), arguments.clone(), &call.meta, call.progress.clone()).await;
    if matches!(&outcome, Err(CallError::NotSent(fault)) if !fault.needs_login) {
        upstream.forget(connection).await;
        let connection = upstream.connect().await.map_err(unavailable)?;
        outcome = connection.call(tool.name(), arguments, &call.meta, call.progress.clone()).await;
    }
    upstream.called(matches!(outcome, Ok(_) | Err(CallError::Refused(_))));

    let next = match tool.hints().read_only {
        Some(true) => "It only reads, so it is safe to call again.",
        _ => "It may have taken effect, so check before you call it again.",
    };
    match outcome {
        Ok(result) => Ok(result),
        Err(CallError::NotSent(fault)) => Err(unavailable(fault)),
        Err(CallError::Lost(fault)) => {
            Err(Refusal::OutcomeUnknown(format!("{id} gave no result: {}. {next}", fault.cause)))
        }
        Err(CallError::TimedOut(limit)) => Err(Refusal::OutcomeUnknown(format!(
            "{id} timed out after {} s and was cancelled. {next} The user can raise call_timeout for {server}.",
            limit.as_secs_f64()
        ))),
        // The server's own words, so they go the way of a result.
        Err(CallError::Refused(message)) => Ok(CallToolResult::error(vec![ContentBlock::text(format!(
            "{server} refused the call: {message}"
        ))])),
    }
}
