//! The one step that reaches the upstream.

use std::sync::Arc;

use serde_json::Value;
use toolcrib_catalog::Tool;

use super::action::Action;
use super::refusal::Refusal;
use super::restarts::Restarts;
use crate::access::Caller;
use crate::context::ClientLink;
use crate::protocol::{RpcError, ToolResult};
use crate::registry::uri;
use crate::untrusted;
use crate::upstream::{Fault, Lease, RequestError, Upstream};

/// The way to a tool's server.
pub(super) struct Route {
    pub upstream: Arc<Upstream>,
    /// A failure matters only if the call has to be sent: a repeat is answered from the store.
    pub lease: Result<Lease, Fault>,
}

impl Route {
    /// The connection, unless the server is down. Nobody should be asked to approve a call that cannot run.
    pub fn check(&self, action: &Action) -> Result<&Lease, Refusal> {
        self.lease.as_ref().map_err(|fault| self.unavailable(action, fault))
    }

    /// Sends the call, and gives its result with a note of any restart. It is tried again only if it certainly
    /// did not arrive and the connection has ended, as when the child had just died. A live server that turned
    /// it away would only do so again.
    pub async fn send(
        &self,
        action: &Action<'_>,
        restarts: &Restarts,
    ) -> Result<(ToolResult, Option<String>), Refusal> {
        let Action { context, tool, .. } = action;
        let mut arguments = action.arguments.clone();
        arguments.values_mut().for_each(|value| uri::restore_in(tool.server(), value));
        let (mut lease, second_lease) = (self.check(action)?, &mut None);
        let mut outcome = lease.connection.call(context, tool.name(), &arguments).await;
        if matches!(&outcome, Err(RequestError::NotSent(fault)) if !fault.needs_login)
            && lease.connection.has_ended()
        {
            let again =
                self.upstream.connect(context).await.map_err(|fault| self.unavailable(action, &fault))?;
            lease = second_lease.insert(again);
            outcome = lease.connection.call(context, tool.name(), &arguments).await;
        }
        lease.finish(matches!(outcome, Ok(_) | Err(RequestError::Refused(_))));
        let was_sent = !matches!(outcome, Err(RequestError::NotSent(_)));
        let restart = was_sent.then(|| restarts.note(&self.upstream, context, lease)).flatten();
        let unknown = |what: String| {
            Refusal::OutcomeUnknown(what + &restart.iter().map(|note| format!(" {note}")).collect::<String>())
        };

        let (id, server) = (tool.id(), tool.server());
        let result = match outcome {
            Ok(result) => result,
            Err(RequestError::NotSent(fault)) => return Err(self.unavailable(action, &fault)),
            Err(RequestError::Lost(fault)) => {
                let cause = cause(&self.upstream, action.caller(), &fault);
                return Err(unknown(format!(
                    "{id} was sent, but gave no usable result: {cause}. {}",
                    advice(tool)
                )));
            }
            Err(RequestError::TimedOut(limit)) => {
                return Err(unknown(format!(
                    "{id} timed out after {} s and was cancelled. {} The user can raise call_timeout for {server}.",
                    limit.as_secs_f64(),
                    advice(tool)
                )));
            }
            Err(RequestError::Refused(error)) if is_for_client(&error, &context.client) => {
                return Err(Refusal::ForClient(self.upstream.target().relayed_error(error)));
            }
            // The server's own words, so they go the way of a result.
            Err(RequestError::Refused(error)) => {
                let details = Some(&error.data).filter(|data| !data.is_null()).map(Value::to_string);
                let details = details.map(|details| format!("\nDetails: {details}")).unwrap_or_default();
                ToolResult::error(format!("{server} refused the call: {error}{details}"))
            }
        };
        Ok((result, restart))
    }

    fn unavailable(&self, action: &Action, fault: &Fault) -> Refusal {
        let reason = unavailable_reason(&self.upstream, action.caller(), fault);
        Refusal::Unavailable(format!("{} was not run: {reason}", action.tool.id()))
    }
}

/// Why a server cannot be reached and what would work, as far as this caller may be told.
pub(crate) fn unavailable_reason(upstream: &Upstream, caller: &Caller, fault: &Fault) -> String {
    let may_know = caller.scope.is_everything() || fault.is_public;
    let remedy = if may_know { &fault.remedy } else { "ask the operator to run `toolcrib status`" };
    format!("{} is unavailable: {}. For the user: {remedy}.", upstream.name(), cause(upstream, caller, fault))
}

/// A cause can quote whatever the server printed, for any caller.
fn cause(upstream: &Upstream, caller: &Caller, fault: &Fault) -> String {
    match (caller.scope.is_everything(), upstream.target().is_untrusted()) {
        _ if fault.is_public => fault.cause.clone(),
        (false, _) => "the server failed".into(),
        (true, true) => untrusted::marked(&fault.cause),
        (true, false) => fault.cause.clone(),
    }
}

fn advice(tool: &Tool) -> &'static str {
    match tool.hints().read_only {
        Some(true) => "It only reads, so it is safe to call again.",
        _ => "It may have taken effect, so check before you call it again.",
    }
}

/// Whether the client itself knows what to do about this error.
fn is_for_client(error: &RpcError, client: &ClientLink) -> bool {
    match error.code {
        RpcError::URL_ELICITATION_REQUIRED => client.capabilities.urls && !client.is_modern,
        RpcError::MISSING_CAPABILITY => client.is_modern,
        _ => false,
    }
}
