//! Runs of events that were probably one conversation. MCP does not say where one ends.

use std::collections::{BTreeMap, HashMap, HashSet};

use toolcrib_index::usage::{Event, EventKind, Outcome};

/// After this many seconds of silence, a new session begins.
const PAUSE: u64 = 30 * 60;

/// One caller's events in one process, oldest first.
pub(super) struct LoggedSession<'a>(Vec<&'a EventKind>);

pub(super) fn split(events: &[Event]) -> Vec<LoggedSession<'_>> {
    let mut streams = BTreeMap::<_, Vec<&Event>>::new();
    events.iter().for_each(|event| streams.entry((&event.process, &event.caller)).or_default().push(event));
    let runs = streams.values().flat_map(|stream| stream.chunk_by(|a, b| b.at.saturating_sub(a.at) <= PAUSE));
    runs.map(|run| LoggedSession(run.iter().map(|event| &event.kind).collect())).collect()
}

impl<'a> LoggedSession<'a> {
    /// One for each event, and one that reads the last result and leaves no event.
    pub fn requests(&self) -> usize {
        self.0.len() + 1
    }

    /// A model that holds every definition neither searches nor guesses an id.
    pub fn requests_without_search(&self) -> usize {
        let calls_a_tool = |kind: &EventKind| matches!(kind, EventKind::Call { outcome, .. } if *outcome != Outcome::UnknownTool);
        self.0.iter().filter(|kind| calls_a_tool(kind)).count() + 1
    }

    /// The tokens of each answer, once.
    pub fn answer_tokens(&self) -> usize {
        self.0.iter().copied().map(answer_tokens_of).sum()
    }

    /// The tokens of each answer, once for every later request.
    pub fn answer_tokens_sent(&self) -> usize {
        let latest_first = self.0.iter().rev();
        (1..).zip(latest_first).map(|(later_requests, kind)| later_requests * answer_tokens_of(kind)).sum()
    }

    /// The first result of each search that led to no call, unless that tool was called later.
    pub fn found_not_called(&self) -> Vec<&'a str> {
        let (mut called, mut led_to_a_call, mut ids) = (HashSet::new(), HashSet::new(), Vec::new());
        for kind in self.0.iter().rev() {
            match kind {
                EventKind::Call { id, search, .. } => {
                    called.insert(id);
                    led_to_a_call.extend(*search);
                }
                EventKind::Search(search)
                    if search.offset == 0 && !led_to_a_call.contains(&search.number) =>
                {
                    ids.extend(search.shown.first().filter(|id| !called.contains(id)).map(String::as_str));
                }
                EventKind::Search(_) => {}
            }
        }
        ids
    }

    /// The tools whose last error no success followed. A refusal is not an error to recover from.
    pub fn not_recovered(&self) -> impl Iterator<Item = &'a str> {
        let mut failing = HashMap::new();
        for kind in &self.0 {
            if let EventKind::Call { id, outcome, .. } = kind
                && !matches!(outcome, Outcome::Denied | Outcome::Unapproved | Outcome::UnknownTool)
            {
                failing.insert(id.as_str(), *outcome != Outcome::Ok);
            }
        }
        failing.into_iter().filter_map(|(id, failing)| failing.then_some(id))
    }
}

fn answer_tokens_of(kind: &EventKind) -> usize {
    match kind {
        EventKind::Search(search) => search.tokens,
        EventKind::Call { .. } => 0,
    }
}
