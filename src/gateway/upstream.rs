//! One upstream's life: started when needed, listed, stopped when idle, restarted when it dies.
//!
//! A task of its own makes every change of phase. Callers only say that they want it, and watch.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::connection::{Connection, Fault, Listing};
use super::{last_fault, lists};
use crate::config::Launch;
use crate::secrets;

/// A child that was started only to be listed stays this long, in case a call follows.
const LINGER: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// A call waits for the end of a backoff this short, and fails at once during a longer one.
const PATIENCE: Duration = Duration::from_secs(2);
/// After this many failures in a row, a server whose tools are known starts again only for a call.
const UNASKED_RESTARTS: u32 = 3;
/// A server that announces changes without end is listed at most this often.
const RELIST_GAP: Duration = Duration::from_millis(200);

/// Dozens of children that start at once all miss their timeouts. A slow one gives its turn up after
/// [`PATIENCE`], so it cannot hold up the rest.
static UNASKED_STARTS: Semaphore = Semaphore::const_new(8);

pub struct Upstream {
    pub name: String,
    /// The file that names it.
    config: PathBuf,
    launch: watch::Sender<Launch>,
    state: watch::Sender<State>,
    /// Counts changes to any upstream's list or availability.
    changes: watch::Sender<u64>,
    stop: CancellationToken,
}

#[derive(Clone, Default)]
pub struct State {
    /// From this run or from the cache.
    pub listing: Option<Arc<Listing>>,
    /// Why the last start failed or the last connection ended, until a start succeeds.
    pub fault: Option<Fault>,
    /// Whether its list is about to be fetched, or is being fetched.
    pub listing_due: bool,
    /// When the server announced a change that is not in `listing` yet.
    pub announced: Option<Instant>,
    connection: Option<Arc<Connection>>,
    wanted: bool,
    failures: u32,
    failed_starts: u64,
    retry_at: Option<Instant>,
    last_call: Option<Instant>,
}

impl State {
    fn is_in_use(&self) -> bool {
        // One copy is the state's and one the supervisor's; any other is a call's.
        self.connection.as_ref().is_some_and(|connection| Arc::strong_count(connection) > 2)
    }
}

impl Upstream {
    /// Starts from the cached list. With `refresh`, fetches a new one however fresh that is.
    pub(super) fn new(
        name: &str,
        config: &Path,
        launch: &Launch,
        refresh: bool,
        changes: watch::Sender<u64>,
    ) -> Self {
        // A list that holds what has since become a secret is as good as stale.
        let cached = lists::load(launch).map(|(listing, fresh)| {
            let safe = redacted(listing.clone());
            let fresh = fresh && safe == listing;
            (safe, fresh)
        });
        let listing_due = refresh || cached.as_ref().is_none_or(|(_, fresh)| !fresh);
        let state =
            State { listing: cached.map(|(listing, _)| Arc::new(listing)), listing_due, ..State::default() };
        let (name, launch, state) =
            (name.to_owned(), watch::Sender::new(launch.clone()), watch::Sender::new(state));
        Self { name, config: config.to_owned(), launch, state, changes, stop: CancellationToken::new() }
    }

    pub fn state(&self) -> State {
        // A copy of the connection would count as a call in progress.
        State { connection: None, ..self.state.borrow().clone() }
    }

    /// Its command and environment, or its URL and headers, secrets included.
    pub fn settings(&self) -> String {
        serde_json::json!(self.launch.borrow().transport).to_string()
    }

    /// Its last fault in any of the user's toolcribs, and how long ago that was.
    pub fn last_fault(&self) -> Option<(Fault, Duration)> {
        last_fault::load(&self.launch.borrow())
    }

