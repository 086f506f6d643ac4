//! The life of a connection: started when needed, listed, stopped when idle, started again when it dies.
//!
//! A task of its own makes every change of phase. Callers only say that they want it, and watch.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::changes::ChangeFollower;
use super::connection::{Connection, ConnectionOptions};
use super::environment::Clients;
use super::fault::Fault;
use super::records::Records;
use super::state::ServerState;

/// A child that was started only to be listed stays this long, in case a call or a change follows.
const LINGER: Duration = Duration::from_secs(60);
/// Nothing tells when a client on HTTP has gone for good.
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_mins(30);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// A call waits for the end of a backoff this short, and fails at once during a longer one.
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// After this many failures in a row, a server whose tools are known starts again only for a call.
const UNASKED_RESTARTS: u32 = 3;
/// A server is checked again only after this many times as long as its start took, so a dear one is spared.
const CHECK_GAP_FACTOR: u32 = 20;
const MIN_CHECK_GAP: Duration = Duration::from_secs(4);

/// Dozens of children that start at once all miss their timeouts. A slow one gives its turn up after
/// [`SHORT_WAIT`], so it cannot hold up the rest.
static UNASKED_STARTS: Semaphore = Semaphore::const_new(8);

pub(super) struct Supervisor {
    records: Arc<Records>,
    role: Role,
    options: ConnectionOptions,
    pub follower: Arc<ChangeFollower>,
    phase: watch::Sender<Phase>,
    stop: CancellationToken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It starts whenever a list is due. It may carry calls too.
    Listing,
    /// It starts only for its owner's calls.
    Owned,
}

#[derive(Clone, Default)]
struct Phase {
    connection: Option<Arc<Connection>>,
    /// Whether a process or a session exists, or is being made.
    is_running: bool,
    is_wanted: bool,
    /// Whether the connection should be given up once no call uses it.
    is_retiring: bool,
    fault: Option<Fault>,
    failures: u32,
    failed_starts: u64,
    retry_at: Option<Instant>,
    last_call: Option<Instant>,
    is_check_due: bool,
    next_check: Option<Instant>,
}

impl Phase {
    fn is_in_use(&self) -> bool {
        // One copy is the phase's and one the supervisor's; any other is a caller's.
        self.connection.as_ref().is_some_and(|connection| Arc::strong_count(connection) > 2)
    }

    /// Notes that the server has just shown whether it works, which it `began` to do then.
    fn checked(&mut self, began: Instant) {
        let gap = (began.elapsed() * CHECK_GAP_FACTOR).clamp(MIN_CHECK_GAP, MAX_BACKOFF);
        (self.is_check_due, self.next_check) = (false, Some(Instant::now() + gap));
    }
}

impl Supervisor {
    /// It runs until `stop` is cancelled, and its task ends only when its child has.
    pub fn start(
        records: Arc<Records>,
        role: Role,
        options: ConnectionOptions,
        follower: Arc<ChangeFollower>,
        stop: CancellationToken,
    ) -> Arc<Self> {
        let supervisor = Arc::new(Self { records, role, options, follower, phase: Default::default(), stop });
        supervisor.records.environment.supervisors.spawn(supervisor.clone().supervise());
        supervisor
    }

    /// A connection for one request, starting the server if need be. It is not idle while this is held.
    pub async fn connect(&self) -> Result<Arc<Connection>, Fault> {
        let mut phases = self.phase.subscribe();
        let failed_before = phases.borrow().failed_starts;
        loop {
            let phase = phases.borrow_and_update().clone();
            let is_backing_off = phase.retry_at.is_some_and(|at| at > Instant::now() + SHORT_WAIT);
            match (phase.connection, phase.fault) {
                (Some(connection), _) if !connection.has_ended() => return Ok(connection),
                (_, Some(fault))
                    if phase.failed_starts > failed_before || (is_backing_off && !fault.needs_login) =>
                {
                    return Err(fault);
                }
                _ => self.phase.send_if_modified(|phase| !std::mem::replace(&mut phase.is_wanted, true)),
            };
            if self.stop.run_until_cancelled(phases.changed()).await.is_none() {
                return Err(Fault::new("it was being stopped", "call it again"));
            }
        }
    }

    /// The connection, if there is one now.
    pub fn running(&self) -> Option<Arc<Connection>> {
        self.phase.borrow().connection.clone().filter(|connection| !connection.has_ended())
    }

