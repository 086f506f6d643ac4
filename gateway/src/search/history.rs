//! What callers search for and call: logged, and linked so that a call teaches the search that led to it.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use toolcrib_catalog::{Catalog, text};
use toolcrib_index::usage::{Event, EventKind, Outcome, SearchEvent};
use toolcrib_index::{Answer, Example, LineRanking, Request};

use super::learning::Learner;
use crate::registry::LiveRegistry;
use crate::store::{self, Store};
use crate::usage::{Writer, metrics, recent};
use crate::{random, secrets};

const MAX_TEXT_CHARS: usize = 300;

/// No method but [`Self::flush`] waits for the store.
pub(super) struct History {
    registry: LiveRegistry,
    writer: Writer,
    learner: Learner,
    process: String,
    searches: AtomicU64,
    /// This process's searches by caller, the latest first, to link the log's calls to.
    recent: Mutex<HashMap<String, VecDeque<(Instant, SearchEvent)>>>,
}

impl History {
    /// `learns` is whether to learn from use when the config does not say.
    pub fn start(registry: LiveRegistry, store: Store, learns: bool) -> Self {
        let learner = Learner::start(registry.clone(), store.clone(), learns);
        let (process, (searches, recent)) = (random::token()[..12].to_owned(), Default::default());
        Self { registry, learner, writer: Writer::start(store), process, searches, recent }
    }

    /// `catalog` is the one that the answer's positions refer to.
    pub fn searched(&self, caller: &str, request: &Request, answer: &Answer, catalog: &Catalog) {
        metrics::searched(answer);
        if !self.is_on() {
            return;
        }
        let search = SearchEvent {
            number: self.searches.fetch_add(1, Ordering::Relaxed) + 1,
            query: tidy(&request.query),
            offset: request.offset,
            verdict: answer.ranking.verdict,
            shown: answer
                .entries
                .iter()
                .map(|entry| catalog.tools()[entry.hit.tool].id().to_owned())
                .collect(),
            tokens: answer.tokens,
        };
        for line in by_line(&search, answer, catalog) {
            self.learner.hear(self.event(caller, EventKind::Search(line)));
        }
        let mut searches = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let own = searches.entry(caller.to_owned()).or_default();
        own.push_front((Instant::now(), search.clone()));
        own.truncate(recent::MOST);
        self.log(self.event(caller, EventKind::Search(search)));
    }

    /// Records a call of the tool with this id, and learns from the search that led to it.
    pub fn called(&self, caller: &str, id: &str, outcome: Outcome) {
        metrics::called(outcome);
        if !self.is_on() {
            return;
        }
        let id = if outcome == Outcome::UnknownTool { tidy(id) } else { id.to_owned() };
        let searches = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let mut own =
            searches.get(caller).into_iter().flatten().take_while(|(at, _)| at.elapsed() < recent::LIFE);
        let search = own.find(|(_, search)| search.shown.contains(&id)).map(|(_, search)| search.number);
        let event = self.event(caller, EventKind::Call { id, outcome, search });
        if outcome == Outcome::Ok {
            self.learner.hear(event.clone());
        }
        self.log(event);
    }

    /// An example holds its caller's words, so it ranks for nobody else.
    pub fn learned_from(&self, caller: &str) -> Option<Arc<[Example]>> {
        self.learner.examples_of(caller)
    }

    pub async fn flush(&self) {
        self.writer.flush().await;
    }

    fn is_on(&self) -> bool {
        self.registry.current().loaded.config.logs_usage()
    }

    fn event(&self, caller: &str, kind: EventKind) -> Event {
        Event { at: store::now(), process: self.process.clone(), caller: caller.to_owned(), kind }
    }

    fn log(&self, event: Event) {
        self.writer.send(self.registry.current().loaded.config.usage, event);
    }
}

/// What a search can teach. Of several lines, a tool can teach only the one that ranked it highest.
fn by_line(search: &SearchEvent, answer: &Answer, catalog: &Catalog) -> Vec<SearchEvent> {
    let lines = &answer.ranking.lines;
    if lines.is_empty() {
        return vec![search.clone()];
    }
    let highest_line = |tool: usize| {
        let place = |line: &LineRanking| line.ranking.hits.iter().position(|hit| hit.tool == tool);
        lines.iter().enumerate().filter_map(|(at, line)| Some((place(line)?, at))).min().map(|(_, at)| at)
    };
    let of_line = |(at, line): (usize, &LineRanking)| {
        let own = line.ranking.hits.iter().filter(|hit| highest_line(hit.tool) == Some(at));
        let ids = own.map(|hit| catalog.tools()[hit.tool].id().to_owned());
        let shown = ids.filter(|id| search.shown.contains(id)).collect();
        SearchEvent { query: tidy(&line.query), verdict: line.ranking.verdict, shown, ..search.clone() }
    };
    lines.iter().enumerate().map(of_line).collect()
}

/// An agent's text as it is kept. It is redacted first, so that the cut leaves no half of a secret.
fn tidy(text: &str) -> String {
    text::one_line(&text::clip(&secrets::redact(text), MAX_TEXT_CHARS))
}
