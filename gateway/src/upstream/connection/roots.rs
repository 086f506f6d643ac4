//! Roots for a legacy server, which asks for them between requests and keeps them.
//!
//! Until it has applied them, it may work in wider folders. So requests wait while its roots are changing.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::peer::{Peer, RequestRoots};
use crate::context::ClientLink;
use crate::protocol::RpcError;
use crate::upstream::fault::{Fault, RequestError};

/// The protocol has no receipt, so a server gets this long to act on roots or on the news of their change.
const SETTLING: Duration = Duration::from_millis(200);

impl Peer {
    /// Answers the `roots/list` with this id. `caller` is the client whose request is open, if one is.
    pub async fn give_roots(&self, id: Value, caller: Option<&ClientLink>) {
        let _unsettled = self.options.offered.roots.then(|| self.unsettled_roots.add());
        let roots = match (&self.options.fixed_roots, &self.options.standing_client) {
            (Some(roots), _) => Ok(roots.clone()),
            _ if !self.options.offered.roots => Err(RpcError::method_not_found()),
            (None, Some(client)) => client.ask("roots/list", json!({})).await,
            (None, None) => self.roots_from_requests(caller).await,
        };
        self.respond(id, roots).await;
        sleep(SETTLING).await;
    }

    /// From now on, each request brings them up to date.
    async fn roots_from_requests(&self, caller: Option<&ClientLink>) -> Result<Value, RpcError> {
        let mut changes = self.request_roots.subscribe();
        loop {
            let now = changes.borrow_and_update().clone();
            let next = match (now, caller) {
                (RequestRoots::Known(roots), _) => return roots,
                (RequestRoots::Unwanted, _) => RequestRoots::Awaited,
                (RequestRoots::Awaited, Some(client)) => {
                    RequestRoots::Known(client.ask("roots/list", json!({})).await)
                }
                (RequestRoots::Awaited, None) => {
                    let _ = changes.changed().await;
                    continue;
                }
            };
            self.request_roots.send_replace(next);
        }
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
    /// its requests is asked now, if this one allows it.
    pub async fn settle_roots(
        self: &Arc<Self>,
        client: &ClientLink,
        limit: Duration,
    ) -> Result<(), RequestError> {
        if client.refuses_questions {
            return Ok(());
        }
        let unknown = |cause: String| {
            RequestError::NotSent(Fault::new(cause, "set `roots` in its table, in place of the client's"))
        };
        let before = self.request_roots.borrow().clone();
        if before != RequestRoots::Unwanted && client.capabilities.roots {
            let roots = client.ask("roots/list", json!({})).await;
            let roots = roots.map_err(|error| unknown(format!("the client gave no roots: {error}")))?;
            let now = RequestRoots::Known(Ok(roots));
            // The first time too: the server may have given up on its question by now.
            if self.request_roots.send_replace(now.clone()) != now {
                self.announce_roots();
            }
        } else if before == RequestRoots::Awaited {
            self.request_roots.send_replace(RequestRoots::Known(Err(RpcError::method_not_found())));
        }
        let settled = timeout(limit, self.unsettled_roots.until_none()).await;
        settled.map_err(|_| unknown("it still waits for the client's roots".to_owned()))
    }
}
