//! Asking a server to announce changes: to its lists, and to single resources.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::Connection;
use super::handshake::ServerInfo;
use super::peer::Peer;
use super::request::Outgoing;
use crate::protocol::{Notification, RpcError};
use crate::upstream::fault::RequestError;

/// How long to wait for a modern server to confirm. A change before that would go unnoticed.
const CONFIRMATION: Duration = Duration::from_secs(1);
const PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_mins(5));

/// How many subscribers each URI has.
#[derive(Default)]
pub(super) struct Subscriptions(watch::Sender<BTreeMap<String, usize>>);

/// Ends when it is dropped. Meanwhile its connection is not idle.
pub struct Subscription {
    connection: Arc<Connection>,
    uri: String,
}

impl Subscriptions {
    /// A modern server announces nothing unless it is asked to.
    pub async fn start(peer: &Arc<Peer>, info: &ServerInfo) -> Arc<Self> {
        let subscriptions = Arc::new(Self::default());
        if peer.is_modern() {
            let announces = |kind: &&str| info.capabilities[kind]["listChanged"] == true;
            let kinds: Vec<_> = ["tools", "prompts", "resources"].into_iter().filter(announces).collect();
            let is_listening = !kinds.is_empty();
            peer.spawn(keep_listening(peer.clone(), kinds, subscriptions.0.subscribe()));
            if is_listening {
                let _ = timeout(CONFIRMATION, peer.acknowledged.notified()).await;
            }
        }
        subscriptions
    }
}

async fn keep_listening(
    peer: Arc<Peer>,
    kinds: Vec<&str>,
    mut uris: watch::Receiver<BTreeMap<String, usize>>,
) {
    let mut pause = Duration::ZERO;
    loop {
        let wanted = Vec::from_iter(uris.borrow_and_update().keys().cloned());
        let mut filter = Value::from_iter(kinds.iter().map(|kind| (format!("{kind}ListChanged"), true)));
        let is_needed = !(kinds.is_empty() && wanted.is_empty());
        if !wanted.is_empty() {
            filter["resourceSubscriptions"] = wanted.into();
        }
        let began = Instant::now();
        let listen = Outgoing::new("subscriptions/listen", json!({"notifications": filter}), None);
        let ended = tokio::select! {
            ended = peer.request(listen), if is_needed => ended,
            changed = uris.changed() => if changed.is_ok() { continue } else { return },
        };
        if matches!(ended, Err(RequestError::Refused(error)) if error.code == RpcError::METHOD_NOT_FOUND) {
            return;
        }
        pause = (pause * 2).saturating_sub(began.elapsed()).clamp(PAUSES.0, PAUSES.1);
        sleep(pause).await;
        // A notice may have been missed meanwhile.
        for kind in &kinds {
            (peer.options.on_notice)(Notification::new(
                &format!("notifications/{kind}/list_changed"),
                Value::Null,
            ));
        }
    }
}

impl Connection {
    /// Has the server announce changes to the resource that it knows by this URI.
    pub(crate) async fn subscribe(self: &Arc<Self>, uri: &str) -> Result<Subscription, RequestError> {
        let is_first = self.subscriptions.0.send_if_modified(|counts| {
            let count = counts.entry(uri.to_owned()).or_default();
            *count += 1;
            *count == 1
        });
        let subscription = Subscription { connection: self.clone(), uri: uri.to_owned() };
        if !self.peer.is_modern() {
            let params = json!({"uri": uri});
            self.peer
                .request(Outgoing::new("resources/subscribe", params, Some(self.call_timeout())))
                .await?;
        } else if is_first {
            let _ = timeout(CONFIRMATION, self.peer.acknowledged.notified()).await;
        }
        Ok(subscription)
    }
}

impl Subscription {
    /// Resolves when its connection has ended.
    pub async fn ended(&self) {
        self.connection.ended().await;
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let Self { connection, uri } = self;
        let was_last = connection.subscriptions.0.send_if_modified(|counts| {
            counts.entry(uri.clone()).and_modify(|count| *count -= 1);
            counts.get(uri.as_str()) == Some(&0) && counts.remove(uri.as_str()).is_some()
        });
        if was_last && !connection.peer.is_modern() {
            let (peer, params, limit) =
                (connection.peer.clone(), json!({"uri": uri}), connection.call_timeout());
            let unsubscribe = async move {
                peer.request(Outgoing::new("resources/unsubscribe", params, Some(limit))).await
            };
            connection.peer.spawn(unsubscribe);
        }
    }
}
