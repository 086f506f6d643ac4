//! What toolcrib remembers of one client between its requests.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use toolcrib_gateway::context::Question;
use toolcrib_gateway::protocol::{Capabilities, Message, Notification, Response, RpcError, RpcRequest};
use toolcrib_gateway::store::Store;
use toolcrib_gateway::{ResourceSubscription, random};

use super::mailbox::Mailbox;

/// From the least severe.
pub(super) const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// A client on stdio, a legacy session on HTTP, or a single request that belongs to neither.
pub struct Session {
    /// What other replicas know it by, if they may get its messages.
    address: Option<String>,
    mailbox: Mailbox,
    state: Mutex<SessionState>,
    pub(super) instructed: Arc<Mutex<HashSet<String>>>,
}

#[derive(Default)]
pub(super) struct SessionState {
    /// From a legacy client's handshake.
    pub capabilities: Capabilities,
    pub log_level: Option<String>,
    /// By the URI that a legacy client asked for.
    pub subscriptions: HashMap<String, ResourceSubscription>,
    /// The part of its last tool list that it should hear of a change to.
    pub listed: Option<Value>,
    /// The servers whose MCP Apps it has opened, the latest first.
    pub opened_apps: Vec<String>,
    /// Its requests that have no response yet, by id.
    running: HashMap<String, CancellationToken>,
    /// Our requests that have no response yet, by id.
    asked: HashMap<String, oneshot::Sender<Value>>,
}

/// One of a client's requests, for as long as it runs.
pub(super) struct RunningRequest {
    session: Arc<Session>,
    id: String,
    cancelled: CancellationToken,
}

impl Session {
    /// `address` has to differ between callers.
    pub fn new(store: &Store, address: Option<String>, capabilities: Capabilities) -> Arc<Self> {
        let state = Mutex::new(SessionState { capabilities, ..SessionState::default() });
        Arc::new(Self { address, mailbox: Mailbox::of(store), state, instructed: Arc::default() })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, SessionState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Cancels its requests and its subscriptions.
    pub fn end(&self) {
        let ended = std::mem::take(&mut *self.state());
        ended.running.values().for_each(CancellationToken::cancel);
    }

    /// Call it before reading the client's next message, which may cancel this one.
    pub(super) fn begin(self: &Arc<Self>, id: &Value) -> RunningRequest {
        let (id, cancelled) = (id.to_string(), CancellationToken::new());
        self.state().running.insert(id.clone(), cancelled.clone());
        RunningRequest { session: self.clone(), id, cancelled }
    }

    /// Ends the client's request with this id, here or on another replica.
    pub(super) async fn cancel(&self, id: &Value) {
        let running = self.state().running.remove(&id.to_string());
        match running {
            Some(cancelled) => cancelled.cancel(),
            None => self.post(&format!("cancel/{id}"), json!(true)).await,
        }
    }

    /// Takes the client's response to a request of ours, or of another replica's.
    pub async fn receive(&self, Response { id, outcome }: Response) {
        let id = id.as_str().unwrap_or_default();
        let answer = match outcome {
            Ok(result) => json!({"result": result.fields}),
            Err(error) => json!({"error": error}),
        };
        let waiting = self.state().asked.remove(id);
        match waiting {
            Some(waiting) => drop(waiting.send(answer)),
            None => self.post(id, answer).await,
        }
    }

    /// Puts a question to a legacy client, as requests of our own.
    pub(super) async fn ask(self: Arc<Self>, question: Question, out: mpsc::Sender<Message>) {
        let Question { requests, mut answers } = question;
        let ids: Vec<_> = requests.iter().map(|_| random::token()).collect();
        let asked = requests.into_iter().zip(&ids).map(|((key, request), id)| {
            let answer = self.request(id, request, &out);
            async { answer.await.map(|answer| (key, answer)) }
        });
        let answered = tokio::select! {
            answered = futures::future::try_join_all(asked) => Some(answered),
            () = answers.closed() => None,
        };
        for id in ids {
            if self.state().asked.remove(&id).is_some() {
                let _ = out
                    .try_send(Notification::new("notifications/cancelled", json!({"requestId": id})).into());
            }
        }
        if let Some(answered) = answered {
            let _ = answers.send(answered.map(|answered| answered.into_iter().collect()));
        }
    }

    async fn request(
        &self,
        id: &str,
        mut request: Value,
        out: &mpsc::Sender<Message>,
    ) -> Result<Value, RpcError> {
        let (method, mut params) =
            (request["method"].as_str().unwrap_or_default().to_owned(), request["params"].take());
        // Only the legacy form of such a request has an id of its own.
        if params["mode"] == "url" && params["elicitationId"].is_null() {
            params["elicitationId"] = id.into();
        }
        let (waiting, answered) = oneshot::channel();
        self.state().asked.insert(id.to_owned(), waiting);
        let gone = || RpcError::internal("the client has gone");
        out.send(RpcRequest { id: id.into(), method, params }.into()).await.map_err(|_| gone())?;
        let mut answer = tokio::select! {
            answer = answered => answer.map_err(|_| gone())?,
            answer = self.mail(id) => answer,
        };
        self.state().asked.remove(id);
        match answer.get("error") {
            Some(error) => Err(RpcError::from_json(error)),
            None => Ok(answer["result"].take()),
        }
    }

    /// Whether the client wants a log message with these `params`, if `least` is the level that it asked for.
    pub(super) fn wants_log(least: Option<&str>, params: &Value) -> bool {
        let rank = |level: Option<&str>| LOG_LEVELS.iter().position(|known| Some(*known) == level);
        rank(params["level"].as_str()).is_some_and(|severity| Some(severity) >= rank(least))
    }

    async fn post(&self, subject: &str, message: Value) {
        if let Some(address) = &self.address {
            self.mailbox.post(&format!("{address}/{subject}"), message).await;
        }
    }

    async fn mail(&self, subject: &str) -> Value {
        let Some(address) = &self.address else { return std::future::pending().await };
        self.mailbox.receive(&format!("{address}/{subject}")).await
    }
}

impl RunningRequest {
    /// Resolves when the client cancels it.
    pub async fn cancelled(&self) {
        let subject = format!("cancel/{}", self.id);
        self.cancelled.run_until_cancelled(self.session.mail(&subject)).await;
    }
}

impl Drop for RunningRequest {
    fn drop(&mut self) {
        self.session.state().running.remove(&self.id);
    }
}