    /// Waits until `done` holds.
    pub async fn until(&self, done: impl FnMut(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(done).await;
    }

    /// A connection for one call, starting the server if need be. It is not idle while this is held.
    pub async fn connect(&self) -> Result<Arc<Connection>, Fault> {
        let mut states = self.state.subscribe();
        let failed_before = states.borrow().failed_starts;
        loop {
            let state = states.borrow_and_update().clone();
            let backing_off = state.retry_at.is_some_and(|at| at > Instant::now() + PATIENCE);
            match (state.connection, state.fault) {
                (Some(connection), _) => return Ok(connection),
                (_, Some(fault))
                    if state.failed_starts > failed_before || (backing_off && !fault.needs_login) =>
                {
                    return Err(fault);
                }
                _ => self.state.send_if_modified(|state| !std::mem::replace(&mut state.wanted, true)),
            };
            if self.stop.run_until_cancelled(states.changed()).await.is_none() {
                let (cause, remedy) = ("its settings changed".to_owned(), "call it again".to_owned());
                return Err(Fault { cause, remedy, needs_login: false });
            }
        }
    }

    /// Notes that a call has ended. An answer of any kind shows that the server works.
    pub fn called(&self, answered: bool) {
        self.state.send_if_modified(|state| {
            state.last_call = Some(Instant::now());
            state.failures = if answered { 0 } else { state.failures };
            false
        });
    }

    /// Waits until `connection`, which a call found dead, has been given up.
    pub async fn forget(&self, connection: Arc<Connection>) {
        let replaced =
            |state: &State| state.connection.as_ref().is_none_or(|now| !Arc::ptr_eq(now, &connection));
        let _ = timeout(FIRST_BACKOFF, self.until(replaced)).await;
    }

    /// Takes on new timeouts. `false` if `launch` needs another upstream: the server is reached in another
    /// way, or is down and should be tried again now.
    pub(super) fn adopt(&self, launch: &Launch) -> bool {
        let old = self.launch.borrow().clone();
        let is_reached_alike = old.transport == launch.transport && old.protocol == launch.protocol;
        let adopts = old != *launch && is_reached_alike && self.state().fault.is_none();
        if adopts {
            self.launch.send_replace(launch.clone());
        }
        adopts || old == *launch
    }

    /// Masks what has become a secret since it was listed, here and in the cache.
    pub(super) fn mask_list(&self) {
        self.state.send_if_modified(|state| {
            let Some(listing) = &mut state.listing else { return false };
            let safe = redacted(Listing::clone(listing));
            if safe != **listing {
                lists::save(&self.launch.borrow(), &safe);
                *listing = Arc::new(safe);
            }
            false
        });
    }

    /// Has it listed anew by a new process, since a running one may be of the version before.
    pub(super) fn renew(&self) {
        self.state.send_modify(|state| state.listing_due = true);
    }

    pub(super) fn stop(&self) {
        self.stop.cancel();
    }

    /// Runs until [`Self::stop`], and ends only when the child has.
    pub(super) async fn supervise(self: Arc<Self>) {
        let list_changed = Arc::new(Notify::new());
        while self.stop.run_until_cancelled(self.next_start()).await.is_some() {
            let opening =
                Connection::open(&self.name, &self.config, self.launch.subscribe(), list_changed.clone());
            match self.stop.run_until_cancelled(opening).await {
                Some(Ok(connection)) => {
                    let connection = Arc::new(connection);
                    if let Some(Err(fault)) =
                        self.stop.run_until_cancelled(self.run(&connection, &list_changed)).await
                    {
                        self.failed(fault);
                    }
                    self.state.send_modify(|state| state.connection = None);
                    // A call that met the same fault knows whether it was sent, unless closing cuts it short.
                    let deadline = Instant::now() + FIRST_BACKOFF;
                    while Arc::strong_count(&connection) > 1 && Instant::now() < deadline {
                        sleep(Duration::from_millis(5)).await;
                    }
                    connection.close().await;
                }
                Some(Err(fault)) => self.failed(fault),
                None => {}
            }
        }
    }

    async fn next_start(&self) {
        let state = self.state();
        let retry_at = state.retry_at.unwrap_or_else(Instant::now);
        // Nobody can ask for a tool of a server that was never listed.
        let unasked =
            state.listing.is_none() || state.listing_due || (1..=UNASKED_RESTARTS).contains(&state.failures);
        let turn = async {
            self.until(|state| unasked || state.listing_due).await;
            sleep_until(retry_at).await;
            let permit = UNASKED_STARTS.acquire().await;
            let mut states = self.state.subscribe();
            tokio::spawn(async move {
                let _ = timeout(PATIENCE, states.wait_for(|state| !state.listing_due)).await;
                drop(permit);
            });
        };
        tokio::select! {
            () = turn => {}
            () = self.until(|state| state.wanted) => {
                // The user may have logged in since.
                if !state.fault.is_some_and(|fault| fault.needs_login) {
                    sleep_until(retry_at).await;
                }
            }
        }
    }

    /// Serves calls until the connection is idle, or fails.
    async fn run(&self, connection: &Arc<Connection>, list_changed: &Notify) -> Result<(), Fault> {
        // The cached list may be out of date, and rmcp takes header names from the list of this connection.
        self.list(connection).await?;
        let started = Instant::now();
        let mut asked = false;
        self.state.send_modify(|state| {
            asked = std::mem::take(&mut state.wanted);
            (state.connection, state.fault, state.retry_at) = (Some(connection.clone()), None, None);
        });
        let follow_changes = async {
            let (mut next, mut in_a_row) = (started, 0u64);
            loop {
                list_changed.notified().await;
                // Requests wait for an announced change, but not for a server that never stops announcing.
                in_a_row = if Instant::now() < next + RELIST_GAP { in_a_row + 1 } else { 0 };
                self.state.send_modify(|state| state.announced = (in_a_row < 3).then(Instant::now));
                sleep_until(next).await;
                next = Instant::now() + RELIST_GAP;
                if let Err(fault) = self.list(connection).await {
                    tracing::warn!("{}: keeping the last tool list: {}", self.name, fault.cause);
                }
                self.state.send_modify(|state| state.announced = None);
            }
        };
        tokio::select! {
            fault = connection.ended() => Err(fault),
            () = self.idle(started, asked) => Ok(()),
            () = self.outdated() => Ok(()),
            never = follow_changes => never,
        }
    }

    /// Returns once it has withdrawn the connection after [`Self::renew`]. Running calls finish first.
    async fn outdated(&self) {
        self.until(|state| state.listing_due).await;
        while !self.state.send_if_modified(|state| !state.is_in_use() && state.connection.take().is_some()) {
            sleep(RELIST_GAP).await;
        }
    }

    /// Returns once it has withdrawn a connection that nobody has used for the idle timeout.
    async fn idle(&self, started: Instant, asked: bool) {
        let mut launch = self.launch.subscribe();
        loop {
            let limit = launch.borrow_and_update().idle_timeout;
            tokio::select! {
                () = self.idle_for(limit, started, asked) => return,
                _ = launch.changed() => {}
            }
        }
    }

    async fn idle_for(&self, limit: Option<Duration>, started: Instant, asked: bool) {
        let Some(limit) = limit else { return std::future::pending().await };
        let mut wait = if asked { limit } else { limit.min(LINGER) };
        loop {
            sleep(wait).await;
            let withdrawn = self.state.send_if_modified(|state| {
                let since_call = state.last_call.filter(|&at| at >= started).map_or(limit, |at| at.elapsed());
                wait = if state.is_in_use() { limit } else { limit.saturating_sub(since_call) };
                if wait.is_zero() {
                    (state.connection, state.failures) = (None, 0);
                }
                wait.is_zero()
            });
            if withdrawn {
                return tracing::debug!("{}: stopping, since it is idle", self.name);
            }
        }
    }

    async fn list(&self, connection: &Connection) -> Result<(), Fault> {
        let listing = redacted(connection.list().await?);
        let (listing, launch) = (Arc::new(listing), self.launch.borrow().clone());
        let saved = listing.clone();
        let _ = tokio::task::spawn_blocking(move || lists::save(&launch, &saved)).await;
        self.state.send_modify(|state| {
            if state.listing.replace(listing.clone()) != Some(listing) {
                self.changes.send_modify(|count| *count += 1);
            }
            (state.listing_due, state.fault) = (false, None);
        });
        Ok(())
    }

    fn failed(&self, fault: Fault) {
        let fault = Fault { cause: secrets::redact(&fault.cause).into_owned(), ..fault };
        last_fault::save(&self.launch.borrow(), &fault);
        self.state.send_modify(|state| {
            if state.fault.as_ref().is_none_or(|last| last.cause != fault.cause) {
                tracing::warn!("{}: {}; {}", self.name, fault.cause, fault.remedy);
            }
            if state.connection.take().is_none() {
                state.failed_starts += 1;
            }
            let backoff =
                state.failures.checked_sub(1).map(|doublings| FIRST_BACKOFF * (1 << doublings.min(10)));
            state.retry_at = Some(Instant::now() + backoff.unwrap_or_default().min(MAX_BACKOFF));
            state.failures += 1;
            (state.fault, state.listing_due, state.announced, state.wanted) =
                (Some(fault), false, None, false);
        });
    }
}

fn redacted(mut listing: Listing) -> Listing {
    listing.tools.iter_mut().for_each(secrets::redact_definition);
    for text in [&mut listing.description, &mut listing.instructions].into_iter().flatten() {
        *text = secrets::redact(text).into_owned();
    }
    listing
}
