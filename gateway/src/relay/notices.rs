//! The notices of all servers, narrowed to what one caller may hear.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::locator::Locator;
use crate::access::Caller;
use crate::protocol::Notification;
use crate::search::Searcher;
use crate::upstream::{Clients, Notice};

/// What servers announce between requests: changes of prompts and resources, and log messages.
pub struct Notices {
    searcher: Arc<Searcher>,
    caller: Caller,
    received: Receiver<Notice>,
}

impl Notices {
    pub(super) fn new(searcher: Arc<Searcher>, caller: Caller) -> Self {
        let received = searcher.registry().environment.notices.subscribe();
        Self { searcher, caller, received }
    }

    /// The next one. A reader that falls far behind misses some.
    pub async fn next(&mut self) -> Notice {
        loop {
            match self.received.recv().await {
                Ok(notice) => {
                    if let Some(notice) = self.for_caller(notice) {
                        return notice;
                    }
                }
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return std::future::pending().await,
            }
        }
    }

    fn for_caller(&self, mut notice: Notice) -> Option<Notice> {
        let registry = self.searcher.registry();
        let (locator, Notification { method, params }) =
            (Locator::new(&registry, &self.caller), &mut notice.notification);
        let is_own = match &notice.caller {
            Some(owner) if *owner != self.caller.name => return None,
            Some(_) => true,
            // On a connection that callers share, a log message may tell of another's call.
            None => matches!(registry.environment.clients, Clients::One(_)),
        };
        let may_hear = match method.as_str() {
            "notifications/prompts/list_changed" | "notifications/resources/list_changed" => {
                *params = Value::Null;
                self.caller.scope.names(&notice.server)
            }
            "notifications/resources/updated" => locator.is_offered(&notice.server, params["uri"].as_str()?),
            "notifications/message" => is_own,
            "notifications/elicitation/complete" => {
                *params = serde_json::json!({"elicitationId": params["elicitationId"].as_str()?});
                is_own
            }
            _ => false,
        };
        may_hear.then_some(notice)
    }
}
