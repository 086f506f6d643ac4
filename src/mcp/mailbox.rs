//! Messages between replicas. A client's answer may reach another replica than the one that asked.

use std::time::Duration;

use serde_json::Value;
use toolcrib_gateway::context::ANSWER_TIME;
use toolcrib_gateway::store::Store;

const POLL: Duration = Duration::from_millis(200);

/// Without a shared store there are no replicas, and nothing ever arrives.
#[derive(Clone)]
pub(super) struct Mailbox(Option<Store>);

impl Mailbox {
    pub fn of(store: &Store) -> Self {
        Self(store.is_shared().then(|| store.clone()))
    }

    pub async fn post(&self, address: &str, message: Value) {
        let Some(store) = &self.0 else { return };
        if let Err(error) = store.put_all(std::iter::once((key(address), message)), ANSWER_TIME).await {
            tracing::debug!("a message for another replica is lost: {error:#}");
        }
    }

    /// The message at this address, if one is there now. Only one taker gets it.
    pub async fn take(&self, address: &str) -> Option<Value> {
        let (store, key) = (self.0.as_ref()?, key(address));
        let message: Value = store.get(&key).await.ok()??;
        store.swap(&key, Some(&message), None, ANSWER_TIME).await.ok()?.then_some(message)
    }

    /// Waits for a message at this address.
    pub async fn receive(&self, address: &str) -> Value {
        while self.0.is_some() {
            tokio::time::sleep(POLL).await;
            if let Some(message) = self.take(address).await {
                return message;
            }
        }
        std::future::pending().await
    }
}

fn key(address: &str) -> String {
    format!("mail/{}", blake3::hash(address.as_bytes()))
}
