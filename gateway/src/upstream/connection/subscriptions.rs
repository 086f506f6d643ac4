//! Asking a server to announce changes: to its lists, and to single resources.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use toolcrib_catalog::schema::list;

use super::Connection;
use super::handshake::ServerInfo;
use super::peer::Peer;
use super::request::Outgoing;
use crate::protocol::{Notification, RpcError};
use crate::upstream::fault::RequestError;
use crate::upstream::router::Reply;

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
            let mut acknowledged = peer.acknowledged.subscribe();
            peer.spawn(keep_listening(peer.clone(), kinds, subscriptions.0.subscribe()));
            if is_listening {
                let _ = timeout(CONFIRMATION, acknowledged.changed()).await;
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
    let (mut pause, mut previous) = (Duration::ZERO, None);
    loop {
        let wanted = Vec::from_iter(uris.borrow_and_update().keys().cloned());
        let mut filter = Value::from_iter(kinds.iter().map(|kind| (format!("{kind}ListChanged"), true)));
        if !wanted.is_empty() {
            filter["resourceSubscriptions"] = wanted.into();
        }
        let began = Instant::now();
        let mut stream = open_stream(&peer, filter).await;
        // Only now, or an update could fall between the two.
        drop(previous.take());
        let ended = tokio::select! {
            ended = &mut stream => ended,
            Ok(()) = uris.changed() => {
                previous = Some(stream);
                continue;
            }
        };
        if matches!(ended, Ok(Err(RequestError::Refused(error))) if error.code == RpcError::METHOD_NOT_FOUND)
        {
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

/// Returns once the server has confirmed. An empty filter needs no stream, and has no end.
async fn open_stream(peer: &Arc<Peer>, filter: Value) -> AbortOnDropHandle<Reply> {
    if filter == json!({}) {
        return AbortOnDropHandle::new(tokio::spawn(std::future::pending()));
    }
    let (sender, mut acknowledged) = (peer.clone(), peer.acknowledged.subscribe());
    let stream = AbortOnDropHandle::new(tokio::spawn(async move {
        sender.request(Outgoing::new("subscriptions/listen", json!({"notifications": filter}), None)).await
    }));
    let _ = timeout(CONFIRMATION, acknowledged.changed()).await;
    stream
}

impl Connection {
    /// Has the server announce changes to the resource that it knows by this URI.
    pub(crate) async fn subscribe(self: &Arc<Self>, uri: &str) -> Result<Subscription, RequestError> {
        let mut acknowledged = self.peer.acknowledged.subscribe();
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
            let has_it = |agreed: &Value| list(agreed, "resourceSubscriptions").iter().any(|one| one == uri);
            let confirmed =
                async { while acknowledged.changed().await.is_ok() && !has_it(&acknowledged.borrow()) {} };
            let _ = timeout(CONFIRMATION, confirmed).await;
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
