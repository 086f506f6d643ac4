//! One call of a script, made as the script's caller.

use std::sync::Arc;

use futures::future::BoxFuture;
use toolcrib_catalog::Tool;

use super::journal::{CallEffect, CallRecord, JournalEntry};
use super::messages::{self, CallRequest, Reply, ReplyKind};
use crate::call::{Call, CallOutput, Refusal};
use crate::context::Context;
use crate::protocol::ResultData;
use crate::search::Searcher;
use crate::secrets::Place;
use crate::store::Store;

/// The id of the tool that runs a script.
pub const RUN_SCRIPT: &str = "toolcrib__run_script";

/// The gateway, as a script needs it.
pub(crate) trait ScriptHost: Send + Sync {
    /// Runs a call through the whole pipeline, and gives no result in pages.
    fn call_whole<'a>(
        &'a self,
        context: &'a Context,
        call: Call,
    ) -> BoxFuture<'a, Result<CallOutput, Refusal>>;
}

/// What all the calls of one script share.
pub(super) struct InnerCalls {
    pub host: Arc<dyn ScriptHost>,
    pub searcher: Arc<Searcher>,
    pub store: Store,
    pub context: Context,
    pub read_only: bool,
    /// The start of the calls' idempotency keys, if the run may be repeated.
    pub call_key: Option<String>,
    /// Whether read-only calls go without a key.
    pub repeats_reads: bool,
}

/// A call that waits for `toolcrib approve CODE`.
pub(super) struct NeededApproval {
    pub message: String,
    pub code: String,
}

impl InnerCalls {
    pub async fn make(&self, request: CallRequest) -> Result<JournalEntry, NeededApproval> {
        let (number, digest, id) = (request.number, request.digest(), request.id.clone());
        let outcome = self.send(request).await;
        let tool = self.tool(&id).await;
        let mut record = CallRecord {
            digest,
            tool: tool.as_ref().map(|tool| tool.id().to_owned()),
            may_write: tool.as_ref().is_some_and(|tool| tool.hints().read_only != Some(true)),
            // A refusal can quote the server too.
            is_untrusted: tool.is_some_and(|tool| self.searcher.registry().policy.distrusts(tool.server())),
            ..CallRecord::default()
        };
        let (kind, text) = match outcome {
            Ok(output) => read_output(output, &mut record),
            Err(Refusal::Unapproved { message, code }) => return Err(NeededApproval { message, code }),
            Err(refusal) => {
                if matches!(refusal, Refusal::OutcomeUnknown(_)) {
                    record.effect = CallEffect::Unknown;
                }
                (ReplyKind::Error, Place::Prose.redact(&refusal.to_string()).into_owned())
            }
        };
        Ok(JournalEntry { reply: Reply { number, now: messages::now(), kind, text }, call: Some(record) })
    }

    /// The caller's tool with this id or name.
    pub async fn tool(&self, id: &str) -> Option<Tool> {
        self.searcher.view(&self.context.caller).await.ok()?.tool(id).cloned()
    }

    async fn send(&self, CallRequest { number, id, arguments }: CallRequest) -> Result<CallOutput, Refusal> {
        if id == RUN_SCRIPT {
            return Err(Refusal::Invalid("A script cannot run another. Use a function.".into()));
        }
        let counted = self.context.caller.count_request(&self.store).await;
        counted.map_err(|exceeded| Refusal::Unavailable(exceeded.to_string()))?;
        let mut idempotency_key = self.call_key.as_ref().map(|key| format!("{key}/{number}"));
        if idempotency_key.is_some()
            && self.repeats_reads
            && self.tool(&id).await.is_some_and(|tool| tool.hints().read_only == Some(true))
        {
            idempotency_key = None;
        }
        let call = Call { read_only: self.read_only, idempotency_key, ..Call::new(id, arguments.into()) };
        self.host.call_whole(&self.context, call).await
    }
}

fn read_output(output: CallOutput, record: &mut CallRecord) -> (ReplyKind, String) {
    record.is_untrusted |= output.is_untrusted;
    record.notes = output.notes;
    let mut result = output.result;
    if result.is_error() {
        record.effect = CallEffect::Failed;
        result.inline_structured();
        return (ReplyKind::Error, result.texts().join("\n"));
    }
    record.effect = CallEffect::Succeeded;
    if result.structured.is_none() && (1..result.content.len()).contains(&result.texts().len()) {
        record
            .notes
            .push("The script got only the text of this result. Call the tool directly for the rest.".into());
    }
    match ResultData::of(&result) {
        ResultData::Json(json) => (ReplyKind::Json, json),
        ResultData::Text(text) => (ReplyKind::Text, text),
    }
}