    /// Notes that a call has ended. An answer of any kind shows that the server works.
    pub fn called(&self, was_answered: bool) {
        self.phase.send_if_modified(|phase| {
            phase.last_call = Some(Instant::now());
            phase.failures = if was_answered { 0 } else { phase.failures };
            false
        });
    }

    /// Has the server show whether it works, whatever its backoff, unless it has just done so.
    pub fn check(&self) {
        self.phase.send_if_modified(|phase| {
            phase.next_check.is_none_or(|at| at <= Instant::now())
                && !std::mem::replace(&mut phase.is_check_due, true)
        });
    }

    /// Gives the connection up once the calls on it have finished.
    pub fn retire(&self) {
        self.phase.send_if_modified(|phase| {
            phase.is_check_due = false;
            phase.is_running && !std::mem::replace(&mut phase.is_retiring, true)
        });
    }

    /// Waits until no process or session is left.
    pub async fn until_closed(&self) {
        let _ = self.phase.subscribe().wait_for(|phase| !phase.is_running).await;
    }

    /// Whether it has neither a connection nor a wish for one.
    pub fn is_dormant(&self) -> bool {
        let phase = self.phase.borrow();
        !phase.is_running && !phase.is_wanted
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    async fn supervise(self: Arc<Self>) {
        while self.stop.run_until_cancelled(self.next_start()).await.is_some() {
            self.phase.send_modify(|phase| phase.is_running = true);
            let began = Instant::now();
            let opened =
                self.stop.run_until_cancelled(Connection::open(&self.records.target, &self.options)).await;
            self.phase.send_modify(|phase| phase.checked(began));
            match opened {
                Some(Ok(connection)) => self.use_up(Arc::new(connection)).await,
                Some(Err(fault)) => self.failed(fault),
                None => {}
            }
            self.phase.send_modify(|phase| (phase.is_running, phase.is_retiring) = (false, false));
        }
    }

    async fn use_up(&self, connection: Arc<Connection>) {
        if let Some(Err(fault)) = self.stop.run_until_cancelled(self.serve(&connection)).await {
            self.failed(fault);
        }
        self.phase.send_modify(|phase| phase.connection = None);
        self.follower.connection_ended();
        // A call that met the same fault knows whether it was sent, unless closing cuts it short.
        let deadline = Instant::now() + FIRST_BACKOFF;
        while Arc::strong_count(&connection) > 1 && Instant::now() < deadline {
            sleep(Duration::from_millis(5)).await;
        }
        connection.close().await;
    }

    async fn next_start(&self) {
        let phase = self.phase.borrow().clone();
        let retry_at = phase.retry_at.unwrap_or_else(Instant::now);
        let wanted = async {
            let _ = self.phase.subscribe().wait_for(|phase| phase.is_wanted).await;
            // The user may have logged in since.
            if !phase.fault.as_ref().is_some_and(|fault| fault.needs_login) {
                sleep_until(retry_at).await;
            }
        };
        tokio::select! {
            biased;
            () = wanted => {}
            () = self.unasked_turn(&phase, retry_at), if self.role == Role::Listing => {}
            () = self.check_turn() => {}
        }
    }

    async fn check_turn(&self) {
        let _ = self.phase.subscribe().wait_for(|phase| phase.is_check_due).await;
        let permit = UNASKED_STARTS.acquire().await;
        let mut phases = self.phase.subscribe();
        tokio::spawn(async move {
            let _ = timeout(SHORT_WAIT, phases.wait_for(|phase| !phase.is_check_due)).await;
            drop(permit);
        });
    }

    async fn unasked_turn(&self, phase: &Phase, retry_at: Instant) {
        let is_restart = (1..=UNASKED_RESTARTS).contains(&phase.failures);
        let mut states = self.records.state.subscribe();
        // Nobody can ask for a tool of a server that was never listed.
        let is_due = |state: &ServerState| {
            !state.waits_for_call && (is_restart || state.listing.is_none() || state.is_listing_due)
        };
        let _ = states.wait_for(is_due).await;
        sleep_until(retry_at).await;
        let permit = UNASKED_STARTS.acquire().await;
        tokio::spawn(async move {
            let _ = timeout(SHORT_WAIT, states.wait_for(|state| !state.is_listing_due)).await;
            drop(permit);
        });
    }

    /// Serves calls until the connection is idle, retires, makes way for a check or fails.
    async fn serve(&self, connection: &Arc<Connection>) -> Result<(), Fault> {
        // The cached list may be out of date, and how a call is sent depends on its tool's definition.
        self.records.set_tools(connection.list_tools().await?, self.options.offered, &HashSet::new()).await;
        self.phase.send_modify(|phase| {
            (phase.connection, phase.fault, phase.retry_at) = (Some(connection.clone()), None, None);
            phase.last_call = std::mem::take(&mut phase.is_wanted).then(Instant::now);
        });
        tokio::select! {
            fault = connection.ended() => Err(fault),
            () = self.idle() => Ok(()),
            () = self.retired() => Ok(()),
            () = self.answer_checks(connection) => Ok(()),
            never = self.follower.follow(connection) => match never {},
        }
    }

    /// Only a new start shows whether a server still starts, so this returns once it has withdrawn a connection that
    /// nobody has called. One that was called may hold state, and is only asked for its tools.
    async fn answer_checks(&self, connection: &Connection) {
        loop {
            let _ = self.phase.subscribe().wait_for(|phase| phase.is_check_due).await;
            let (began, mut is_busy) = (Instant::now(), false);
            let is_withdrawn = self.phase.send_if_modified(|phase| {
                is_busy = phase.is_in_use();
                let is_unused = !is_busy && phase.last_call.is_none();
                if is_unused {
                    (phase.connection, phase.failures) = (None, 0);
                }
                is_unused
            });
            if is_withdrawn {
                return;
            }
            // A server that does one thing at a time would seem to hang.
            if !is_busy {
                match connection.list_tools().await {
                    Ok(listing) => {
                        self.records.set_tools(listing, self.options.offered, &HashSet::new()).await
                    }
                    Err(fault) => drop(self.records.set_fault(fault)),
                }
            }
            self.phase.send_modify(|phase| phase.checked(began));
        }
    }

    async fn retired(&self) {
        let _ = self.phase.subscribe().wait_for(|phase| phase.is_retiring).await;
        if self.role == Role::Listing {
            let _ =
                timeout(SHORT_WAIT, self.records.state.subscribe().wait_for(|state| !state.are_others_due))
                    .await;
        }
        while !self.phase.send_if_modified(|phase| !phase.is_in_use() && phase.connection.take().is_some()) {
            sleep(FIRST_BACKOFF).await;
        }
    }

    /// Returns once it has withdrawn a connection that nobody has used for long enough.
    async fn idle(&self) {
        let (started, mut launch) = (Instant::now(), self.records.target.launch.subscribe());
        loop {
            let (configured, mut wait) = (launch.borrow_and_update().idle_timeout, LINGER);
            let is_withdrawn = self.phase.send_if_modified(|phase| {
                if phase.is_in_use() {
                    phase.last_call = Some(Instant::now());
                }
                let Some(limit) = self.idle_limit(configured, phase.last_call.is_some()) else {
                    return false;
                };
                wait = limit.saturating_sub(phase.last_call.unwrap_or(started).elapsed());
                if wait.is_zero() {
                    (phase.connection, phase.failures) = (None, 0);
                }
                wait.is_zero()
            });
            if is_withdrawn {
                return tracing::debug!("{}: stopping, since it is idle", self.records.target.name);
            }
            let _ = timeout(wait, launch.changed()).await;
        }
    }

    /// A server that was called may hold tabs or a transaction, so by default it lives as long as its client.
    fn idle_limit(&self, configured: Option<Duration>, was_called: bool) -> Option<Duration> {
        match (configured, &self.records.environment.clients) {
            (Some(Duration::ZERO), _) => None,
            (limit, _) if !was_called => Some(limit.map_or(LINGER, |limit| limit.min(LINGER))),
            (Some(limit), _) => Some(limit),
            (None, Clients::One(_) | Clients::Command) => None,
            (None, Clients::Many) => Some(DEFAULT_IDLE_TIMEOUT),
        }
    }

    fn failed(&self, fault: Fault) {
        let fault = self.records.set_fault(fault);
        self.phase.send_modify(|phase| {
            if phase.connection.take().is_none() {
                (phase.failed_starts, phase.is_wanted) = (phase.failed_starts + 1, false);
            }
            let backoff =
                phase.failures.checked_sub(1).map(|doublings| FIRST_BACKOFF * (1 << doublings.min(10)));
            phase.retry_at = Some(Instant::now() + backoff.unwrap_or_default().min(MAX_BACKOFF));
            (phase.failures, phase.fault) = (phase.failures + 1, Some(fault));
        });
    }
}
