//! The one step that reaches the upstream.

use std::sync::Arc;

use futures::FutureExt;
use rmcp::model::{CallToolResult, ContentBlock};
use toolcrib_catalog::Tool;

use super::{Action, Refusal, untrusted};
use crate::gateway::Upstream;
use crate::gateway::connection::{CallError, Connection, Fault};

/// The way to a tool's server.
pub(super) struct Route {
    pub(super) upstream: Arc<Upstream>,
    /// A failure matters only if the call has to be sent: a repeat is answered from the store.
    pub(super) connection: Result<Arc<Connection>, Fault>,
    pub(super) untrusted: bool,
    /// Whether the caller's token has limits.
    pub(super) limited: bool,
}

impl Route {
    /// The connection, unless the server is down. Nobody should be asked to approve a call that cannot run.
    pub(super) fn check(&self, tool: &Tool) -> Result<Arc<Connection>, Refusal> {
        self.connection.clone().map_err(|fault| self.unavailable(tool, &fault))
    }

    /// Sends the call. It is tried again only if it certainly did not arrive and the connection has ended, as
    /// when the child had just died. A live server that turned it away would only do so again.
    pub(super) async fn send(&self, action: &Action<'_>) -> Result<CallToolResult, Refusal> {
        let Action { call, tool, arguments } = action;
        let attempt = async |connection: &Connection| {
            connection
                .call(
                    tool.name(),
                    arguments.clone(),
                    &call.meta,
                    call.progress.clone().filter(|_| !self.untrusted),
                )
                .await
        };
        let mut connection = self.check(tool)?;
        let mut outcome = attempt(&connection).await;
        if matches!(&outcome, Err(CallError::NotSent(fault)) if !fault.needs_login)
            && connection.ended().now_or_never().is_some()
        {
            self.upstream.forget(connection).await;
            connection = self.upstream.connect().await.map_err(|fault| self.unavailable(tool, &fault))?;
            outcome = attempt(&connection).await;
        }
        self.upstream.called(matches!(outcome, Ok(_) | Err(CallError::Refused(_))));

        let (id, server) = (tool.id(), tool.server());
        let next = match tool.hints().read_only {
            Some(true) => "It only reads, so it is safe to call again.",
            _ => "It may have taken effect, so check before you call it again.",
        };
        match outcome {
            Ok(result) => Ok(result),
            Err(CallError::NotSent(fault)) => Err(self.unavailable(tool, &fault)),
            Err(CallError::Lost(fault)) => {
                Err(Refusal::OutcomeUnknown(format!("{id} gave no result: {}. {next}", self.cause(&fault))))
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

    fn unavailable(&self, tool: &Tool, fault: &Fault) -> Refusal {
        let (id, server, cause) = (tool.id(), tool.server(), self.cause(fault));
        let remedy = if self.limited { "ask the operator to run `toolcrib status`" } else { &fault.remedy };
        Refusal::Unavailable(format!(
            "{id} was not run: {server} is unavailable: {cause}. For the user: {remedy}."
        ))
    }

    /// A cause can quote whatever the server printed, for any caller.
    fn cause(&self, fault: &Fault) -> String {
        match (self.limited, self.untrusted) {
            (true, _) => "the server failed".into(),
            (false, true) => untrusted::marked(&fault.cause),
            (false, false) => fault.cause.clone(),
        }
    }
}
