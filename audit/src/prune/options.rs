//! What the user has decided before a pruning.

use std::collections::{HashMap, HashSet};

use toolcrib_catalog::{Globs, Plan};
use toolcrib_index::usage::{Event, EventKind, Outcome};

use crate::overlap::DROP_CONFIDENCE;

/// What the user has decided beforehand.
#[derive(Clone, Debug)]
pub struct Options {
    /// The least confidence at which a tool is dropped.
    pub threshold: f32,
    /// Exact server names, the most wanted first. No tool gives way to a less wanted server's.
    pub prefer: Vec<String>,
    /// Tools that are never dropped.
    pub keep: Globs,
    /// Servers that were set up apart, as in a config. Those of them with the same tools are instances of one
    /// program, such as staging and production, and give way only to a preferred server.
    pub distinct_servers: HashSet<String>,
    /// Decisions that stand.
    pub plan: Plan,
    /// How often each tool has been called with success, by id.
    pub calls: HashMap<String, usize>,
}

impl Options {
    /// Counts the calls in a usage log.
    #[must_use]
    pub fn with_usage(mut self, events: &[Event]) -> Self {
        for event in events {
            if let EventKind::Call { id, outcome: Outcome::Ok, .. } = &event.kind {
                *self.calls.entry(id.clone()).or_default() += 1;
            }
        }
        self
    }

    /// The place of a server among the preferred ones, which is last if it is none of them.
    pub(super) fn preference(&self, server: &str) -> usize {
        self.prefer.iter().position(|name| name == server).unwrap_or(usize::MAX)
    }
}

impl Default for Options {
    fn default() -> Self {
        let (prefer, keep, distinct_servers, plan, calls) = Default::default();
        Self { threshold: DROP_CONFIDENCE, prefer, keep, distinct_servers, plan, calls }
    }
}
