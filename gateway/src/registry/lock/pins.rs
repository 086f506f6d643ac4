//! The pinned definitions, and the tools that have drifted from them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use toolcrib_catalog::{Hints, Tool};

use super::diff;
use super::diff::Difference;
use crate::config::Ignore;

/// A server, and a tool's name there. A call goes by these, so definitions that share them stand or fall together.
pub type PinKey = (String, String);

/// The pinned definitions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    pub(super) pins: BTreeMap<PinKey, Vec<Tool>>,
}

/// A tool that is not as it was pinned.
#[derive(Debug, Serialize)]
pub struct Drift {
    /// `server__name`.
    pub id: String,
    /// What happened to it.
    pub change: DriftKind,
    /// By path. A new tool has one for each of its fields, and a removed one has none.
    pub differences: Vec<Difference>,
    /// As it is now or, if it is gone, as it was.
    #[serde(skip)]
    pub tool: Tool,
    #[serde(skip)]
    now: Vec<Tool>,
}

/// What can happen to a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum DriftKind {
    Changed,
    New,
    Removed,
}

/// What a tool is pinned under.
pub fn key(tool: &Tool) -> PinKey {
    (tool.server().to_owned(), tool.name().to_owned())
}

impl Lock {
    /// The pinned tools, by server and name.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.pins.values().flatten()
    }

    /// How `tools` differ from their pins. The servers in `unknown` could not be asked, and are left out.
    pub fn compare(&self, tools: &[Tool], ignore: &Ignore, unknown: &BTreeSet<String>) -> Vec<Drift> {
        let mut groups = BTreeMap::<PinKey, Vec<&Tool>>::new();
        tools.iter().for_each(|tool| groups.entry(key(tool)).or_default().push(tool));
        for key in self.pins.keys() {
            groups.entry(key.clone()).or_default();
        }
        let known = groups.iter().filter(|((server, _), _)| !unknown.contains(server));
        known.filter_map(|(key, now)| drift(self.pinned(key), now, ignore)).collect()
    }

    /// Pins the tool as it is now, or forgets it if it is gone.
    pub fn accept(&mut self, drift: &Drift) {
        let mut now = drift.now.clone();
        now.sort_by_cached_key(Tool::fingerprint);
        now.dedup_by_key(|tool| tool.fingerprint());
        match drift.change {
            DriftKind::Removed => self.pins.remove(&key(&drift.tool)),
            _ => self.pins.insert(key(&drift.tool), now),
        };
    }

    /// The tool's hints as they were pinned, if they warned of destruction.
    pub fn warning(&self, tool: &Tool) -> Option<Hints> {
        self.pinned(&key(tool)).iter().map(Tool::hints).find(|hints| hints.warn())
    }

    fn pinned(&self, key: &PinKey) -> &[Tool] {
        self.pins.get(key).map_or(&[], Vec::as_slice)
    }
}

fn drift(pins: &[Tool], now: &[&Tool], ignore: &Ignore) -> Option<Drift> {
    let same = |pin: &Tool, tool: &Tool| diff::between(Some(pin), tool, ignore).is_empty();
    let unpinned: Vec<_> = now.iter().filter(|tool| !pins.iter().any(|pin| same(pin, tool))).collect();
    // With one of each, the comparison above has already answered.
    let is_gone = |pin: &&Tool| match (pins, now) {
        ([_], [_]) => !unpinned.is_empty(),
        _ => !now.iter().any(|tool| same(pin, tool)),
    };
    let gone: Vec<_> = pins.iter().filter(is_gone).collect();
    if unpinned.is_empty() && gone.is_empty() {
        return None;
    }
    let (change, tool) = match (pins.first(), now.first()) {
        (pin, None) => (DriftKind::Removed, pin?),
        (None, Some(tool)) => (DriftKind::New, *tool),
        (Some(_), Some(tool)) => (DriftKind::Changed, *tool),
    };
    let differences = unpinned.iter().enumerate();
    let differences = differences.flat_map(|(at, tool)| diff::between(gone.get(at).copied(), tool, ignore));
    Some(Drift {
        id: format!("{}__{}", tool.server(), tool.name()),
        change,
        differences: differences.collect(),
        tool: tool.clone(),
        now: now.iter().copied().cloned().collect(),
    })
}
