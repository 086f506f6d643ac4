//! A caller's last searches and calls, in the store, so that a call finds its search on any replica.
//! These functions block.

use std::time::Duration;

use toolcrib_index::usage::Event;

use super::entry::entry;
use crate::store::Store;

/// A search leads to a call only if it is this recent, and among the caller's last so many events.
pub(crate) const LIFE: Duration = Duration::from_mins(30);
pub(crate) const MOST: usize = 256;

/// Adds events of one caller.
pub(crate) fn append(store: &Store, caller: &str, events: &[Event]) -> anyhow::Result<()> {
    let entries = Vec::from_iter(events.iter().map(entry));
    store.backend().append(&name(store, caller), &entries, LIFE, MOST)
}

/// Oldest first.
pub(crate) fn read(store: &Store, caller: &str) -> anyhow::Result<Vec<Event>> {
    let entries = store.backend().read(&name(store, caller))?;
    Ok(entries.iter().filter_map(|entry| serde_json::from_str(entry).ok()).collect())
}

pub(super) fn clear(store: &Store, caller: &str) -> anyhow::Result<()> {
    store.backend().clear(&name(store, caller))
}

fn name(store: &Store, caller: &str) -> String {
    format!("recent:{}", store.record_name(caller, "recent".into()))
}
