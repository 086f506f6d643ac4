//! The store's operations on a Redis server. Records are strings and logs are streams.

use std::time::Duration;

use anyhow::bail;
use redis::{ConnectionInfo, cmd};

use super::pool::Pool;
use super::scripts::{APPEND, CLAIM, COUNT, SWAP};
use crate::store::backend::{Backend, Claim};

/// Of the stored format. It is part of every key.
const VERSION: u32 = 1;
/// Keys or entries in one reply, so that no command holds up the server.
const BATCH: usize = 2_000;

/// No `Debug`: it holds a password.
#[derive(Clone)]
pub struct SharedStore {
    /// Where Redis is, and how to log in.
    pub server: ConnectionInfo,
    /// Names the deployment, and starts each of its keys.
    pub prefix: String,
}

pub(in crate::store) struct Redis {
    pool: Pool,
    prefix: String,
}

impl Redis {
    /// Nothing connects until it is used.
    pub fn new(store: &SharedStore) -> anyhow::Result<Self> {
        crate::tls::install_provider();
        Ok(Self { pool: Pool::new(&store.server)?, prefix: format!("{}:{VERSION}", store.prefix) })
    }

    /// As [`crate::store::Store::count`], over all replicas.
    pub fn count(&self, key: &str, window: Duration) -> anyhow::Result<(u64, Duration)> {
        let key = self.key("count", key);
        let (hits, left) = self.pool.run(|server| COUNT.key(&key).arg(millis(window)).invoke(server))?;
        Ok((hits, Duration::from_millis(left)))
    }

    pub fn is_up(&self) -> bool {
        self.pool.is_up()
    }

    /// Why the server cannot be used, if it cannot.
    pub fn probe(&self) -> Option<String> {
        self.pool.probe(&self.key("probe", "write"))
    }

    /// A record's key, and that of the list of claims.
    fn record_and_claims(&self, name: &str) -> (String, String) {
        (self.key("record", name), self.key("claims", "all"))
    }

    fn key(&self, kind: &str, name: &str) -> String {
        format!("{}:{kind}:{name}", self.prefix)
    }
}

fn millis(life: Duration) -> u64 {
    u64::try_from(life.as_millis()).unwrap_or(u64::MAX).max(1)
}

impl Backend for Redis {
    fn get(&self, key: &str) -> anyhow::Result<Option<String>> {
        self.pool.run(|server| cmd("GET").arg(self.key("record", key)).query(server))
    }

    fn swap(&self, key: &str, old: Option<&str>, new: Option<&str>, life: Duration) -> anyhow::Result<bool> {
        let values = (old.unwrap_or_default(), new.unwrap_or_default(), millis(life));
        self.pool.run(|server| SWAP.key(self.record_and_claims(key)).arg(values).invoke(server))
    }

    fn claim(&self, key: &str, value: &str, life: Duration) -> anyhow::Result<Claim> {
        let (keys, values) = (self.record_and_claims(key), (value, millis(life)));
        let outcome: String = self.pool.run(|server| CLAIM.key(&keys).arg(values).invoke(server))?;
        match outcome.as_str() {
            "won" => Ok(Claim::Won),
            "taken" => Ok(Claim::Taken),
            "evicted" => Ok(Claim::Evicted),
            _ => bail!(
                "Redis has evicted keys, and may have forgotten which calls ran; set its `maxmemory-policy` to \
                 `noeviction` or `volatile-lru`"
            ),
        }
    }

    fn put_all(&self, records: &[(String, String)], life: Duration) -> anyhow::Result<()> {
        let mut transaction = redis::pipe();
        for (key, value) in records {
            transaction.atomic().pset_ex(self.key("record", key), value, millis(life)).ignore();
        }
        if records.is_empty() { Ok(()) } else { self.pool.run(|server| transaction.exec(server)) }
    }

    fn scan(&self, prefix: &str) -> anyhow::Result<Vec<String>> {
        let pattern = self.key("record", prefix) + "*";
        let (mut cursor, mut records) = (0_u64, Vec::new());
        loop {
            let keys: Vec<String>;
            let step = (cursor, "MATCH", &pattern, "COUNT", BATCH);
            (cursor, keys) = self.pool.run(|server| cmd("SCAN").arg(step).query(server))?;
            for key in keys {
                let (left, value): (i64, Option<String>) =
                    self.pool.run(|server| redis::pipe().pttl(&key).get(&key).query(server))?;
                // A scan may give a key twice.
                records.retain(|(_, seen, _)| *seen != key);
                records.extend(value.map(|value| (left, key, value)));
            }
            if cursor == 0 {
                records.sort();
                return Ok(records.into_iter().map(|(_, _, value)| value).collect());
            }
        }
    }

    fn append(&self, log: &str, entries: &[String], life: Duration, most: usize) -> anyhow::Result<()> {
        let log = self.key("log", log);
        self.pool.run(|server| APPEND.key(&log).arg(millis(life)).arg(most).arg(entries).invoke(server))
    }

    fn read(&self, log: &str) -> anyhow::Result<Vec<String>> {
        let (log, mut from, mut entries) = (self.key("log", log), "-".to_owned(), Vec::new());
        loop {
            let batch: Vec<(String, (String, String))> = self
                .pool
                .run(|server| cmd("XRANGE").arg((&log, &from, "+", "COUNT", BATCH)).query(server))?;
            let next = batch.get(BATCH - 1).map(|(id, _)| format!("({id}"));
            entries.extend(batch.into_iter().map(|(_, (_, entry))| entry));
            let Some(next) = next else { return Ok(entries) };
            from = next;
        }
    }

    fn clear(&self, log: &str) -> anyhow::Result<()> {
        self.pool.run(|server| cmd("UNLINK").arg(self.key("log", log)).exec(server))
    }
}
