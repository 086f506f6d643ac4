//! Who makes a request, and the way back to their client: for progress, log messages and a server's own questions.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::sync::{mpsc, oneshot};

use crate::access::Caller;
use crate::protocol::{Capabilities, Notification, RpcError};

/// How long a person has to answer.
pub const ANSWER_TIME: Duration = Duration::from_mins(10);
/// How many events may wait for a slow client. Past that, notifications are dropped.
const BACKLOG: usize = 1_024;

/// Who makes a request, and how to reach them while it runs. Dropping the request's future cancels it.
#[derive(Clone, Default)]
pub struct Context {
    /// Whose request it is.
    pub caller: Caller,
    /// The way back to their client.
    pub client: ClientLink,
    /// The servers whose instructions the model has been given. The requests of one conversation share it.
    pub instructed: Arc<Mutex<HashSet<String>>>,
}

impl From<Caller> for Context {
    /// For a request whose client cannot be reached until it ends.
    fn from(caller: Caller) -> Self {
        Self { caller, ..Self::default() }
    }
}

/// The default reaches nobody.
#[derive(Clone, Default)]
pub struct ClientLink {
    /// What it can be asked.
    pub capabilities: Capabilities,
    /// Whether it speaks a revision without a handshake.
    pub is_modern: bool,
    /// Whether its request is of a kind that cannot carry a question.
    pub refuses_questions: bool,
    /// The level of logging that it asked for.
    pub log_level: Option<String>,
    /// The request's `_meta`, which has its progress token and its trace.
    pub meta: Value,
    events: Option<mpsc::Sender<ClientEvent>>,
}

/// Something for a client.
pub enum ClientEvent {
    /// To be passed on.
    Notify(Notification),
    /// To be answered.
    Ask(Question),
}

/// Requests for input. If `answers` is closed, they have been withdrawn.
pub struct Question {
    /// A `method` and its `params` under each key.
    pub requests: Map<String, Value>,
    /// For a result under each of those keys.
    pub answers: oneshot::Sender<Result<Map<String, Value>, RpcError>>,
}

impl ClientLink {
    /// A link, and the events that are sent through it.
    pub fn new(capabilities: Capabilities) -> (Self, mpsc::Receiver<ClientEvent>) {
        let (events, received) = mpsc::channel(BACKLOG);
        (Self { capabilities, events: Some(events), ..Self::default() }, received)
    }

    /// A link to the same client, whose events the holder of the receiver has to pass on.
    pub(crate) fn with_own_events(&self) -> (Self, mpsc::Receiver<ClientEvent>) {
        let (events, received) = mpsc::channel(BACKLOG);
        (Self { events: Some(events), ..self.clone() }, received)
    }

    /// The least severe log message that it takes. Until it asks, a legacy client takes all and a modern one none.
    pub fn least_log_level(&self) -> Option<&str> {
        self.log_level.as_deref().or((self.events.is_some() && !self.is_modern).then_some("debug"))
    }

    /// Never waits, so that one slow client cannot hold up a server's other calls.
    pub fn notify(&self, notification: Notification) {
        if let Some(events) = &self.events {
            let _ = events.try_send(ClientEvent::Notify(notification));
        }
    }

    /// Puts several requests to the client at once.
    pub async fn ask_all(&self, requests: Map<String, Value>) -> Result<Map<String, Value>, RpcError> {
        let is_allowed = |request: &&Value| {
            !self.refuses_questions
                && self
                    .capabilities
                    .allows(request["method"].as_str().unwrap_or_default(), &request["params"])
        };
        if let Some(refused) = requests.values().find(|request| !is_allowed(request)) {
            let message = format!("the client does not support {}", refused["method"]);
            return Err(RpcError::new(RpcError::METHOD_NOT_FOUND, message));
        }
        let (answers, answered) = oneshot::channel();
        let exchange = async {
            self.events.as_ref()?.send(ClientEvent::Ask(Question { requests, answers })).await.ok()?;
            answered.await.ok()
        };
        let answers = tokio::time::timeout(ANSWER_TIME, exchange).await.ok().flatten();
        answers.unwrap_or_else(|| Err(RpcError::internal("the client did not answer")))
    }

    /// Puts one request to the client.
    pub async fn ask(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let request = serde_json::json!({"method": method, "params": params});
        let answers = self.ask_all(Map::from_iter([("input".to_owned(), request)])).await?;
        Ok(answers.get("input").cloned().unwrap_or_default())
    }
}
