//! One request, sent once: its progress, its time limits, its cancellation and its result.

use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, ContentBlock, GetExtensions,
    GetMeta, JsonObject, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use rmcp::{ErrorData, RoleClient, ServiceError};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::Connection;
use super::fault::{CallError, Fault, refusal};
use super::tap::Progress;
use super::wire::Failure;

/// The keys of a caller's `_meta` that go upstream.
const RELAYED_META: [&str; 3] = ["traceparent", "tracestate", "baggage"];
/// Progress extends a request to at most this many times its timeout.
const MAX_EXTENSION: u32 = 10;
/// How much progress may wait for a slow caller before some is dropped.
const PROGRESS_BACKLOG: usize = 1024;

impl Connection {
    /// Sends one call, once. Dropping the future cancels it upstream. Progress arrives in order and before
    /// the result.
    pub async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        meta: &JsonObject,
        progress: Option<mpsc::Sender<Progress>>,
    ) -> Result<CallToolResult, CallError> {
        // rmcp learns which arguments to mirror into headers from a listing on the same connection.
        if self.child.is_none() && self.is_modern() && !self.listed.initialized() {
            let _alone = self.first_listing.lock().await;
            if !self.listed.initialized() {
                self.list().await.map_err(CallError::NotSent)?;
            }
        }
        let params = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let mut request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        for (key, value) in RELAYED_META.iter().filter_map(|&key| meta.get_key_value(key)) {
            request.get_meta_mut().insert(key.clone(), value.clone());
        }
        let limit = self.launch.borrow().call_timeout;
        match self.request(request, limit, progress).await? {
            Ok(ServerResult::CallToolResult(result)) => Ok(anonymous(result)),
            Ok(other) => salvage(json!(other)).map(anonymous),
            Err(error) => Err(CallError::Refused(refusal(&error))),
        }
    }

    /// The server's own answer, which may be an error, or why there is none.
    pub(super) async fn request(
        &self,
        mut request: ClientRequest,
        limit: Duration,
        progress: Option<mpsc::Sender<Progress>>,
    ) -> Result<Result<ServerResult, ErrorData>, CallError> {
        if let Some(fault) = self.end.get() {
            return Err(CallError::NotSent(fault.clone()));
        }
        let (watcher, mut steps) = mpsc::channel::<Progress>(PROGRESS_BACKLOG);
        request.extensions_mut().insert(watcher);
        let exchange = async {
            let sending = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
            let mut pending = match timeout(limit, sending).await {
                Ok(Ok(handle)) => Pending(Some(handle)),
                Ok(Err(_)) => return Err(CallError::NotSent(self.why_closed().await)),
                Err(_) => return Err(CallError::TimedOut(limit)),
            };
            loop {
                tokio::select! {
                    biased;
                    Some(step) = steps.recv() => {
                        if let Some(progress) = &progress {
                            let _ = progress.send(step).await;
                        }
                    }
                    reply = timeout(limit, pending.reply()) => {
                        // The last steps may have arrived between the two polls.
                        while let (Ok(step), Some(progress)) = (steps.try_recv(), &progress) {
                            let _ = progress.send(step).await;
                        }
                        return reply.map_err(|_| CallError::TimedOut(limit));
                    }
                }
            }
        };
        let ceiling = limit.saturating_mul(MAX_EXTENSION);
        match timeout(ceiling, exchange).await.map_err(|_| CallError::TimedOut(ceiling))?? {
            Ok(result) => Ok(Ok(result)),
            Err(ServiceError::McpError(error)) => match Failure::behind(&error) {
                Some(Failure { fault, may_have_run: true }) => Err(CallError::Lost(fault)),
                Some(Failure { fault, .. }) => Err(CallError::NotSent(fault)),
                // rmcp's own words for the requests that were open when it replaced an expired session.
                None if error.message.starts_with("streamable HTTP session was re-initialized") => {
                    Err(CallError::Lost(Fault::new("its session expired", "try again")))
                }
                None => Ok(Err(error)),
            },
            Err(ServiceError::TransportSend(failed)) if failed.error.is::<std::io::Error>() => {
                Err(CallError::NotSent(self.why_closed().await))
            }
            Err(_) => Err(CallError::Lost(self.why_closed().await)),
        }
    }

    /// A child's pipes close a moment before its exit code and last words are known.
    async fn why_closed(&self) -> Fault {
        timeout(Duration::from_secs(1), self.ended()).await.unwrap_or_else(|_| Fault::closed())
    }
}

/// A request that is cancelled upstream if it is dropped before its reply.
struct Pending(Option<RequestHandle<RoleClient>>);

impl Pending {
    async fn reply(&mut self) -> Result<ServerResult, ServiceError> {
        let handle = self.0.as_mut().ok_or(ServiceError::TransportClosed)?;
        let reply = (&mut handle.rx).await;
        self.0 = None;
        reply.unwrap_or(Err(ServiceError::TransportClosed))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some(handle), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(handle.cancel(None));
        }
    }
}

/// Without the upstream's identity, which a client would take for toolcrib's.
fn anonymous(mut result: CallToolResult) -> CallToolResult {
    result.meta = result.meta.take().and_then(|mut meta| {
        meta.shift_remove("io.modelcontextprotocol/serverInfo");
        (!meta.is_empty()).then_some(meta)
    });
    result
}

/// A result that rmcp could not type. Content of an unknown kind comes through as its JSON.
fn salvage(mut result: Value) -> Result<CallToolResult, CallError> {
    if result.get("resultType").is_some_and(|kind| kind == "input_required" || kind == "task") {
        return Err(CallError::Refused(
            "it asked for input or started a task, which toolcrib does not relay".into(),
        ));
    }
    if let Some(fields) =
        result.as_object_mut().filter(|fields| fields.keys().all(|key| key == "_meta" || key == "resultType"))
    {
        fields.insert("content".into(), json!([]));
    }
    for block in result.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
        if ContentBlock::deserialize(&*block).is_err() {
            *block = json!({"type": "text", "text": block.to_string()});
        }
    }
    serde_json::from_value(result)
        .map_err(|_| CallError::Lost(Fault::misbehaved("its reply is not a tool result")))
}
