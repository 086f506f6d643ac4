//! Runs of events that were probably one conversation. MCP does not say where one ends.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Deed, Event, Outcome};

/// After this many seconds of silence, a new session begins.
const PAUSE: u64 = 30 * 60;

/// One caller's events in one process, oldest first.
pub(super) struct Session<'a>(Vec<&'a Deed>);

pub(super) fn split(events: &[Event]) -> Vec<Session<'_>> {
    let mut streams = BTreeMap::<_, Vec<&Event>>::new();
    events.iter().for_each(|event| streams.entry((&event.process, &event.caller)).or_default().push(event));
    let runs = streams.values().flat_map(|stream| stream.chunk_by(|a, b| b.at.saturating_sub(a.at) <= PAUSE));
    runs.map(|run| Session(run.iter().map(|event| &event.deed).collect())).collect()
}

impl<'a> Session<'a> {
    /// The tokens of earlier answers in the request behind each event, summed.
    pub fn answer_tokens_sent(&self) -> usize {
        let (mut held, mut sent) = (0, 0);
        for deed in &self.0 {
            sent += held;
            if let Deed::Search(search) = deed {
                held += search.tokens;
            }
        }
        // The last answer is read too, in a request that leaves no event.
        sent + if let Some(Deed::Search(last)) = self.0.last() { last.tokens } else { 0 }
    }

    /// The first result of each search that led to no call, unless that tool was called later.
    pub fn passed_over(&self) -> Vec<&'a str> {
        let (mut called, mut fruitful, mut passed) = (HashSet::new(), HashSet::new(), Vec::new());
        for deed in self.0.iter().rev() {
            match deed {
                Deed::Call { id, search, .. } => {
                    called.insert(id);
                    fruitful.extend(*search);
                }
                Deed::Search(search) if search.offset == 0 && !fruitful.contains(&search.number) => {
                    passed.extend(search.shown.first().filter(|id| !called.contains(id)).map(String::as_str));
                }
                Deed::Search(_) => {}
            }
        }
        passed
    }

    /// The tools whose last error no success followed. A refusal is not an error to recover from.
    pub fn unrecovered(&self) -> impl Iterator<Item = &'a str> {
        let mut failing = HashMap::new();
        for deed in &self.0 {
            if let Deed::Call { id, outcome, .. } = deed
                && !matches!(outcome, Outcome::Denied | Outcome::Unapproved | Outcome::UnknownTool)
            {
                failing.insert(id.as_str(), *outcome != Outcome::Ok);
            }
        }
        failing.into_iter().filter_map(|(id, failing)| failing.then_some(id))
    }
}
