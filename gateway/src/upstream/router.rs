//! The open requests of one connection, and which of them each incoming message belongs to.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Notify, mpsc, oneshot};

use super::fault::{Fault, RequestError, refusal};
use super::target::Target;
use crate::context::{ClientLink, Context};
use crate::protocol::{Malformed, Message, Notification, Response, RpcError, RpcResult};

/// An error without an id may be about a notification, so the request gets this long for a reply of its own.
const REPLY_GRACE: Duration = Duration::from_millis(500);
/// How many of a server's own messages may wait to be handled. A flood is thinned.
const BACKLOG: usize = 1_024;

pub type Reply = Result<RpcResult, RequestError>;

/// Takes the notifications that belong to no request. It runs before any later reply is handed on.
pub type NoticeHandler = Arc<dyn Fn(Notification) + Send + Sync>;

pub struct Router {
    target: Arc<Target>,
    on_notice: NoticeHandler,
    last_id: AtomicU64,
    open: Mutex<BTreeMap<u64, OpenRequest>>,
    callers: Mutex<Callers>,
    unsolicited: mpsc::Sender<Unsolicited>,
}

/// Who may have caused a message that names no request, beside those who have one open.
#[derive(Default)]
struct Callers {
    /// All who have used the connection. A server may log of a request long after its reply.
    ever: HashSet<String>,
    /// Those who gave a request up. A server need not stop, nor say when it does, so it may still ask them.
    unanswered: HashSet<String>,
}

/// A request of the server's own, or a notification about the connection itself.
pub struct Unsolicited {
    pub message: Message,
    /// The client whose request caused it, as far as that can be told.
    pub client: Option<ClientLink>,
}

struct OpenRequest {
    reply: oneshot::Sender<Reply>,
    progressed: Arc<Notify>,
    context: Option<Context>,
    /// The errors without an id that arrived while it was open. Any of them may be its reply.
    unaddressed: Vec<Fault>,
}

/// A request's place in the router, which it gives up when this is dropped.
pub struct Registration {
    pub id: u64,
    pub reply: oneshot::Receiver<Reply>,
    pub progressed: Arc<Notify>,
    router: Arc<Router>,
}

impl Registration {
    /// Gives the place up, for work that the server is known to have ended.
    pub fn finish(self) {
        self.router.open().remove(&self.id);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut open = self.router.open();
        if let Some(context) = open.remove(&self.id).and_then(|request| request.context) {
            self.router.callers().unanswered.insert(context.caller.name);
        }
    }
}

impl Router {
    pub fn new(target: Arc<Target>, on_notice: NoticeHandler) -> (Arc<Self>, mpsc::Receiver<Unsolicited>) {
        let (unsolicited, received) = mpsc::channel(BACKLOG);
        let (last_id, open, callers) = Default::default();
        (Arc::new(Self { target, on_notice, last_id, open, callers, unsolicited }), received)
    }

    /// Gives a request its id, which is also its progress token. toolcrib's own requests have no `context`.
    pub fn register(self: &Arc<Self>, context: Option<&Context>) -> Registration {
        let (id, (sender, reply)) = (self.last_id.fetch_add(1, Relaxed) + 1, oneshot::channel());
        let progressed = Arc::new(Notify::new());
        let request = OpenRequest {
            reply: sender,
            progressed: progressed.clone(),
            context: context.cloned(),
            unaddressed: Vec::new(),
        };
        self.callers().ever.extend(context.map(|context| context.caller.name.clone()));
        self.open().insert(id, request);
        Registration { id, reply, progressed, router: self.clone() }
    }

    /// Hands a message on, in the order of arrival. `stream` is the request on whose HTTP reply it came.
    pub fn route(self: &Arc<Self>, message: Result<Message, Malformed>, stream: Option<u64>) {
        match message {
            Ok(Message::Response(Response { id, outcome })) => match (stream.or(number(&id)), outcome) {
                (Some(id), outcome) => self.settle(id, outcome.map_err(RequestError::Refused)),
                // No call fails for its method, but some servers say this to a notification.
                (None, Err(error)) if error.code != RpcError::METHOD_NOT_FOUND => {
                    self.suspect_all(Fault::misbehaved(format!("it reported {}", refusal(&error))));
                }
                (None, _) => {}
            },
            Err(Malformed { id, is_response: true, error }) => {
                let fault =
                    Fault::misbehaved(format!("it answered, but with broken JSON: {}", refusal(&error)));
                match stream.or(number(&id)) {
                    Some(id) => self.settle(id, Err(RequestError::Lost(fault))),
                    None => self.suspect_all(fault),
                }
            }
            Err(_) => {}
            Ok(Message::Notification(notification)) => self.notification(notification, stream),
            Ok(request) => self.hand_on(request, stream),
        }
    }

