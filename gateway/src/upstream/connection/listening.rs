//! Asking a server to announce changes: to its lists, and to single resources.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::handshake::ServerInfo;
use super::peer::Peer;
use super::request::Outgoing;
use crate::protocol::{Notification, RpcError};
use crate::upstream::fault::RequestError;
use crate::upstream::router::Reply;

/// How long to wait for a modern server to confirm. A change before that would go unnoticed.
pub(super) const CONFIRMATION: Duration = Duration::from_secs(1);
const PAUSES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_mins(5));

/// How many subscribers each URI has.
#[derive(Default)]
pub(super) struct Subscriptions(pub watch::Sender<BTreeMap<String, usize>>);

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
