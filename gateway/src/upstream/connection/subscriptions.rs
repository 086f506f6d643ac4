//! One subscriber's interest in one resource.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::timeout;
use toolcrib_catalog::schema::list;

use super::lifecycle::Connection;
use super::listening::CONFIRMATION;
use super::request::Outgoing;
use crate::upstream::fault::RequestError;

/// Ends when it is dropped. Meanwhile its connection is not idle.
pub struct Subscription {
    connection: Arc<Connection>,
    uri: String,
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
