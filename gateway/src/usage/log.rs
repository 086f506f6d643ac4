//! A config's events in the store. These functions block.

use std::collections::HashSet;

use toolcrib_index::usage::Event;

use super::entry::entry;
use super::recent;
use super::settings::UsageSettings;
use crate::store::{self, Store};

pub(super) fn append(store: &Store, settings: UsageSettings, events: &[Event]) -> anyhow::Result<()> {
    let entries: Vec<_> = events.iter().map(entry).collect();
    store.backend().append(&name(store), &entries, settings.retention(), settings.max_entries())
}

/// Oldest first, within today's retention. Entries that only another version understands are skipped.
pub fn read(store: &Store, settings: UsageSettings) -> anyhow::Result<Vec<Event>> {
    let since = store::now().saturating_sub(settings.retention().as_secs());
    Ok(events(store)?.filter(|event| event.at >= since).collect())
}

/// Deletes them all, with the copies of each caller's last few.
pub fn clear(store: &Store) -> anyhow::Result<()> {
    let callers: HashSet<_> = events(store)?.map(|event| event.caller).collect();
    callers.iter().try_for_each(|caller| recent::clear(store, caller))?;
    store.backend().clear(&name(store))
}

fn events(store: &Store) -> anyhow::Result<impl Iterator<Item = Event>> {
    let entries = store.backend().read(&name(store))?;
    Ok(entries.into_iter().filter_map(|entry| serde_json::from_str(&entry).ok()))
}

fn name(store: &Store) -> String {
    format!("usage:{}", store.owner())
}
