//! What the user has decided before a pruning.

use std::collections::HashSet;

use toolcrib_catalog::{Globs, Plan};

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
}

impl Options {
    /// The place of a server among the preferred ones, which is last if it is none of them.
    pub(super) fn preference(&self, server: &str) -> usize {
        self.prefer.iter().position(|name| name == server).unwrap_or(usize::MAX)
    }
}

impl Default for Options {
    fn default() -> Self {
        let (prefer, keep, distinct_servers, plan) = Default::default();
        Self { threshold: DROP_CONFIDENCE, prefer, keep, distinct_servers, plan }
    }
}
