//! What all the upstreams of one gateway share.

use tokio::sync::{broadcast, watch};
use tokio_util::task::TaskTracker;

use crate::context::ClientLink;
use crate::protocol::Notification;

/// How many notices may wait for the slowest client.
const NOTICE_BACKLOG: usize = 1_024;

/// Who uses a gateway, which decides whose a server's connection is.
#[derive(Clone, Default)]
pub enum Clients {
    /// One client, for as long as the gateway lives, as on stdio. It is called on the connection that lists.
    One(ClientLink),
    /// One command of a shell, which can be asked nothing. A server starts only when a call may need it.
    Command,
    /// Any number, as over HTTP. Each caller gets connections of its own.
    #[default]
    Many,
}

/// A notification of a server's that belongs to no request.
#[derive(Clone)]
pub struct Notice {
    /// The server's name.
    pub server: String,
    /// The caller on whose own connection it came, if it did.
    pub caller: Option<String>,
    /// As it arrived, but for a log message, which is already fit for a client.
    pub notification: Notification,
}

#[derive(Clone)]
pub struct Environment {
    pub clients: Clients,
    /// Counts the changes to any server's tools.
    pub changes: watch::Sender<u64>,
    pub notices: broadcast::Sender<Notice>,
    pub supervisors: TaskTracker,
}

impl Environment {
    pub fn new(clients: Clients) -> Self {
        let (changes, supervisors) = Default::default();
        Self { clients, changes, notices: broadcast::Sender::new(NOTICE_BACKLOG), supervisors }
    }

    pub fn count_change(&self) {
        self.changes.send_modify(|count| *count += 1);
    }
}
