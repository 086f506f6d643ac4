//! The tools that the user calls most, which are worth listing so that they need no search.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::json;
use toolcrib_catalog::export::short_name;
use toolcrib_catalog::{Catalog, Tool, tokens};
use toolcrib_index::usage::{Event, EventKind, Outcome};

use crate::registry::Registry;
use crate::store::Store;
use crate::usage;

/// What their definitions may add to every request, together.
const MAX_TOKENS: usize = 2_000;
/// About what a definition's annotations take.
const ANNOTATION_TOKENS: usize = 25;
/// Fewer calls than this are no habit.
const MIN_CALLS: usize = 3;
/// Providers take 64 characters, and clients put up to 16 in front, as in `mcp__toolcrib__`.
const MAX_NAME_CHARS: usize = 48;
const HOUR: u64 = 3_600;

/// A tool that is listed because of its use.
#[derive(Clone, Serialize)]
pub struct MostUsedTool {
    /// What it is listed as.
    pub name: String,
    /// Its id.
    pub id: String,
    /// Its successful calls in the log.
    pub calls: usize,
    /// How many times a client used it at all, where each hour of a long run counts as one.
    pub sessions: usize,
    /// What its definition adds to each request.
    pub tokens: usize,
}

/// Chooses among the tools of `catalog`, the most used first. It blocks.
pub fn most_used_tools(registry: &Registry, catalog: &Catalog, store: &Store) -> Vec<MostUsedTool> {
    let config = &registry.loaded.config;
    if !config.logs_usage() || config.search.listed() == 0 {
        return Vec::new();
    }
    let events = usage::log::read(store, config.usage).unwrap_or_else(|error| {
        tracing::debug!("cannot tell the most used tools: {error:#}");
        Vec::new()
    });
    let (mut chosen, mut room) = (Vec::<MostUsedTool>::new(), MAX_TOKENS);
    for (id, calls, sessions) in by_use(&events, store.owner()) {
        let Some(tool) = catalog.get(id).filter(|tool| may_be_listed(registry, tool)) else { continue };
        let is_taken = |name: &str| {
            catalog.get(name).is_some_and(|other| other.id() != id)
                || config.always.iter().any(|(listed, _)| listed == name)
        };
        let name = short_name(tool, MAX_NAME_CHARS, is_taken);
        let definition =
            json!({"name": name, "description": tool.description(), "inputSchema": tool.schema()});
        let tokens = tokens::count(&definition.to_string()) + ANNOTATION_TOKENS;
        if tokens <= room {
            room -= tokens;
            chosen.push(MostUsedTool { name, id: id.to_owned(), calls, sessions, tokens });
        }
        if chosen.len() == config.search.listed() {
            break;
        }
    }
    chosen
}

/// Nobody chose these tools, so none may put an untrusted server's words in every request.
fn may_be_listed(registry: &Registry, tool: &Tool) -> bool {
    let is_listed = registry.loaded.config.always.iter().any(|(_, id)| id == tool.id());
    !is_listed && registry.upstreams.contains_key(tool.server()) && !registry.policy.distrusts(tool.server())
}

/// Each id with its calls and its sessions. Listing saves one search in a session, however many calls follow.
fn by_use<'a>(events: &'a [Event], caller: &str) -> Vec<(&'a str, usize, usize)> {
    let mut used = BTreeMap::<&str, (usize, HashSet<_>)>::new();
    for event in events.iter().filter(|event| event.caller == caller) {
        if let EventKind::Call { id, outcome: Outcome::Ok, .. } = &event.kind {
            let (calls, sessions) = used.entry(id).or_default();
            *calls += 1;
            sessions.insert((&event.process, event.at / HOUR));
        }
    }
    let counts = used.into_iter().map(|(id, (calls, sessions))| (id, calls, sessions.len()));
    let mut habits: Vec<_> = counts.filter(|&(_, calls, _)| calls >= MIN_CALLS).collect();
    habits.sort_by_key(|&(_, calls, sessions)| Reverse((sessions, calls)));
    habits
}
