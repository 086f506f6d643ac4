//! Learning from use: a search that led to a successful call becomes an example of that tool, for its caller.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolcrib_audit::usage::Search;
use toolcrib_catalog::text;
use toolcrib_index::Example;

use crate::config::Config;
use crate::service::Service;
use crate::store::Store;

const MAX_EXAMPLES: usize = 2_000;
/// How soon what other processes learned is picked up.
const REFRESH: Duration = Duration::from_secs(60);

/// An example, and whose search it was.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub caller: String,
    #[serde(flatten)]
    pub example: Example,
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

    /// Of the `searches` that showed the tool, the latest first, learns the one that ranked it best: agents
    /// search for several steps before they call. One word alone is a name or says too little.
    pub fn learn(&self, caller: &str, id: &str, searches: &[Arc<Search>]) {
        let is_phrase = |search: &&Arc<Search>| search.query.contains(|c| c == ' ' || text::is_unspaced(c));
        let place = |search: &&Arc<Search>| {
            search.offset + search.shown.iter().take_while(|shown| *shown != id).count()
        };
        if let Some(search) = searches.iter().filter(is_phrase).min_by_key(place) {
            let example = Example { id: id.to_owned(), query: search.query.clone() };
            let _ = self.new.try_send(Lesson { caller: caller.to_owned(), example });
        }
    }
}

/// All the examples, once those that are new are stored. A repeat must not push out the others.
fn add(store: &Store, config: &Config, new: Vec<Lesson>) -> anyhow::Result<Vec<Lesson>> {
    let (mut known, mut entries) = (lessons(store)?, Vec::new());
    for example in new {
        if !known.contains(&example) {
            entries.push(serde_json::to_string(&example)?);
            known.push(example);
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
    Ok(store
        .backend()
        .read(&name(store))?
        .iter()
        .filter_map(|entry| serde_json::from_str(entry).ok())
        .collect())
}

pub fn clear(store: &Store) -> anyhow::Result<()> {
    store.backend().clear(&name(store))
}

fn name(store: &Store) -> String {
    format!("examples:{}", store.owner())
}
