//! Learning from use: a search that led to a successful call becomes an example of that tool, for its caller.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use toolcrib_catalog::text;
use toolcrib_index::usage::SearchEvent;
use toolcrib_index::{Example, Match};

use crate::config::Config;
use crate::registry::LiveRegistry;
use crate::store::Store;

const MAX_EXAMPLES: usize = 2_000;
/// In a strong answer, what was asked for is among the first so many tools.
const NEAR_THE_TOP: usize = 3;
/// How soon what other processes learned is picked up.
const REFRESH: Duration = Duration::from_secs(60);

/// An example, and whose search it was.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct LearnedExample {
    /// Who searched.
    pub caller: String,
    /// The query, and the tool that it led to.
    #[serde(flatten)]
    pub example: Example,
}

impl LearnedExample {
    /// A caller's query teaches one tool, so an example replaces an earlier one with this key.
    fn key(&self) -> [&str; 2] {
        [&self.caller, &self.example.query]
    }
}

/// A search that a call may yet follow.
pub(super) struct RecentSearch {
    pub at: Instant,
    pub search: SearchEvent,
    /// The place in the ranking of the tool that it has taught.
    pub taught: Option<usize>,
}

/// Stores examples and feeds them to the index, on a thread of its own. If that falls behind, some are lost.
pub(super) struct Learner {
    by_caller: watch::Receiver<HashMap<String, Arc<[Example]>>>,
    new: SyncSender<LearnedExample>,
}

impl Learner {
    /// `by_default` is whether to learn when the config does not say.
    pub fn start(registry: LiveRegistry, store: Store, by_default: bool) -> Self {
        let (new, received) = mpsc::sync_channel(256);
        let (learned, by_caller) = watch::channel(HashMap::new());
        std::thread::spawn(move || {
            let mut new = Vec::new();
            loop {
                let config = registry.current().loaded.config.clone();
                let known =
                    if config.learns(by_default) { add(&store, &config, new) } else { Ok(Vec::new()) };
                match known {
                    Ok(known) => drop(learned.send_replace(grouped(known))),
                    Err(error) => tracing::debug!("cannot learn from use: {error:#}"),
                }
                new = match received.recv_timeout(REFRESH) {
                    Ok(first) => std::iter::once(first).chain(received.try_iter()).collect(),
                    Err(RecvTimeoutError::Timeout) => Vec::new(),
                    Err(RecvTimeoutError::Disconnected) => return,
                };
            }
        });
        Self { by_caller, new }
    }

    pub fn examples_of(&self, caller: &str) -> Option<Arc<[Example]>> {
        self.by_caller.borrow().get(caller).cloned()
    }

    /// `searches` are those that showed the tool, the latest first.
    pub(super) fn learn(&self, caller: &str, id: &str, searches: Vec<&mut RecentSearch>) {
        if let Some(query) = query_to_learn(id, searches) {
            let example = Example { id: id.to_owned(), query };
            let _ = self.new.try_send(LearnedExample { caller: caller.to_owned(), example });
        }
    }
}

/// The query of the latest search, unless the call looks incidental to it, as a look-up before the real step is.
fn query_to_learn(id: &str, searches: Vec<&mut RecentSearch>) -> Option<String> {
    let place =
        |search: &SearchEvent| search.offset + search.shown.iter().take_while(|shown| *shown != id).count();
    // One word alone is a name or says too little.
    let mut phrases =
        searches.into_iter().filter(|one| one.search.query.contains(|c| c == ' ' || text::is_unspaced(c)));
    let RecentSearch { search, taught, .. } = phrases.next()?;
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

/// All the examples, once those that are new are stored. A repeat must not push out the others.
fn add(store: &Store, config: &Config, new: Vec<LearnedExample>) -> anyhow::Result<Vec<LearnedExample>> {
    let (mut known, mut entries) = (learned_examples(store)?, Vec::new());
    for learned in new {
        if !known.contains(&learned) {
            entries.push(serde_json::to_string(&learned)?);
            known.retain(|old| old.key() != learned.key());
            known.push(learned);
        }
    }
    if !entries.is_empty() {
        store.backend().append(&name(store), &entries, config.usage.retention(), MAX_EXAMPLES)?;
    }
    Ok(known)
}

fn grouped(all: Vec<LearnedExample>) -> HashMap<String, Arc<[Example]>> {
    let mut examples = HashMap::<_, Vec<_>>::new();
    for LearnedExample { caller, example } in all {
        examples.entry(caller).or_default().push(example);
    }
    examples.into_iter().map(|(caller, own)| (caller, own.into())).collect()
}

/// What was learned from the user, and from no token. It blocks.
pub fn learned_from_user(store: &Store) -> anyhow::Result<Vec<Example>> {
    Ok(grouped(learned_examples(store)?).remove(store.owner()).unwrap_or_default().to_vec())
}

/// Every caller's, oldest first. It blocks.
pub fn learned_examples(store: &Store) -> anyhow::Result<Vec<LearnedExample>> {
    let (entries, mut seen) = (store.backend().read(&name(store))?, HashSet::new());
    let all = entries.iter().rev().filter_map(|entry| serde_json::from_str::<LearnedExample>(entry).ok());
    let mut latest: Vec<_> = all.filter(|learned| seen.insert(learned.key().map(str::to_owned))).collect();
    latest.reverse();
    Ok(latest)
}

/// Forgets every caller's. It blocks.
pub fn clear_learned(store: &Store) -> anyhow::Result<()> {
    store.backend().clear(&name(store))
}

fn name(store: &Store) -> String {
    format!("examples:{}", store.owner())
}
