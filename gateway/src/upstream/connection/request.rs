//! One request, sent once: its `_meta`, its time limits and its cancellation.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::peer::{Peer, modern_headers};
use crate::context::Context;
use crate::protocol::headers::HeaderArgument;
use crate::protocol::{Message, RpcRequest, revision};
use crate::upstream::fault::{Fault, RequestError};
use crate::upstream::router::Reply;

/// The keys of a caller's `_meta` that go upstream.
const RELAYED_META: [&str; 3] = ["traceparent", "tracestate", "baggage"];
/// Progress extends a request to at most this many times its timeout.
const MAX_EXTENSION: u32 = 10;
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// A request to send.
pub(super) struct Outgoing<'a> {
    pub method: &'a str,
    /// An object.
    pub params: Value,
    /// How long it may go without a reply or progress. `None` for as long as it likes.
    pub limit: Option<Duration>,
    /// Whose it is, unless it is toolcrib's own.
    pub context: Option<&'a Context>,
    pub header_arguments: &'a [HeaderArgument],
}

impl<'a> Outgoing<'a> {
    pub fn new(method: &'a str, params: Value, limit: Option<Duration>) -> Self {
        Self { method, params, limit, context: None, header_arguments: &[] }
    }
}

impl Peer {
    /// Dropping the future cancels the request upstream. Progress arrives in order, and before the result.
    pub async fn request(self: &Arc<Self>, outgoing: Outgoing<'_>) -> Reply {
        if let Some(fault) = self.end.get() {
            return Err(RequestError::NotSent(fault.clone()));
        }
        let Outgoing { method, mut params, limit, context, header_arguments } = outgoing;
        let mut open = self.router.register(context);
        let is_modern = self.is_modern() || method == "server/discover";
        let headers = if is_modern { modern_headers(method, &params, header_arguments) } else { Vec::new() };
        if let Some(meta) = self.meta(open.id, context, is_modern) {
            params["_meta"] = meta;
        }
        let message = Message::from(RpcRequest { id: open.id.into(), method: method.to_owned(), params });
        let mut cancellation = Cancellation { peer: self, id: Some(open.id) };
        let exchange = async {
            self.transport.send(&message, &headers).await?;
            Err(RequestError::Lost(self.end.wait().await.clone()))
        };
        let reply = tokio::select! {
            biased;
            Ok(reply) = &mut open.reply => reply,
            failure = exchange => failure,
            limit = self.expiry(limit, &open.progressed) => return Err(RequestError::TimedOut(limit)),
            () = self.stop.cancelled() => Err(RequestError::Lost(self.end.get().cloned().unwrap_or_else(Fault::closed))),
        };
        cancellation.id = None;
        // The reply may have come in the same moment as the end.
        open.reply.try_recv().unwrap_or(reply)
    }

    fn meta(&self, id: u64, context: Option<&Context>, is_modern: bool) -> Option<Value> {
        let mut meta = Value::Null;
        if let Some(Context { client, .. }) = context {
            // Progress keeps a request alive, so it is asked for even if the client does not want it.
            meta["progressToken"] = id.into();
            for key in RELAYED_META.into_iter().filter(|key| !client.meta[key].is_null()) {
                meta[key] = client.meta[key].clone();
            }
            if let Some(level) = client.least_log_level().filter(|_| is_modern) {
                meta[revision::LOG_LEVEL_KEY] = level.into();
            }
        }
        if is_modern {
            let mut offered = context.map_or(self.options.offered, |context| context.client.capabilities);
            offered.roots =
                self.options.fixed_roots.is_some() || (offered.roots && self.options.offered.roots);
            let mut capabilities = offered.to_json();
            // toolcrib waits for a task itself, whatever its client knows.
            capabilities["extensions"][TASKS_EXTENSION] = json!({});
            meta[revision::VERSION_KEY] = revision::MODERN.into();
            meta[revision::CAPABILITIES_KEY] = capabilities;
            meta[revision::CLIENT_INFO_KEY] = revision::implementation();
        }
        Some(meta).filter(Value::is_object)
    }

    /// Resolves when a request has run out of time, with the limit that it met.
    async fn expiry(&self, limit: Option<Duration>, progressed: &Notify) -> Duration {
        let Some(limit) = limit else { return std::future::pending().await };
        let longest = limit * MAX_EXTENSION;
        let mut ceiling = Instant::now() + longest;
        loop {
            let deadline = ceiling.min(Instant::now() + limit);
            tokio::select! {
                () = sleep_until(deadline) => return if deadline == ceiling { longest } else { limit },
                () = progressed.notified() => {}
                () = self.open_questions.until_any() => {
                    let asked = Instant::now();
                    self.open_questions.until_none().await;
                    ceiling += asked.elapsed();
                }
            }
        }
    }
}

/// Cancels the request with this id when it is dropped.
struct Cancellation<'a> {
    peer: &'a Arc<Peer>,
    id: Option<u64>,
}

impl Drop for Cancellation<'_> {
    fn drop(&mut self) {
        let peer = self.peer;
        // A handshake may not be cancelled, and a modern server on HTTP sees its stream close.
        let needs_notice = peer.revision.get().is_some() && !(peer.is_modern() && peer.transport.is_http());
        if let Some(id) = self.id.filter(|_| needs_notice) {
            let sender = peer.clone();
            peer.spawn(
                async move { sender.notify("notifications/cancelled", json!({"requestId": id})).await },
            );
        }
    }
}
