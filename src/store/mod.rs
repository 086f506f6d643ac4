//! State that outlives a request and is shared between processes: approvals, idempotency records, result
//! pages and usage. Unlike the cache, it cannot be computed again.

mod sqlite;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Values that expire, and logs that are only added to. Each method is atomic across processes, and may block.
pub trait Backend: Send + Sync {
    /// The value of `key`.
    fn get(&self, key: &str) -> anyhow::Result<Option<String>>;
    /// Sets `key` to `new`, or removes it, if its value is `old`. Says whether it did.
    fn swap(&self, key: &str, old: Option<&str>, new: Option<&str>, life: Duration) -> anyhow::Result<bool>;
    /// Sets each key to its value.
    fn put_all(&self, records: &[(String, String)], life: Duration) -> anyhow::Result<()>;
    /// The values of the keys that start with `prefix`.
    fn scan(&self, prefix: &str) -> anyhow::Result<Vec<String>>;
    /// Adds to a log, then drops entries older than `life` and all but the last `most`.
    fn append(&self, log: &str, entries: &[String], life: Duration, most: usize) -> anyhow::Result<()>;
    /// A log's entries, oldest first.
    fn read(&self, log: &str) -> anyhow::Result<Vec<String>>;
    /// Empties a log.
    fn clear(&self, log: &str) -> anyhow::Result<()>;
}

/// A [`Backend`] with JSON values, off the async threads. Clones share it.
#[derive(Clone)]
pub struct Store(Arc<dyn Backend>);

impl Store {
    /// SQLite in the state folder. Nothing is opened or created until it is used.
    pub fn local() -> Self {
        Self(Arc::new(sqlite::Sqlite::default()))
    }

    /// For code that may block.
    pub fn backend(&self) -> &dyn Backend {
        &*self.0
    }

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
        let backend = self.0.clone();
        tokio::task::spawn_blocking(move || work(&*backend)).await?
    }
}

/// Seconds since 1970.
pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
