//! Learning from use: a search that led to a successful call becomes an example of that tool, for its caller.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use toolcrib_index::Example;
use toolcrib_index::usage::{Event, EventKind};

use super::attribution;
use crate::config::Config;
use crate::registry::LiveRegistry;
use crate::store::{self, Store};
use crate::usage::recent;

const MAX_EXAMPLES: usize = 2_000;
const QUEUE: usize = 1_024;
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

/// Stores examples and feeds them to the index, on a thread of its own. If that falls behind, some are lost.
pub(super) struct Learner {
    by_caller: watch::Receiver<HashMap<String, Arc<[Example]>>>,
    events: SyncSender<Event>,
}

impl Learner {
    /// `by_default` is whether to learn when the config does not say.
    pub fn start(registry: LiveRegistry, store: Store, by_default: bool) -> Self {
        let (events, received) = mpsc::sync_channel(QUEUE);
        let (learned, by_caller) = watch::channel(HashMap::new());
        std::thread::spawn(move || {
            let (mut events, mut refresh_at) = (Vec::new(), Instant::now());
            loop {
                let config = registry.current().loaded.config.clone();
                let is_on = config.learns(by_default);
                let new = if is_on { taught(&store, events) } else { Vec::new() };
                if !new.is_empty() || !is_on || Instant::now() >= refresh_at {
                    refresh_at = Instant::now() + REFRESH;
                    match if is_on { add(&store, &config, new) } else { Ok(Vec::new()) } {
                        Ok(known) => drop(learned.send_replace(grouped(known))),
                        Err(error) => tracing::debug!("cannot learn from use: {error:#}"),
                    }
                }
                events = match received.recv_timeout(refresh_at.saturating_duration_since(Instant::now())) {
                    Ok(first) => std::iter::once(first).chain(received.try_iter()).collect(),
                    Err(RecvTimeoutError::Timeout) => Vec::new(),
                    Err(RecvTimeoutError::Disconnected) => return,
                };
            }
        });
        Self { by_caller, events }
    }

    pub fn examples_of(&self, caller: &str) -> Option<Arc<[Example]>> {
        self.by_caller.borrow().get(caller).cloned()
    }

    /// Takes a search, or a call that succeeded.
    pub fn hear(&self, event: Event) {
        let _ = self.events.try_send(event);
    }
}

/// Stores `events` for the calls to come, and gives what the calls among them teach.
fn taught(store: &Store, events: Vec<Event>) -> Vec<LearnedExample> {
    let mut by_caller = HashMap::<_, Vec<_>>::new();
    events.into_iter().for_each(|event| by_caller.entry(event.caller.clone()).or_default().push(event));
    let mut learned = Vec::new();
    for (caller, new) in by_caller {
        match taught_to(store, &caller, &new) {
            Ok(examples) => learned.extend(
                examples.into_iter().map(|example| LearnedExample { caller: caller.clone(), example }),
            ),
            Err(error) => tracing::debug!("cannot learn from use: {error:#}"),
        }
    }
    learned
}

fn taught_to(store: &Store, caller: &str, new: &[Event]) -> anyhow::Result<Vec<Example>> {
    let call = new.iter().find(|event| matches!(event.kind, EventKind::Call { .. }));
    let mut events = if call.is_some() { recent::read(store, caller)? } else { Vec::new() };
    recent::append(store, caller, new)?;
    // Replicas serve one conversation between them, but each process on a machine has a client of its own.
    events.retain(|event| store.is_shared() || call.is_some_and(|call| call.process == event.process));
    events.retain(|event| event.at + recent::LIFE.as_secs() >= store::now());
    events.extend_from_slice(new);
    Ok(attribution::examples(&events, new.len()))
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
