//! What a store needs of a database.

use std::time::Duration;

/// What came of trying to be the first to set a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It is set now.
    Won,
    /// It has a value.
    Taken,
    /// It was claimed, and the database dropped the value before its time.
    Evicted,
}

/// Values that expire, and logs that are only added to. Each method is atomic across processes, and may block.
pub trait Backend: Send + Sync {
    /// The value of `key`.
    fn get(&self, key: &str) -> anyhow::Result<Option<String>>;
    /// Sets `key` to `new`, or removes it, if its value is `old`. Says whether it did.
    fn swap(&self, key: &str, old: Option<&str>, new: Option<&str>, life: Duration) -> anyhow::Result<bool>;
    /// Sets `key` unless it was claimed before, and has neither expired nor been removed since.
    fn claim(&self, key: &str, value: &str, life: Duration) -> anyhow::Result<Claim> {
        Ok(if self.swap(key, None, Some(value), life)? { Claim::Won } else { Claim::Taken })
    }
    /// Sets each key to its value.
    fn put_all(&self, records: &[(String, String)], life: Duration) -> anyhow::Result<()>;
    /// The values of the keys that start with `prefix`, which has no wildcard. The first to expire comes first.
    fn scan(&self, prefix: &str) -> anyhow::Result<Vec<String>>;
    /// Adds to a log, then drops entries older than `life` and all but the last `most`.
    fn append(&self, log: &str, entries: &[String], life: Duration, most: usize) -> anyhow::Result<()>;
    /// A log's entries, oldest first.
    fn read(&self, log: &str) -> anyhow::Result<Vec<String>>;
    /// Empties a log.
    fn clear(&self, log: &str) -> anyhow::Result<()>;
}

/// Seconds since 1970.
pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
