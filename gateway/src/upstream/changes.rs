//! Listing a server again when it announces a change.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::connection::Connection;
use super::records::Records;
use crate::protocol::{Capabilities, Notification};

/// A server that announces changes without end is listed at most this often.
const RELIST_GAP: Duration = Duration::from_millis(200);
/// Searches wait for an announced change, but not for more than this many in a row.
const MAX_AWAITED_CHANGES: u32 = 3;

/// The caller that has a connection to itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Owner {
    pub caller: String,
    /// Whether others use the server too, from whom this caller's changes have to be kept.
    pub is_token: bool,
    /// A legacy server learns these once, so a client that can do more or less needs another connection.
    pub offered: Capabilities,
}

/// Follows the changes on one supervisor's connections.
pub(super) struct ChangeFollower {
    records: Arc<Records>,
    owner: Option<Owner>,
    offered: Capabilities,
    tools_changed: Notify,
    others_changed: Notify,
    changes_in_a_row: AtomicU32,
}

impl ChangeFollower {
    pub fn new(records: Arc<Records>, owner: Option<Owner>, offered: Capabilities) -> Self {
        let (tools_changed, others_changed, changes_in_a_row) = Default::default();
        Self { records, owner, offered, tools_changed, others_changed, changes_in_a_row }
    }

    /// Takes a notification that belongs to no request.
    pub fn notice(&self, notification: Notification) {
        let caller = self.owner.as_ref().map(|owner| owner.caller.as_str());
        if notification.method.ends_with("/list_changed") && self.token().is_none() {
            self.records.note_change();
        }
        match notification.method.as_str() {
            "notifications/tools/list_changed" => {
                if self.changes_in_a_row.load(Relaxed) < MAX_AWAITED_CHANGES {
                    self.records.state.send_modify(|state| state.announced = Some(Instant::now()));
                }
                self.relist_tools();
            }
            "notifications/prompts/list_changed" | "notifications/resources/list_changed"
                if self.token().is_none() =>
            {
                self.others_changed.notify_one();
            }
            _ => self.records.announce(caller, notification),
        }
    }

    pub fn relist_tools(&self) {
        self.tools_changed.notify_one();
    }

    /// Keeps the records current for as long as it is polled.
    pub async fn follow(&self, connection: &Connection) -> std::convert::Infallible {
        tokio::select! {
            never = self.follow_tools(connection) => never,
            never = self.follow_others(connection), if self.token().is_none() => never,
        }
    }

    /// What a token's connection had goes with it.
    pub fn connection_ended(&self) {
        self.token().inspect(|token| self.records.set_private_tools(token, &[]));
    }

    async fn follow_tools(&self, connection: &Connection) -> std::convert::Infallible {
        let mut next = Instant::now();
        loop {
            if tokio::time::timeout_at(next + RELIST_GAP, self.tools_changed.notified()).await.is_err() {
                self.changes_in_a_row.store(0, Relaxed);
                self.tools_changed.notified().await;
            }
            sleep_until(next).await;
            let began = Instant::now();
            next = began + RELIST_GAP;
            let had = connection.tool_names();
            match (connection.list_tools().await, self.token()) {
                (Ok(listing), Some(token)) => self.records.set_private_tools(token, &listing.tools),
                (Ok(listing), None) => self.records.set_tools(listing, self.offered, &had).await,
                (Err(fault), _) => {
                    tracing::warn!(
                        "{}: keeping the last tool list: {}",
                        self.records.target.name,
                        fault.cause
                    );
                }
            }
            self.changes_in_a_row.fetch_add(1, Relaxed);
            self.records.state.send_modify(|state| _ = state.announced.take_if(|at| *at <= began));
        }
    }

    async fn follow_others(&self, connection: &Connection) -> std::convert::Infallible {
        loop {
            let next = Instant::now() + RELIST_GAP;
            self.records.set_others(connection.list_others().await).await;
            self.others_changed.notified().await;
            sleep_until(next).await;
        }
    }

    fn token(&self) -> Option<&str> {
        self.owner.as_ref().filter(|owner| owner.is_token).map(|owner| owner.caller.as_str())
    }
}
