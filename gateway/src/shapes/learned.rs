//! The shapes that each caller's calls have shown, learned off the request path and kept in the store.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::shape::{MAX_DEPTH, ResultShape};
use crate::protocol::{ResultData, ToolResult};
use crate::store::Store;

/// Since the caller last taught anything.
const LIFE: Duration = Duration::from_hours(30 * 24);
const MAX_TOOLS: usize = 200;
const MAX_STORED_BYTES: usize = 6_000;
const MAX_WRITTEN_CHARS: usize = 240;
/// A tool's first results are all looked at, and then one in so many.
const FIRST_SAMPLES: u64 = 5;
const SAMPLE_GAP: u64 = 100;
/// How long a search goes without what other processes have learned.
const REFRESH: Duration = Duration::from_mins(1);
/// A search does not wait longer for the store, and a shutdown not ten times longer.
const PATIENCE: Duration = Duration::from_millis(100);

/// By tool id. The last to change comes first.
type Record = Vec<(String, ResultShape)>;

pub(crate) struct LearnedShapes {
    store: Store,
    callers: Mutex<HashMap<String, CallerShapes>>,
    /// Held from reading a record to writing it. Between processes, the loser's shape is learned again later.
    updating: tokio::sync::Mutex<()>,
    tasks: TaskTracker,
}

#[derive(Default)]
struct CallerShapes {
    written: HashMap<String, String>,
    read_at: Option<Instant>,
    calls: HashMap<String, u64>,
}

impl LearnedShapes {
    pub fn new(store: Store) -> Arc<Self> {
        let (callers, updating, tasks) = Default::default();
        Arc::new(Self { store, callers, updating, tasks })
    }

    /// Each tool's shape as a type, by id.
    pub async fn of(&self, caller: &str) -> HashMap<String, String> {
        let is_due = {
            let mut callers = self.callers();
            let read_at = &mut callers.entry(caller.to_owned()).or_default().read_at;
            read_at.take_if(|at| at.elapsed() > REFRESH);
            read_at.is_none() && read_at.replace(Instant::now()).is_none()
        };
        if is_due {
            let _ = timeout(PATIENCE, self.update(caller, None)).await;
        }
        self.callers().get(caller).map(|shapes| shapes.written.clone()).unwrap_or_default()
    }

    /// Learns from a redacted result, in the background.
    pub fn learn(self: &Arc<Self>, caller: &str, id: &str, result: &ToolResult) {
        let calls = {
            let mut callers = self.callers();
            let calls = callers.entry(caller.to_owned()).or_default().calls.entry(id.to_owned()).or_default();
            *calls += 1;
            *calls
        };
        if calls > FIRST_SAMPLES && calls % SAMPLE_GAP != 0 {
            return;
        }
        let (shapes, caller, id, result) = (self.clone(), caller.to_owned(), id.to_owned(), result.clone());
        self.tasks.spawn(async move {
            let read = tokio::task::spawn_blocking(move || ResultShape::of(&ResultData::of(&result)));
            let Ok(shape) = read.await else { return };
            if let Err(error) = shapes.update(&caller, Some((id, shape))).await {
                tracing::debug!("a result's shape was not kept: {error:#}");
            }
        });
    }

    /// Waits, briefly, until all that was learned is in the store.
    pub async fn flush(&self) {
        self.tasks.close();
        let _ = timeout(10 * PATIENCE, self.tasks.wait()).await;
    }

    /// Reads the caller's record, and adds what was `seen` to it.
    async fn update(&self, caller: &str, seen: Option<(String, ResultShape)>) -> anyhow::Result<()> {
        let _updating = self.updating.lock().await;
        let key = key_prefix(&self.store) + &self.store.record_name(caller, json!(null));
        let (_, mut record): (IgnoredAny, Record) = self.store.get(&key).await?.unwrap_or_default();
        if seen.is_some_and(|(id, shape)| add(&mut record, id, shape)) {
            // With its key, since a scan gives only values.
            self.store.put_all(std::iter::once((key.clone(), (&key, &record))), LIFE).await?;
        }
        let written = record.into_iter().map(|(id, shape)| (id, shape.written(MAX_WRITTEN_CHARS)));
        let written = written.collect();
        self.callers().entry(caller.to_owned()).or_default().written = written;
        Ok(())
    }

    fn callers(&self) -> MutexGuard<'_, HashMap<String, CallerShapes>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Deletes the learned shapes of all the config's callers. It blocks.
pub fn clear(store: &Store) -> anyhow::Result<()> {
    for value in store.backend().scan(&key_prefix(store))? {
        let (key, _): (String, IgnoredAny) = serde_json::from_str(&value)?;
        store.backend().swap(&key, Some(&value), None, LIFE)?;
    }
    Ok(())
}

fn key_prefix(store: &Store) -> String {
    format!("shapes/{}/", blake3::hash(store.owner().as_bytes()))
}

/// Says whether that changed the record.
fn add(record: &mut Record, id: String, seen: ResultShape) -> bool {
    let known = record.iter().position(|(known, _)| *known == id).map(|position| record.remove(position).1);
    let mut shape = known.clone().unwrap_or_default();
    shape.merge(seen);
    shape.drop_data_keys();
    for depth in (1..=MAX_DEPTH).rev() {
        if json!(shape).to_string().len() <= MAX_STORED_BYTES {
            break;
        }
        shape.cut(depth);
    }
    let has_changed = known.as_ref() != Some(&shape);
    record.insert(0, (id, shape));
    record.truncate(MAX_TOOLS);
    has_changed
}
