//! The local log of searches and calls, and the link from a call to the search that led to it.

pub mod learn;
pub mod log;
mod writer;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use toolcrib_catalog::text;
use toolcrib_index::Request;
use toolcrib_index::usage::{Event, EventKind, Outcome, SearchEvent};

use crate::access::Caller;
use crate::service::{Found, Service};
use crate::store::{self, Store};
use crate::{metrics, secrets};

/// A search leads to a call only if it is this recent, and among the caller's last so many.
const RECENT: (Duration, usize) = (Duration::from_mins(30), 64);
const MAX_TEXT_CHARS: usize = 300;

/// Takes note of what agents do. No method but [`Self::flush`] waits for the store.
pub struct Recorder {
    service: Arc<Service>,
    writer: writer::Writer,
    learner: learn::Learner,
    process: String,
    searches: AtomicU64,
    /// By caller.
    recent: Mutex<HashMap<String, Trail>>,
}

/// The latest first.
type Trail = VecDeque<Recent>;

struct Recent {
    at: Instant,
    search: SearchEvent,
    /// The place in the ranking of the tool that it has taught.
    taught: Option<usize>,
}

impl Recorder {
    /// `learns` is whether to learn from use when the config does not say.
    pub fn new(service: Arc<Service>, store: Store, learns: bool) -> Self {
        let learner = learn::Learner::start(service.clone(), store.clone(), learns);
        let process = uuid::Uuid::new_v4().simple().to_string()[..12].to_owned();
        let (searches, recent) = Default::default();
        Self { service, learner, writer: writer::Writer::start(store), process, searches, recent }
    }

    /// [`Service::find`], on the record.
    pub async fn find(&self, caller: &Caller, request: Request) -> anyhow::Result<Found> {
        let found = self.service.find(caller, request.clone()).await?;
        metrics::searched(&found.answer);
        if self.is_on() {
            let search = self.search(&request, &found);
            let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
            let trail = recent.entry(caller.name.clone()).or_default();
            trail.push_front(Recent { at: Instant::now(), search: search.clone(), taught: None });
            trail.truncate(RECENT.1);
            self.record(&caller.name, EventKind::Search(search));
        }
        Ok(found)
    }

    /// Records a call of the tool with this id, and learns from the search that led to it.
    pub fn called(&self, caller: &str, id: &str, outcome: Outcome) {
        metrics::called(outcome);
        if !self.is_on() {
            return;
        }
        let id = if outcome == Outcome::UnknownTool { tidy(id) } else { id.to_owned() };
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let trail =
            recent.get_mut(caller).into_iter().flatten().take_while(|one| one.at.elapsed() < RECENT.0);
        let that_showed: Vec<_> = trail.filter(|one| one.search.shown.contains(&id)).collect();
        let search = that_showed.first().map(|one| one.search.number);
        if outcome == Outcome::Ok {
            self.learner.learn(caller, &id, that_showed);
        }
        self.record(caller, EventKind::Call { id, outcome, search });
    }

    /// Waits, briefly, until all that was recorded is in the store.
    pub async fn flush(&self) {
        self.writer.flush().await;
    }

    fn is_on(&self) -> bool {
        self.service.gateway().loaded.config.logs_usage()
    }

    fn search(&self, request: &Request, Found { answer, view, .. }: &Found) -> SearchEvent {
        let shown = answer.entries.iter().map(|entry| view.catalog().tools()[entry.hit.tool].id().to_owned());
        SearchEvent {
            number: self.searches.fetch_add(1, Ordering::Relaxed) + 1,
            query: tidy(&request.query),
            offset: request.offset,
            verdict: answer.ranking.verdict,
            shown: shown.collect(),
            tokens: answer.tokens,
        }
    }

    fn record(&self, caller: &str, kind: EventKind) {
        let event =
            Event { at: store::now(), process: self.process.clone(), caller: caller.to_owned(), kind };
        self.writer.send(self.service.gateway().loaded.config.clone(), event);
    }
}

/// An agent's text as it is kept. It is redacted first, so that the cut leaves no half of a secret.
fn tidy(text: &str) -> String {
    text::one_line(&text::clip(&secrets::redact(text), MAX_TEXT_CHARS))
}
