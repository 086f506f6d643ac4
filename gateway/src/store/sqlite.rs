//! The store as one SQLite file, which every toolcrib of a user shares.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, bail};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use super::{Backend, now};
use crate::paths;

const VERSION: u32 = 1;
const PUT: &str = "REPLACE INTO records VALUES (?1, ?2, ?3)";
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, expires INTEGER NOT NULL, value TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS records_by_expiry ON records (expires);
    CREATE TABLE IF NOT EXISTS logs (
        log TEXT NOT NULL, number INTEGER NOT NULL, expires INTEGER NOT NULL, entry TEXT NOT NULL,
        PRIMARY KEY (log, number)
    );
    CREATE INDEX IF NOT EXISTS logs_by_expiry ON logs (expires);
";

#[derive(Default)]
pub(super) struct Sqlite(Mutex<Option<Connection>>);

impl Sqlite {
    /// Opens the file on first use, and tries again on each use until that works.
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> anyhow::Result<T> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let path = || paths::state_file("state.db");
        let failed =
            || format!("cannot use {}; set TOOLCRIB_STATE_DIR to a writable folder", path().display());
        let connection = match &mut *slot {
            Some(connection) => connection,
            None => slot.insert(open(&path()).with_context(failed)?),
        };
        work(connection).with_context(failed)
    }

    /// Takes the write lock at once: a transaction that reads first can fail instead of waiting.
    fn write<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> anyhow::Result<T> {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for expired in ["DELETE FROM records WHERE expires <= ?1", "DELETE FROM logs WHERE expires <= ?1"]
            {
                transaction.prepare_cached(expired)?.execute([after(Duration::ZERO)])?;
            }
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        })
    }

    fn column(&self, query: &str, argument: &str) -> anyhow::Result<Vec<String>> {
        self.with(|connection| {
            connection
                .prepare_cached(query)?
                .query_map(params![argument, after(Duration::ZERO)], |row| row.get(0))?
                .collect()
        })
    }
}

fn open(path: &Path) -> anyhow::Result<Connection> {
    // SQLite does not wait for another process that is switching the journal mode.
    let _turn = paths::lock_state("state.lock")?;
    // SQLite gives its journals the mode of the file.
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > VERSION {
        bail!("it has version {version}, from a newer toolcrib");
    }
    // A claim on an idempotency key must survive a power cut, or the call could run twice.
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")?;
    if version < VERSION {
        connection
            .execute_batch(&format!("BEGIN IMMEDIATE; {TABLES} PRAGMA user_version = {VERSION}; COMMIT;"))?;
    }
    Ok(connection)
}

fn after(life: Duration) -> i64 {
    i64::try_from(now().saturating_add(life.as_secs())).unwrap_or(i64::MAX)
}

impl Backend for Sqlite {
    fn get(&self, key: &str) -> anyhow::Result<Option<String>> {
        Ok(self.column("SELECT value FROM records WHERE key = ?1 AND expires > ?2", key)?.pop())
    }

    fn swap(&self, key: &str, old: Option<&str>, new: Option<&str>, life: Duration) -> anyhow::Result<bool> {
        self.write(|store| {
            let value: Option<String> = store
                .query_row("SELECT value FROM records WHERE key = ?1", [key], |row| row.get(0))
                .optional()?;
            match new {
                _ if value.as_deref() != old => return Ok(false),
                Some(new) => store.execute(PUT, params![key, after(life), new])?,
                None => store.execute("DELETE FROM records WHERE key = ?1", [key])?,
            };
            Ok(true)
        })
    }

    fn put_all(&self, records: &[(String, String)], life: Duration) -> anyhow::Result<()> {
        self.write(|store| {
            records
                .iter()
                .try_for_each(|(key, value)| store.execute(PUT, params![key, after(life), value]).map(drop))
        })
    }

    fn scan(&self, prefix: &str) -> anyhow::Result<Vec<String>> {
        self.column("SELECT value FROM records WHERE key >= ?1 AND key < ?1 || char(1114111) AND expires > ?2 ORDER BY expires", prefix)
    }

    fn append(&self, log: &str, entries: &[String], life: Duration, most: usize) -> anyhow::Result<()> {
        self.write(|store| {
            let mut last: i64 = store.query_row(
                "SELECT coalesce(max(number), 0) FROM logs WHERE log = ?1",
                [log],
                |row| row.get(0),
            )?;
            let mut insert = store.prepare_cached("INSERT INTO logs VALUES (?1, ?2, ?3, ?4)")?;
            for entry in entries {
                last += 1;
                insert.execute(params![log, last, after(life), entry])?;
            }
            store
                .execute("DELETE FROM logs WHERE log = ?1 AND number <= ?2", params![log, last - most as i64])
                .map(drop)
        })
    }

    fn read(&self, log: &str) -> anyhow::Result<Vec<String>> {
        self.column("SELECT entry FROM logs WHERE log = ?1 AND expires > ?2 ORDER BY number", log)
    }

    fn clear(&self, log: &str) -> anyhow::Result<()> {
        self.write(|store| store.execute("DELETE FROM logs WHERE log = ?1", [log]).map(drop))
    }
}
