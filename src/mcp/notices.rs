//! Notifications that belong to no request: changes of lists and of resources, and log messages.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use toolcrib_catalog::schema::list;
use toolcrib_gateway::access::Caller;
use toolcrib_gateway::protocol::{Capabilities, Message, Notification, RpcRequest, revision};
use toolcrib_gateway::upstream::Notice;
use toolcrib_gateway::{Context, Gateway, Notices, ResourceSubscription};

use super::exchange::Outcome;
use super::listed_tools::ListedTools;
use super::session::Session;

const KINDS: [&str; 3] = ["tools", "prompts", "resources"];
const UPDATED: &str = "notifications/resources/updated";
/// In one `subscriptions/listen`.
const MAX_URIS: usize = 1_024;

/// Sends a legacy client its notices, until `out` closes.
pub async fn stream(gateway: Gateway, session: Arc<Session>, caller: Caller, out: mpsc::Sender<Message>) {
    let mut sources = Sources::new(&gateway, caller);
    loop {
        let notifications = tokio::select! {
            () = out.closed() => return,
            change = sources.next() => match change {
                Change::Notice(notice) => for_session(&session, notice),
                Change::Config => {
                    let capabilities = session.state().capabilities;
                    let (now, mut notifications) = (sources.tools(capabilities).await, sources.changed_servers());
                    if session.state().listed.take_if(|listed| *listed != now).is_some() {
                        notifications.push(list_changed("tools"));
                    }
                    notifications
                }
            },
        };
        for notification in notifications {
            let _ = out.send(notification.into()).await;
        }
    }
}

fn for_session(session: &Session, notice: Notice) -> Vec<Notification> {
    let (state, Notification { method, params }) = (session.state(), &notice.notification);
    match method.as_str() {
        UPDATED => updates(state.subscriptions.values(), &notice),
        "notifications/message" if !Session::wants_log(state.log_level.as_deref(), params) => Vec::new(),
        "notifications/elicitation/complete" if !state.capabilities.urls => Vec::new(),
        _ => vec![notice.notification],
    }
}

/// Answers `subscriptions/listen`, which goes on until the client ends it.
pub(super) async fn listen(
    gateway: &Gateway,
    context: Context,
    request: &RpcRequest,
    out: &mpsc::Sender<Message>,
) -> Outcome {
    let (filter, capabilities) = (&request.params["notifications"], context.client.capabilities);
    let mut sources = Sources::new(gateway, context.caller.clone());
    let mut tools = sources.tools(capabilities).await;
    let kinds: Vec<_> =
        KINDS.into_iter().filter(|kind| filter[format!("{kind}ListChanged")] == true).collect();
    let mut accepted = Value::from_iter(kinds.iter().map(|kind| (format!("{kind}ListChanged"), true)));
    let (mut subscriptions, mut uris) = (Vec::new(), Vec::new());
    for uri in list(filter, "resourceSubscriptions").iter().filter_map(Value::as_str).take(MAX_URIS) {
        if let Ok(subscription) = gateway.relay().subscribe(&context, uri).await {
            subscriptions.push(subscription);
            uris.push(uri);
        }
    }
    if !uris.is_empty() {
        accepted["resourceSubscriptions"] = uris.into();
    }
    let mut notifications = vec![Notification::new(
        "notifications/subscriptions/acknowledged",
        json!({"notifications": accepted}),
    )];
    loop {
        for mut notification in notifications {
            notification.params["_meta"] = json!({revision::SUBSCRIPTION_KEY: request.id});
            let _ = out.send(notification.into()).await;
        }
        notifications = match sources.next().await {
            Change::Notice(notice) if notice.notification.method == UPDATED => {
                updates(subscriptions.iter(), &notice)
            }
            Change::Notice(notice) => vec![notice.notification],
            Change::Config => {
                let before = std::mem::replace(&mut tools, sources.tools(capabilities).await);
                sources
                    .changed_servers()
                    .into_iter()
                    .chain((before != tools).then(|| list_changed("tools")))
                    .collect()
            }
        };
        notifications.retain(|sent| {
            sent.method == UPDATED || kinds.iter().any(|kind| list_changed(kind).method == sent.method)
        });
    }
}

fn updates<'a>(
    subscriptions: impl Iterator<Item = &'a ResourceSubscription>,
    notice: &Notice,
) -> Vec<Notification> {
    let mut uris: Vec<_> =
        subscriptions.filter_map(|subscription| subscription.updated_uri(notice)).collect();
    uris.dedup();
    uris.into_iter().map(|uri| Notification::new(UPDATED, json!({"uri": uri}))).collect()
}

fn list_changed(kind: &str) -> Notification {
    Notification::new(&format!("notifications/{kind}/list_changed"), Value::Null)
}

enum Change {
    Notice(Notice),
    /// The tools or the config.
    Config,
}

/// Where one caller's notifications come from.
struct Sources<'a> {
    gateway: &'a Gateway,
    caller: Caller,
    notices: Notices,
    changes: watch::Receiver<u64>,
    /// The servers that had prompts, and those that had resources, at the last look.
    servers: [Vec<String>; 2],
}

impl<'a> Sources<'a> {
    fn new(gateway: &'a Gateway, caller: Caller) -> Self {
        let notices = gateway.relay().notices(&caller.clone().into());
        let mut sources =
            Self { gateway, caller, notices, changes: gateway.changes(), servers: Default::default() };
        sources.changed_servers();
        sources
    }

    async fn next(&mut self) -> Change {
        tokio::select! {
            notice = self.notices.next() => Change::Notice(notice),
            Ok(()) = self.changes.changed() => Change::Config,
        }
    }

    async fn tools(&self, capabilities: Capabilities) -> Value {
        let listed = ListedTools::now(self.gateway, &self.caller).await;
        listed.map(|listed| listed.announced_part(capabilities)).unwrap_or_default()
    }

    /// A notification for each kind of list that a server has joined or left since the last look.
    fn changed_servers(&mut self) -> Vec<Notification> {
        let (registry, mut notifications) = (self.gateway.registry(), Vec::new());
        for (kind, before) in KINDS[1..].iter().zip(&mut self.servers) {
            let having = registry
                .upstreams
                .iter()
                .filter(|(name, upstream)| self.caller.scope.names(name) && upstream.state().declares(kind));
            let now: Vec<_> = having.map(|(name, _)| name.clone()).collect();
            if std::mem::replace(before, now) != *before {
                notifications.push(list_changed(kind));
            }
        }
        notifications
    }
}
