//! All that a script has been told, in order.
//!
//! A script that has to wait for `toolcrib approve` ends, and its journal is stored. When the caller repeats the
//! script, in any process, it is told the same again, so it comes to the same call and nothing runs twice.
//!
//! A run that is resumed, or has an idempotency key, may be cut off and repeated at any point. So before each call
//! it stores what it was told since the last, and only one run can store each such part. A repeat therefore comes
//! to the very calls that were under way, and their own idempotency keys keep them from being sent again.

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
    /// The start of its calls' idempotency keys.
    pub call_key: String,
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
#[derive(Clone)]
pub(super) struct JournalKey {
    store: Store,
    /// Of the pause, which the code alone finds.
    key: String,
    /// Of the first run with the call's idempotency key.
    first_run_key: Option<String>,
}

impl Journal {
    pub fn new(idempotency_key: Option<&str>) -> Self {
        let hash = blake3::hash(idempotency_key.map_or_else(random::token, str::to_owned).as_bytes());
        let [a, b, c, d, ..] = *hash.as_bytes();
        let seed = u32::from_le_bytes([a, b, c, d]);
        Self { started: messages::now(), seed, call_key: hash.to_string(), entries: Vec::new() }
    }

    pub fn calls(&self) -> impl Iterator<Item = &CallRecord> {
        self.entries.iter().filter_map(|entry| entry.call.as_ref())
    }
}

impl JournalKey {
    pub fn new(store: &Store, caller: &Caller, code: &str, idempotency_key: Option<&str>) -> Self {
        let key = |what| format!("script/{}", store.record_name(&caller.name, what));
        let first_run_key = idempotency_key.map(|given| key(json!([code.trim(), given])));
        Self { store: store.clone(), key: key(json!(code.trim())), first_run_key }
    }

    /// The journal to go on from, if the script has a pause or an idempotency key. `new` is for a key's first run.
    pub async fn open(&self, new: &Journal) -> anyhow::Result<Option<Journal>> {
        let mut found = self.paused().await?;
        if let Some(paused) = &found {
            // It has to outlast the writes that may follow.
            self.store.swap(&self.key, Some(paused), Some(paused), LIFE_WITH_WRITES).await?;
        }
        if let Some(key) = &self.first_run_key {
            self.store.swap(key, None, found.as_ref().or(Some(new)), LIFE_WITH_WRITES).await?;
            found = self.store.get(key).await?;
        }
        let Some(mut journal) = found else { return Ok(None) };
        while let Some(part) =
            self.store.get::<Vec<JournalEntry>>(&self.part_key(&journal, journal.entries.len())).await?
        {
            journal.entries.extend(part);
        }
        Ok(Some(journal))
    }

    /// Stores the entries after the first `saved`. False if another run has gone on from there.
    pub async fn claim_part(&self, journal: &Journal, saved: usize) -> anyhow::Result<bool> {
        let (key, part) = (self.part_key(journal, saved), &journal.entries[saved..]);
        Ok(part.is_empty() || self.store.swap(&key, None, Some(&part), LIFE_WITH_WRITES).await?)
    }

    pub async fn save(&self, journal: &Journal) -> anyhow::Result<()> {
        let has_writes = journal.calls().any(|call| call.may_write && call.effect != CallEffect::NotSent);
        self.put(Some(journal), if has_writes { LIFE_WITH_WRITES } else { 2 * APPROVAL_LIFE }).await
    }

    /// Ends the pause, if it is this journal's.
    pub async fn clear(&self, journal: &Journal) -> anyhow::Result<()> {
        if self.paused().await?.is_some_and(|paused| paused.call_key == journal.call_key) {
            self.put(None, APPROVAL_LIFE).await?;
        }
        Ok(())
    }

    async fn paused(&self) -> anyhow::Result<Option<Journal>> {
        Ok(self.store.get::<Option<Journal>>(&self.key).await?.flatten())
    }

    fn part_key(&self, journal: &Journal, first_entry: usize) -> String {
        format!("{}/{}-{}/{first_entry}", self.key, journal.started, journal.seed)
    }

    async fn put(&self, journal: Option<&Journal>, life: Duration) -> anyhow::Result<()> {
        self.store.put_all(std::iter::once((self.key.clone(), journal)), life).await
    }
}
