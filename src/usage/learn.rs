//! Learning from use: a search that led to a successful call becomes an example of that tool, for its caller.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolcrib_catalog::text;
use toolcrib_index::usage::SearchEvent;
use toolcrib_index::{Example, Match};

use super::Recent;
use crate::config::Config;
use crate::service::Service;
use crate::store::Store;

const MAX_EXAMPLES: usize = 2_000;
/// In a strong answer, what was asked for is among the first so many tools.
const NEAR_THE_TOP: usize = 3;
/// How soon what other processes learned is picked up.
const REFRESH: Duration = Duration::from_secs(60);

/// An example, and whose search it was.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub caller: String,
    #[serde(flatten)]
    pub example: Example,
}

impl Lesson {
    /// A caller's query teaches one tool, so a lesson replaces an earlier one with this key.
    fn key(&self) -> [&str; 2] {
        [&self.caller, &self.example.query]
    }
}

/// Stores examples and feeds them to the index, on a thread of its own. If that falls behind, some are lost.
pub struct Learner {
    new: SyncSender<Lesson>,
}

impl Learner {
    /// `by_default` is whether to learn when the config does not say.
    pub fn start(service: Arc<Service>, store: Store, by_default: bool) -> Self {
        let (new, received) = mpsc::sync_channel(256);
        std::thread::spawn(move || {
            let mut new = Vec::new();
            loop {
                let config = service.gateway().loaded.config.clone();
                let known =
                    if config.learns(by_default) { add(&store, &config, new) } else { Ok(Vec::new()) };
                match known {
                    Ok(known) => service.use_learned(by_caller(known)),
                    Err(error) => tracing::debug!("cannot learn from use: {error:#}"),
                }
                new = match received.recv_timeout(REFRESH) {
                    Ok(first) => std::iter::once(first).chain(received.try_iter()).collect(),
                    Err(RecvTimeoutError::Timeout) => Vec::new(),
                    Err(RecvTimeoutError::Disconnected) => return,
                };
            }
        });
        Self { new }
    }

    /// `searches` are those that showed the tool, the latest first.
    pub(super) fn learn(&self, caller: &str, id: &str, searches: Vec<&mut Recent>) {
        if let Some(query) = teacher(id, searches) {
            let example = Example { id: id.to_owned(), query };
            let _ = self.new.try_send(Lesson { caller: caller.to_owned(), example });
        }
    }
}

/// The query of the latest search, unless the call looks incidental to it, as a look-up before the real step is.
fn teacher(id: &str, searches: Vec<&mut Recent>) -> Option<String> {
    let place =
        |search: &SearchEvent| search.offset + search.shown.iter().take_while(|shown| *shown != id).count();
    // One word alone is a name or says too little.
    let mut phrases =
        searches.into_iter().filter(|one| one.search.query.contains(|c| c == ' ' || text::is_unspaced(c)));
    let Recent { search, taught, .. } = phrases.next()?;
    let here = place(search);
    let is_far_down = search.verdict == Match::Strong && here >= NEAR_THE_TOP;
    // Agents search for several steps before they call.
    let is_for_an_earlier = here > 0 && phrases.any(|earlier| place(&earlier.search) == 0);
    if is_far_down || is_for_an_earlier || taught.is_some_and(|better| better <= here) {
        return None;
    }
    *taught = Some(here);
    Some(search.query.clone())
}

/// All the lessons, once those that are new are stored. A repeat must not push out the others.
fn add(store: &Store, config: &Config, new: Vec<Lesson>) -> anyhow::Result<Vec<Lesson>> {
    let (mut known, mut entries) = (lessons(store)?, Vec::new());
    for lesson in new {
        if !known.contains(&lesson) {
            entries.push(serde_json::to_string(&lesson)?);
            known.retain(|old| old.key() != lesson.key());
            known.push(lesson);
        }
    }
    if !entries.is_empty() {
        store.backend().append(&name(store), &entries, config.usage.retention(), MAX_EXAMPLES)?;
    }
    Ok(known)
}

fn by_caller(lessons: Vec<Lesson>) -> HashMap<String, Vec<Example>> {
    let mut examples = HashMap::<_, Vec<_>>::new();
    for Lesson { caller, example } in lessons {
        examples.entry(caller).or_default().push(example);
    }
    examples
}

/// What was learned from the user, and from no token. It blocks.
pub fn read(store: &Store) -> anyhow::Result<Vec<Example>> {
    Ok(by_caller(lessons(store)?).remove(store.owner()).unwrap_or_default())
}

/// Every caller's, oldest first. It blocks.
pub fn lessons(store: &Store) -> anyhow::Result<Vec<Lesson>> {
    let (entries, mut seen) = (store.backend().read(&name(store))?, HashSet::new());
    let all = entries.iter().rev().filter_map(|entry| serde_json::from_str::<Lesson>(entry).ok());
    let mut latest: Vec<_> = all.filter(|lesson| seen.insert(lesson.key().map(str::to_owned))).collect();
    latest.reverse();
    Ok(latest)
}

pub fn clear(store: &Store) -> anyhow::Result<()> {
    store.backend().clear(&name(store))
}

fn name(store: &Store) -> String {
    format!("examples:{}", store.owner())
}
