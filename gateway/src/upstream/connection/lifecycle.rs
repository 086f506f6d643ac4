//! What a connection holds, and its opening and closing.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use tokio_util::sync::DropGuard;

use super::handshake::{self, ServerInfo};
use super::listening::Subscriptions;
use super::peer::{ConnectionOptions, Peer};
use crate::protocol::headers::HeaderArgument;
use crate::upstream::fault::Fault;
use crate::upstream::target::Target;

static LAST_SERIAL: AtomicU64 = AtomicU64::new(0);

/// Requests on it run in parallel. Dropping it leaves no process behind.
pub struct Connection {
    pub(super) peer: Arc<Peer>,
    pub(super) info: ServerInfo,
    serial: u64,
    /// By tool, from the last list on this connection.
    pub(super) calling: Mutex<HashMap<String, CallingConvention>>,
    /// The level that a legacy server was last told to log at.
    pub(super) log_level: Mutex<Option<String>>,
    pub(super) subscriptions: Arc<Subscriptions>,
    _stop_on_drop: DropGuard,
}

/// What a tool's definition says about how to send a call of it.
#[derive(Clone, Default)]
pub(super) struct CallingConvention {
    pub(super) header_arguments: Vec<HeaderArgument>,
    pub(super) needs_task: bool,
}

impl Connection {
    /// Starts the child or connects, and negotiates, within the start timeout.
    pub(crate) async fn open(target: &Arc<Target>, options: &ConnectionOptions) -> Result<Self, Fault> {
        let (peer, info, _stop_on_drop) = Box::pin(handshake::open(target, options)).await?;
        let subscriptions = Subscriptions::start(&peer, &info).await;
        let (serial, (calling, log_level)) = (LAST_SERIAL.fetch_add(1, Relaxed), Default::default());
        Ok(Self { peer, info, serial, calling, log_level, subscriptions, _stop_on_drop })
    }

    /// Resolves when the child has died or the connection has ended, with the reason.
    pub(crate) async fn ended(&self) -> Fault {
        self.peer.end.wait().await.clone()
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.peer.end.initialized()
    }

    /// Grows with each connection in which a server can keep state. `None` if it can keep none.
    pub(crate) fn state_id(&self) -> Option<u64> {
        self.peer.transport.has_state().then_some(self.serial)
    }

    /// Tells the server that its client's roots have changed.
    pub(crate) fn roots_changed(&self) {
        self.peer.announce_roots();
    }

    /// Ends the session, and waits until a child is gone. Safe to call twice.
    pub(crate) async fn close(&self) {
        let _ = self.peer.end.set(Fault::closed());
        self.peer.stop.cancel();
        self.peer.transport.close().await;
    }
}
