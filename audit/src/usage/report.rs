//! The usage section of an audit, as data.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use toolcrib_index::Match;
use toolcrib_index::usage::{Event, EventKind, Outcome};

use super::saving::{self, TokenSaving};
use super::session::{self, LoggedSession};
use crate::tax::{CatalogTax, ChatModel};

const DAY: u64 = 24 * 60 * 60;

/// What agents did with a catalog. Token figures are for the audit's first model and today's catalog.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct UsageReport {
    /// From the first event to the last, rounded up.
    pub days: usize,
    /// Runs of one caller's events in one process, with no pause of half an hour.
    pub sessions: usize,
    /// How many there were.
    pub searches: usize,
    /// How many there were, whatever their outcome.
    pub calls: usize,
    /// What `find_tools` saved on those.
    pub saving: TokenSaving,
    /// The same with a prompt cache, in tokens at the uncached price.
    pub cached_saving: TokenSaving,
    /// The tools that nobody tried to call.
    pub never_called: UnusedTools,
    /// Those of them that no answer showed either.
    pub never_found: UnusedTools,
    /// The queries that found nothing, the commonest first.
    pub empty_searches: Vec<FailedLookup>,
    /// The ids that were called but do not exist, the commonest first.
    pub unknown_ids: Vec<FailedLookup>,
    /// Every tool: those with most failures first, then the dearest.
    pub tools: Vec<ToolUsage>,
}

/// Some tools, and their tax.
#[derive(Debug, Serialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct UnusedTools {
    pub tool_count: usize,
    pub tokens: usize,
}

/// Something that agents asked for in vain, and how often.
#[derive(Debug, Serialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct FailedLookup {
    pub text: String,
    pub count: usize,
}

/// One tool's record.
#[derive(Debug, Default, Serialize, schemars::JsonSchema)]
pub struct ToolUsage {
    /// Its id.
    pub id: String,
    /// Its tax.
    pub tokens: usize,
    /// The answers that showed it.
    pub found: usize,
    /// Attempts to call it.
    pub calls: usize,
    /// The searches that put it first and led to no call, with no later call of it in the session.
    pub found_not_called: usize,
    /// The calls that were stopped for their arguments.
    pub called_wrongly: usize,
    /// The sessions in which no success followed its last error.
    pub not_recovered: usize,
}

impl ToolUsage {
    /// Of all three kinds.
    pub fn failures(&self) -> usize {
        self.found_not_called + self.called_wrongly + self.not_recovered
    }
}

impl UsageReport {
    /// `model` is the audit's first, and `always` are the ids of the tools listed beside `find_tools`.
    /// Without events there is nothing to say.
    pub fn new(events: &[Event], tax: &CatalogTax, model: &ChatModel, always: &[&str]) -> Option<Self> {
        let times = || events.iter().map(|event| event.at);
        let days = (times().max()? - times().min()?).div_ceil(DAY).max(1) as usize;
        let sessions = session::split(events);
        let tools = by_tool(events, &sessions, tax);
        let unused = |is_unused: fn(&ToolUsage) -> bool| {
            let unused = || tools.iter().filter(|tool| is_unused(tool));
            UnusedTools { tool_count: unused().count(), tokens: unused().map(|tool| tool.tokens).sum() }
        };
        let (mut searches, mut empty, mut unknown) = (0, Vec::new(), Vec::new());
        for event in events {
            match &event.kind {
                EventKind::Search(search) => {
                    searches += 1;
                    empty.extend((search.verdict == Match::None).then_some(&search.query));
                }
                EventKind::Call { id, outcome, .. } => {
                    unknown.extend((*outcome == Outcome::UnknownTool).then_some(id))
                }
            }
        }
        let calls = events.len() - searches;

        let always = tools.iter().filter(|tool| always.contains(&tool.id.as_str())).map(|tool| tool.tokens);
        let listed = tax.models.first()?.session.with_search.listed_tokens + always.sum::<usize>();
        let (saving, cached_saving) = saving::estimate(&sessions, tax, model, listed);
        Some(Self {
            days,
            sessions: sessions.len(),
            searches,
            calls,
            saving,
            cached_saving,
            never_called: unused(|tool| tool.calls == 0),
            never_found: unused(|tool| tool.calls == 0 && tool.found == 0),
            empty_searches: commonest(empty),
            unknown_ids: commonest(unknown),
            tools,
        })
    }
}

/// Events of tools that have left the catalog count for no tool.
fn by_tool(events: &[Event], sessions: &[LoggedSession], tax: &CatalogTax) -> Vec<ToolUsage> {
    let mut uses = HashMap::<&str, ToolUsage>::new();
    for event in events {
        match &event.kind {
            EventKind::Search(search) => {
                search.shown.iter().for_each(|id| uses.entry(id).or_default().found += 1)
            }
            EventKind::Call { id, outcome, .. } => {
                let tool = uses.entry(id).or_default();
                tool.calls += 1;
                tool.called_wrongly += usize::from(*outcome == Outcome::Invalid);
            }
        }
    }
    for session in sessions {
        session
            .found_not_called()
            .into_iter()
            .for_each(|id| uses.entry(id).or_default().found_not_called += 1);
        session.not_recovered().for_each(|id| uses.entry(id).or_default().not_recovered += 1);
    }
    let tools = tax.tools.iter().map(|tool| ToolUsage {
        id: tool.id.clone(),
        tokens: tool.tokens,
        ..uses.remove(tool.id.as_str()).unwrap_or_default()
    });
    let mut tools: Vec<_> = tools.collect();
    tools.sort_by_key(|tool| Reverse(tool.failures()));
    tools
}

fn commonest(texts: Vec<&String>) -> Vec<FailedLookup> {
    let mut counts = BTreeMap::<_, usize>::new();
    texts.into_iter().for_each(|text| *counts.entry(text).or_default() += 1);
    let mut misses: Vec<_> =
        counts.into_iter().map(|(text, count)| FailedLookup { text: text.clone(), count }).collect();
    misses.sort_by_key(|miss| Reverse(miss.count));
    misses
}
