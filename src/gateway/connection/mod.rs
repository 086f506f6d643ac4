//! One open connection to an upstream. All of rmcp's client stays behind this.

mod bearer;
mod body;
mod call;
mod fault;
mod handshake;
mod http;
mod list;
mod process;
mod stdio;
mod tap;
mod unrelayed;
mod wire;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use fault::{CallError, Fault};
pub use list::Listing;
use rmcp::model::{ErrorCode, SubscriptionFilter};
use rmcp::{Peer, RoleClient, ServiceError};
pub use tap::Progress;
use tokio::sync::{Mutex, Notify, SetOnce, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::fault::End;
use self::handshake::{Service, Session};
use crate::config::Launch;

/// How long an HTTP server has to hear that its session is over.
const FAREWELL: Duration = Duration::from_secs(1);

/// Calls on it run in parallel. Dropping it leaves no process behind.
pub struct Connection {
    peer: Peer<RoleClient>,
    child: Option<stdio::Child>,
    end: End,
    /// Its timeouts follow edits.
    launch: watch::Receiver<Launch>,
    listed: SetOnce<()>,
    first_listing: Mutex<()>,
    /// Cancelled to stop rmcp's service, which cancels `stopped` in turn.
    stop: CancellationToken,
    stopped: CancellationToken,
    _stop_on_drop: DropGuard,
}

impl Connection {
    /// Starts the child or connects, and negotiates, within the start timeout. `list_changed` is notified
    /// whenever the server says that its tools changed. `config` is the file that names it, for remedies.
    pub async fn open(
        name: &str,
        config: &Path,
        launch: watch::Receiver<Launch>,
        list_changed: Arc<Notify>,
    ) -> Result<Self, Fault> {
        let now = launch.borrow().clone();
        let Session { service, child, end } =
            Box::pin(handshake::open(name, config, &now, list_changed.clone())).await?;
        let stop = CancellationToken::new();
        let connection = Self {
            peer: service.peer().clone(),
            child,
            end,
            launch,
            listed: SetOnce::new(),
            first_listing: Mutex::new(()),
            stop: stop.clone(),
            stopped: CancellationToken::new(),
            _stop_on_drop: stop.clone().drop_guard(),
        };
        let announces = service.peer_info().and_then(|info| info.capabilities.tools.as_ref()?.list_changed);
        // A child's end is reported by its process, which knows the reason.
        let end = connection.child.is_none().then(|| connection.end.clone());
        tokio::spawn(serve(service, stop.clone(), end, connection.stopped.clone().drop_guard()));
        if connection.is_modern() && announces == Some(true) {
            let subscribed = CancellationToken::new();
            let listening = listen(connection.peer.clone(), list_changed, subscribed.clone());
            tokio::spawn(stop.run_until_cancelled_owned(listening));
            // A change between the first listing and the subscription would go unnoticed.
            let _ = timeout(Duration::from_secs(1), subscribed.cancelled()).await;
        }
        Ok(connection)
    }

    /// Resolves when the child has died or the connection has ended, with the reason.
    pub async fn ended(&self) -> Fault {
        self.end.wait().await.clone()
    }

    /// Ends the session. A child's input is closed, and if need be its process group gets SIGTERM and then
    /// SIGKILL. Safe to call twice.
    pub async fn close(&self) {
        let _ = self.end.set(Fault::closed());
        self.stop.cancel();
        match &self.child {
            Some(child) => child.stop().await,
            None => drop(timeout(FAREWELL, self.stopped.cancelled()).await),
        }
    }

    fn start_timeout(&self) -> Duration {
        self.launch.borrow().start_timeout
    }

    fn is_modern(&self) -> bool {
        self.peer.peer_info().is_some_and(|info| !info.protocol_version.has_initialize())
    }
}

/// Runs rmcp's service until it ends or is stopped.
async fn serve(service: Service, stop: CancellationToken, end: Option<End>, _stopped: DropGuard) {
    let cancellation = service.cancellation_token();
    let mut running = std::pin::pin!(service.waiting());
    if stop.run_until_cancelled(&mut running).await.is_none() {
        cancellation.cancel();
        let _ = running.await;
    }
    if let Some(end) = end {
        let _ = end.set(Fault::closed());
    }
}

/// Keeps a subscription open, without which a modern server announces no change. The tap reads the notices.
async fn listen(peer: Peer<RoleClient>, list_changed: Arc<Notify>, subscribed: CancellationToken) {
    let mut pause = Duration::ZERO;
    while !peer.is_transport_closed() {
        let began = Instant::now();
        let outcome = peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await;
        if outcome.is_ok() && subscribed.is_cancelled() {
            // A notice may have been missed since the last subscription.
            list_changed.notify_one();
        }
        subscribed.cancel();
        match outcome {
            Ok(mut subscription) => while let Ok(Some(_)) = subscription.next().await {},
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => return,
            Err(_) => {}
        }
        pause = (pause * 2)
            .saturating_sub(began.elapsed())
            .clamp(Duration::from_secs(1), Duration::from_secs(300));
        sleep(pause).await;
    }
}
