//! Sessions of legacy clients.
//!
//! An id spells out its client's capabilities, so any replica, and this one after a restart, can take it up.
//! Who is calling never comes from a session.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use tokio_util::sync::CancellationToken;
use toolcrib_gateway::protocol::Capabilities;
use toolcrib_gateway::random;
use toolcrib_gateway::store::Store;

use crate::mcp::Session;

/// Clients seldom end their sessions. An unused one is forgotten after this long, or to keep to [`MAX_SESSIONS`].
const IDLE: Duration = Duration::from_mins(30);
const MAX_SESSIONS: usize = 10_000;
const MAX_ID_BYTES: usize = 512;

pub(super) struct Sessions {
    store: Store,
    /// By caller and id.
    known: Mutex<HashMap<(String, String), KnownSession>>,
}

#[derive(Clone)]
pub(super) struct KnownSession {
    pub session: Arc<Session>,
    /// Cancelled when the client ends the session.
    pub ended: CancellationToken,
    /// Cancelled when the client opens another stream of notices, since each notice may go on only one.
    stream: CancellationToken,
    used: Instant,
}

impl Sessions {
    pub fn new(store: Store) -> Self {
        Self { store, known: Mutex::default() }
    }

    pub fn new_id(capabilities: Capabilities) -> String {
        format!("{}.{}", random::token(), BASE64_URL_SAFE_NO_PAD.encode(capabilities.to_json().to_string()))
    }

    /// For a request that belongs to no session.
    pub fn single(&self) -> Arc<Session> {
        Session::new(&self.store, None, Capabilities::default())
    }

    /// `None` if the id is none of toolcrib's, or its session was ended.
    pub fn get(&self, caller: &str, id: &str) -> Option<KnownSession> {
        let (mut known, key) = (self.known(), (caller.to_owned(), id.to_owned()));
        if !known.contains_key(&key) {
            let (_, encoded) = id.split_once('.').filter(|_| id.len() <= MAX_ID_BYTES)?;
            let declared = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()?;
            let session =
                Session::new(&self.store, Some(format!("{id}/{caller}")), Capabilities::declared(&declared));
            if known.len() >= MAX_SESSIONS {
                let mut uses: Vec<_> = known.values().map(|known| known.used).collect();
                let (_, &mut median, _) = uses.select_nth_unstable(MAX_SESSIONS / 2);
                known.retain(|_, known| known.used > median || known.is_in_use());
            }
            let (ended, stream) = Default::default();
            known.insert(key.clone(), KnownSession { session, ended, stream, used: Instant::now() });
        }
        let found = known.get_mut(&key).filter(|known| !known.ended.is_cancelled())?;
        found.used = Instant::now();
        Some(found.clone())
    }

    /// Gives what ends a new stream of the session's notices, and ends the one before.
    pub fn replace_stream(&self, caller: &str, id: &str) -> CancellationToken {
        let mut known = self.known();
        let Some(known) = known.get_mut(&(caller.to_owned(), id.to_owned())) else {
            return CancellationToken::new();
        };
        std::mem::replace(&mut known.stream, known.ended.child_token()).cancel();
        known.stream.clone()
    }

    /// A session's subscriptions keep their servers running, so it cannot stay until the table is full.
    pub async fn forget_idle(self: Arc<Self>) {
        loop {
            tokio::time::sleep(IDLE / 30).await;
            self.known().retain(|_, known| known.used.elapsed() < IDLE || known.is_in_use());
        }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<(String, String), KnownSession>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl KnownSession {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.session) > 1
    }
}
