//! All that a script has been told, in order.
//!
//! A script that has to wait for `toolcrib approve` ends, and its journal is stored. When the caller repeats the
//! script, in any process, it is told the same again, so it comes to the same call and nothing runs twice.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::messages::{self, Reply};
use crate::access::Caller;
use crate::call::APPROVAL_LIFE;
use crate::random;
use crate::store::Store;

/// An approval may expire and be asked for again, and the writes must not be repeated then either.
const LIFE_WITH_WRITES: Duration = Duration::from_hours(24);

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    pub started: u64,
    pub seed: u32,
    pub entries: Vec<JournalEntry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JournalEntry {
    pub reply: Reply,
    /// `None` for a timer.
    pub call: Option<CallRecord>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CallRecord {
    /// Of the request.
    pub digest: String,
    /// The id of the server's tool, if there is one.
    pub tool: Option<String>,
    pub effect: CallEffect,
    pub may_write: bool,
    pub is_untrusted: bool,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum CallEffect {
    #[default]
    NotSent,
    Succeeded,
    Failed,
    Unknown,
}

/// Where one caller's journal of one script is kept.
pub(super) struct JournalKey<'a> {
    store: &'a Store,
    key: String,
}

impl Journal {
    /// Runs with one idempotency key get the same random numbers.
    pub fn new(idempotency_key: Option<&str>) -> Self {
        let source = idempotency_key.map_or_else(random::token, str::to_owned);
        let [a, b, c, d, ..] = *blake3::hash(source.as_bytes()).as_bytes();
        Self { started: messages::now(), seed: u32::from_le_bytes([a, b, c, d]), entries: Vec::new() }
    }

    pub fn calls(&self) -> impl Iterator<Item = &CallRecord> {
        self.entries.iter().filter_map(|entry| entry.call.as_ref())
    }
}

impl<'a> JournalKey<'a> {
    pub fn new(store: &'a Store, caller: &Caller, code: &str) -> Self {
        Self { store, key: format!("script/{}", store.record_name(&caller.name, json!(code.trim()))) }
    }

    pub async fn load(&self) -> anyhow::Result<Option<Journal>> {
        Ok(self.store.get::<Option<Journal>>(&self.key).await?.flatten())
    }

    pub async fn save(&self, journal: &Journal) -> anyhow::Result<()> {
        let has_writes = journal.calls().any(|call| call.may_write && call.effect != CallEffect::NotSent);
        self.put(Some(journal), if has_writes { LIFE_WITH_WRITES } else { 2 * APPROVAL_LIFE }).await
    }

    pub async fn clear(&self) -> anyhow::Result<()> {
        self.put(None, APPROVAL_LIFE).await
    }

    async fn put(&self, journal: Option<&Journal>, life: Duration) -> anyhow::Result<()> {
        self.store.put_all(std::iter::once((self.key.clone(), journal)), life).await
    }
}
