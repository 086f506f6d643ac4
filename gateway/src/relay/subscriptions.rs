//! A client's subscription to a resource, which outlives its server's restarts.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use crate::context::Context;
use crate::registry::uri;
use crate::search::Searcher;
use crate::upstream::{Notice, RequestError, Subscription, Upstream};

const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(60));

/// It ends when it is dropped.
pub struct ResourceSubscription {
    server: String,
    /// The URI as its server knows it, and as the client asked for it.
    own: String,
    asked: String,
    _renewal: AbortOnDropHandle<()>,
}

impl ResourceSubscription {
    pub(super) async fn start(
        searcher: Arc<Searcher>,
        upstream: Arc<Upstream>,
        context: &Context,
        own: String,
        asked: &str,
    ) -> Result<Self, RequestError> {
        let first = subscribe(&upstream, context, &own).await?;
        let (server, asked) = (upstream.name().to_owned(), asked.to_owned());
        let renewal =
            tokio::spawn(keep_subscribed(searcher, server.clone(), context.clone(), own.clone(), first));
        Ok(Self { server, own, asked, _renewal: AbortOnDropHandle::new(renewal) })
    }

    /// The URI to tell the client of, if `notice` is an update of this resource or of one below it.
    pub fn updated_uri(&self, notice: &Notice) -> Option<String> {
        let updated = notice.notification.params["uri"].as_str().filter(|_| notice.server == self.server)?;
        match updated.strip_prefix(&self.own)? {
            "" => Some(self.asked.clone()),
            rest if self.own.ends_with('/') || rest.starts_with(['/', '#', '?']) => {
                Some(uri::qualified(&self.server, updated))
            }
            _ => None,
        }
    }
}

async fn subscribe(upstream: &Upstream, context: &Context, uri: &str) -> Result<Subscription, RequestError> {
    upstream.connect(context).await.map_err(RequestError::NotSent)?.connection.subscribe(uri).await
}

async fn keep_subscribed(
    searcher: Arc<Searcher>,
    server: String,
    context: Context,
    uri: String,
    first: Subscription,
) {
    let (mut subscription, mut pause) = (Some(first), PAUSES.0);
    loop {
        let began = tokio::time::Instant::now();
        if let Some(subscription) = subscription.take() {
            subscription.ended().await;
        }
        pause = (pause * 2).saturating_sub(began.elapsed()).clamp(PAUSES.0, PAUSES.1);
        tokio::time::sleep(pause).await;
        if let Some(upstream) = searcher.registry().upstreams.get(&server) {
            subscription = subscribe(upstream, &context, &uri).await.ok();
        }
    }
}