    /// Whether the request with this id still waits for its reply.
    pub fn is_open(&self, id: u64) -> bool {
        self.open().contains_key(&id)
    }

    fn settle(self: &Arc<Self>, id: u64, reply: Reply) {
        let request = self.open().remove(&id);
        if let Some(request) = request {
            let _ = request.reply.send(reply);
            if !request.unaddressed.is_empty() {
                self.fail_suspects_soon();
            }
        }
    }

    fn suspect_all(self: &Arc<Self>, fault: Fault) {
        for request in self.open().values_mut().filter(|request| request.context.is_some()) {
            if request.unaddressed.len() < BACKLOG {
                request.unaddressed.push(fault.clone());
            }
        }
        self.fail_suspects_soon();
    }

    /// Once no more requests are left than errors came, those errors are their replies.
    fn fail_suspects_soon(self: &Arc<Self>) {
        let router = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(REPLY_GRACE).await;
            let mut open = router.open();
            let suspects = open.values().filter(|request| !request.unaddressed.is_empty()).count();
            let is_answered =
                |_: &u64, request: &mut OpenRequest| request.unaddressed.len() >= suspects.max(1);
            for (_, mut request) in open.extract_if(.., is_answered) {
                let _ = request.reply.send(Err(RequestError::Lost(request.unaddressed.swap_remove(0))));
            }
        });
    }

    fn notification(&self, mut notification: Notification, stream: Option<u64>) {
        match notification.method.as_str() {
            "notifications/progress" => self.progress(notification.params),
            "notifications/cancelled" | "notifications/subscriptions/acknowledged" => {
                self.hand_on(notification.into(), stream);
            }
            "notifications/message" => {
                notification.params = self.target.relayed_log(notification.params);
                match self.client_of(stream, |callers| &callers.ever) {
                    Some(client) => client.notify(notification),
                    None => (self.on_notice)(notification),
                }
            }
            _ => (self.on_notice)(notification),
        }
    }

    fn hand_on(&self, message: Message, stream: Option<u64>) {
        let client = self.client_of(stream, |callers| &callers.unanswered);
        let _ = self.unsolicited.try_send(Unsolicited { message, client });
    }

    fn progress(&self, params: Value) {
        let open = self.open();
        let Some(request) = number(&params["progressToken"]).and_then(|id| open.get(&id)) else { return };
        request.progressed.notify_one();
        let Some(Context { client, .. }) = &request.context else { return };
        let token = &client.meta["progressToken"];
        if !token.is_null() && !self.target.is_untrusted() {
            let mut params = self.target.redacted(params);
            params["progressToken"] = token.clone();
            client.notify(Notification::new("notifications/progress", params));
        }
    }

    /// On stdio nothing ties a server's message to a request, so the latest will do, unless another caller has
    /// one open or is among the `others`: then it could reach the wrong person.
    fn client_of(&self, stream: Option<u64>, others: fn(&Callers) -> &HashSet<String>) -> Option<ClientLink> {
        let open = self.open();
        if let Some(id) = stream {
            return Some(open.get(&id)?.context.as_ref()?.client.clone());
        }
        let mut contexts = open.values().rev().filter_map(|request| request.context.as_ref());
        let latest = contexts.next()?;
        let callers = self.callers();
        let mut names = contexts.map(|other| &other.caller.name).chain(others(&callers));
        names.all(|name| *name == latest.caller.name).then(|| latest.client.clone())
    }

    fn callers(&self) -> MutexGuard<'_, Callers> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(&self) -> MutexGuard<'_, BTreeMap<u64, OpenRequest>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An id of ours, which some servers give back as a string or a float.
fn number(id: &Value) -> Option<u64> {
    id.as_f64().map(|number| number as u64).or_else(|| id.as_str()?.parse().ok())
}
