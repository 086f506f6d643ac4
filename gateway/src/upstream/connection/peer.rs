//! A transport, and all that requests in both directions need, before the handshake as well as after it.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::context::ClientLink;
use crate::protocol::{Capabilities, Message, Notification, Response, RpcError, headers, revision};
use crate::upstream::fault::{EndReason, Fault, RequestError};
use crate::upstream::router::{NoticeHandler, Router, Unsolicited};
use crate::upstream::target::Target;
use crate::upstream::transport::Transport;

/// For whom a connection is opened.
#[derive(Clone)]
pub struct ConnectionOptions {
    /// What the server is told that its client can do. A legacy server is told only once.
    pub offered: Capabilities,
    /// The result of `roots/list`, if it does not come from a client.
    pub fixed_roots: Option<Value>,
    /// A client that can be asked between its requests too.
    pub standing_client: Option<ClientLink>,
    pub on_notice: NoticeHandler,
}

pub(super) struct Peer {
    pub target: Arc<Target>,
    pub options: ConnectionOptions,
    pub transport: Transport,
    pub router: Arc<Router>,
    /// Set by the handshake.
    pub revision: OnceLock<String>,
    pub end: EndReason,
    /// Ends the tasks that hold this.
    pub stop: CancellationToken,
    /// The server's questions that wait for a client. No timeout runs meanwhile.
    pub open_questions: Counter,
    /// The changes of roots that the server may not have applied yet.
    pub unsettled_roots: Counter,
    pub request_roots: watch::Sender<RequestRoots>,
    /// What a modern server last agreed to announce.
    pub acknowledged: watch::Sender<Value>,
}

/// The roots of a client that can be asked only during its requests.
#[derive(Clone, PartialEq)]
pub(super) enum RequestRoots {
    /// The server has never asked.
    Unwanted,
    Awaited,
    /// As of the last request.
    Known(Result<Value, RpcError>),
}

impl Peer {
    pub fn open(
        target: &Arc<Target>,
        options: &ConnectionOptions,
    ) -> Result<(Arc<Self>, mpsc::Receiver<Unsolicited>), Fault> {
        let (router, unsolicited) = Router::new(target.clone(), options.on_notice.clone());
        let end = EndReason::default();
        let peer = Self {
            transport: Transport::open(target, router.clone(), end.clone())?,
            target: target.clone(),
            options: options.clone(),
            router,
            end,
            revision: OnceLock::new(),
            stop: CancellationToken::new(),
            open_questions: Counter::default(),
            unsettled_roots: Counter::default(),
            request_roots: watch::Sender::new(RequestRoots::Unwanted),
            acknowledged: watch::Sender::new(Value::Null),
        };
        Ok((Arc::new(peer), unsolicited))
    }

    pub fn is_modern(&self) -> bool {
        self.revision.get().is_some_and(|agreed| agreed == revision::MODERN)
    }

    /// Runs `work` in the background until the connection is stopped.
    pub fn spawn(&self, work: impl Future<Output: Send> + Send + 'static) {
        // A guard may be dropped as the runtime shuts down.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let stop = self.stop.clone();
            runtime.spawn(async move { drop(stop.run_until_cancelled_owned(work).await) });
        }
    }

    pub async fn notify(&self, method: &str, params: Value) -> Result<(), RequestError> {
        let headers = if self.is_modern() { modern_headers(method, &params, &[]) } else { Vec::new() };
        self.transport.send(&Message::from(Notification::new(method, params)), &headers).await
    }

    pub async fn respond(&self, id: Value, outcome: Result<Value, RpcError>) {
        let response = Response { id, outcome: outcome.map(Into::into) };
        let _ = self.transport.send(&response.into(), &[]).await;
    }
}

pub(super) fn modern_headers(
    method: &str,
    params: &Value,
    arguments: &[headers::HeaderArgument],
) -> Vec<(String, String)> {
    let mut all = headers::mirrored(method, params, arguments);
    all.push((headers::VERSION.to_owned(), revision::MODERN.to_owned()));
    all
}

/// A number of things in progress.
#[derive(Default)]
pub(super) struct Counter(watch::Sender<usize>);

/// One of them, until it is dropped.
pub(super) struct Counted(watch::Sender<usize>);

impl Counter {
    pub fn add(&self) -> Counted {
        self.0.send_modify(|count| *count += 1);
        Counted(self.0.clone())
    }

    pub async fn until_any(&self) {
        let _ = self.0.subscribe().wait_for(|count| *count > 0).await;
    }

    pub async fn until_none(&self) {
        let _ = self.0.subscribe().wait_for(|count| *count == 0).await;
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
