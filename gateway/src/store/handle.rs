//! The store as async code uses it.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::backend::{Backend, Claim};
use super::redis::{Redis, SharedStore};
use super::{counts, sqlite};
use crate::paths;

/// Operations at once, which bounds the threads that a slow store can hold, and the connections to it.
const TURNS: usize = 16;
const COUNT_PATIENCE: Duration = Duration::from_millis(100);
const PROBE_GAP: Duration = Duration::from_millis(500);

/// A [`Backend`] with JSON values, off the async threads. Clones share it.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    /// The same backend, if replicas share it.
    shared: Option<Arc<Redis>>,
    owner: Arc<str>,
    counts: Arc<counts::Counts>,
    turns: Arc<Semaphore>,
}

impl Store {
    /// The shared store if there is one, or else SQLite, for the config at this path.
    pub(crate) fn new(settings: Option<&SharedStore>, config: &Path) -> anyhow::Result<Self> {
        let shared = settings.map(Redis::new).transpose()?.map(Arc::new);
        let backend: Arc<dyn Backend> = match &shared {
            Some(redis) => redis.clone(),
            None => Arc::new(sqlite::Sqlite::default()),
        };
        let owner = match settings {
            // No token's name has a slash, so no token can pass for the user.
            Some(store) => format!("/{}", store.prefix).into(),
            None => paths::resolved(config).display().to_string().into(),
        };
        Ok(Self { backend, shared, owner, counts: Arc::default(), turns: Arc::new(Semaphore::new(TURNS)) })
    }

    /// Whose state this is, to name callers and logs by: the config's path however it is spelled or, in a
    /// shared store, the prefix, which is the same on every machine.
    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// Names a record of one caller's, whatever the key order of `what`. Configs on one machine share a store,
    /// and each may have a token of the same name.
    pub(crate) fn record_name(&self, caller: &str, what: Value) -> String {
        record_name(&self.owner, caller, what)
    }

    /// Whether replicas share it.
    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    /// Whether a shared store takes writes. `None` for the local one.
    pub fn is_up(&self) -> Option<bool> {
        self.shared.as_ref().map(|redis| redis.is_up())
    }

    /// Keeps asking a shared store whether it is up, so that no request has to. Without this, a store that has
    /// gone down stays down, which will do for a command that ends at its first error.
    pub fn watch(&self) {
        let Some(redis) = self.shared.clone() else { return };
        std::thread::spawn(move || {
            let mut was_up = true;
            loop {
                let outage = redis.probe();
                match (&outage, was_up) {
                    (Some(cause), true) => tracing::warn!("calls that need the store will not run: {cause}"),
                    (None, false) => tracing::info!("the store is back"),
                    _ => {}
                }
                was_up = outage.is_none();
                std::thread::sleep(PROBE_GAP);
            }
        });
    }

    /// Counts a hit on `key`. Gives the hits in this window, this one included, and the time until it closes.
    /// A window opens with its first hit. Keys are kept, so they must be few.
    ///
    /// It runs before searches too, so it never fails: without a shared store that answers promptly, the count
    /// is this process's own.
    pub async fn count(&self, key: &str, window: Duration) -> (u64, Duration) {
        let own = self.counts.add(key, window, Instant::now());
        let Some(redis) = self.shared.clone().filter(|redis| redis.is_up()) else { return own };
        let key = key.to_owned();
        let all = tokio::time::timeout(COUNT_PATIENCE, self.run(move |_| redis.count(&key, window)));
        all.await.ok().and_then(Result::ok).unwrap_or(own)
    }

    /// For code that may block.
    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// The record under `key`, unless it has expired.
    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> anyhow::Result<Option<T>> {
        let key = key.to_owned();
        let value = self.run(move |backend| backend.get(&key)).await?;
        value.map(|value| serde_json::from_str(&value).context("a stored record is damaged")).transpose()
    }

    /// As [`Backend::swap`].
    pub async fn swap<T: Serialize>(
        &self,
        key: &str,
        old: Option<&T>,
        new: Option<&T>,
        life: Duration,
    ) -> anyhow::Result<bool> {
        let [old, new] = [old, new].map(|value| value.map(serde_json::to_string).transpose());
        let (key, old, new) = (key.to_owned(), old?, new?);
        self.run(move |backend| backend.swap(&key, old.as_deref(), new.as_deref(), life)).await
    }

    /// As [`Backend::claim`].
    pub async fn claim<T: Serialize>(&self, key: &str, value: &T, life: Duration) -> anyhow::Result<Claim> {
        let (key, value) = (key.to_owned(), serde_json::to_string(value)?);
        self.run(move |backend| backend.claim(&key, &value, life)).await
    }

    /// Stores records that expire after `life`.
    pub async fn put_all<T: Serialize>(
        &self,
        records: impl Iterator<Item = (String, T)>,
        life: Duration,
    ) -> anyhow::Result<()> {
        let records = records
            .map(|(key, value)| Ok((key, serde_json::to_string(&value)?)))
            .collect::<anyhow::Result<Vec<_>>>()?;
        self.run(move |backend| backend.put_all(&records, life)).await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Backend) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let (backend, turn) = (self.backend.clone(), self.turns.clone().acquire_owned().await?);
        let run = move || {
            let _turn = turn;
            work(&*backend)
        };
        tokio::task::spawn_blocking(run).await?
    }
}

/// [`Store::record_name`] for any owner.
pub(crate) fn record_name(owner: &str, caller: &str, what: Value) -> String {
    let mut name = json!([owner, caller, what]);
    name.sort_all_objects();
    toolcrib_catalog::numbers::respell(&mut name);
    blake3::hash(name.to_string().as_bytes()).to_hex().to_string()
}
