//! Roots for a legacy server, which asks for them between requests and keeps them.
//!
//! Until it has applied them, it may work in wider folders. So requests wait while its roots are changing.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::peer::Peer;
use crate::context::ClientLink;
use crate::protocol::RpcError;
use crate::upstream::fault::{Fault, RequestError};

/// The protocol has no receipt, so a server gets this long to act on roots or on the news of their change.
const SETTLING: Duration = Duration::from_millis(200);

impl Peer {
    /// Answers the `roots/list` with this id.
    pub async fn give_roots_between_requests(&self, id: Value) {
        let _unsettled = self.options.offered.roots.then(|| self.unsettled_roots.add());
        let roots = match (&self.options.fixed_roots, &self.options.standing_client) {
            (Some(roots), _) => Ok(roots.clone()),
            _ if !self.options.offered.roots => Err(RpcError::method_not_found()),
            (None, Some(client)) => client.ask("roots/list", json!({})).await,
            (None, None) => Ok(self.roots_of_next_request().await),
        };
        self.respond(id, roots).await;
        sleep(SETTLING).await;
    }

    async fn roots_of_next_request(&self) -> Value {
        self.last_roots.send_modify(|roots| _ = roots.get_or_insert_default());
        let mut changes = self.last_roots.subscribe();
        let known = changes.wait_for(|roots| roots.as_ref().is_some_and(Value::is_object)).await;
        known.ok().and_then(|roots| roots.clone()).unwrap_or_default()
    }

    /// Tells the server to ask again.
    pub fn announce_roots(self: &Arc<Self>) {
        if self.options.offered.roots && self.options.fixed_roots.is_none() && !self.is_modern() {
            let (peer, unsettled) = (self.clone(), self.unsettled_roots.add());
            self.spawn(async move {
                let _ = peer.notify("notifications/roots/list_changed", Value::Null).await;
                sleep(SETTLING).await;
                drop(unsettled);
            });
        }
    }

    /// Returns once the server has `client`'s roots, if it wants any. A client that can be asked only during
    /// its requests is asked now.
    pub async fn settle_roots(
        self: &Arc<Self>,
        client: &ClientLink,
        limit: Duration,
    ) -> Result<(), RequestError> {
        let unknown = |cause: String| {
            RequestError::NotSent(Fault::new(cause, "set `roots` in its table, in place of the client's"))
        };
        if self.last_roots.borrow().is_some() && client.capabilities.roots {
            let roots = client.ask("roots/list", json!({})).await;
            let roots = roots.map_err(|error| unknown(format!("the client gave no roots: {error}")))?;
            // The first time too: the server may have given up on its question by now.
            if self.last_roots.send_replace(Some(roots.clone())) != Some(roots) {
                self.announce_roots();
            }
        }
        let settled = timeout(limit, self.unsettled_roots.until_none()).await;
        settled.map_err(|_| unknown("it still waits for the client's roots".to_owned()))
    }
}
