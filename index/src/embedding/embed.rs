//! A catalog's vectors: from the cache where it has them, and computed on all cores where not.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rten::ThreadPool;
use toolcrib_catalog::Tool;

use super::cache::{Key, VectorCache};
use super::model::{Model, ModelError, weighted_mean};
use super::vectors::{Quantised, Vectors, VectorsBuilder};
use crate::document;

/// How many vectors a thread computes between visits to the cache: the most that a kill can lose.
const BATCH: usize = 16;

/// Hears how many vectors are done and how many the cache lacked, and may stop the work.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) -> ControlFlow<()> + Sync);

/// Texts and their shares of one vector.
type Passages = Vec<(String, f32)>;

/// What the threads share.
struct SharedQueue<'a> {
    vectors: VectorsBuilder,
    /// The tools that wait for each vector.
    missing: HashMap<Key, Vec<usize>>,
    /// The keys that no thread has taken. Their order is the hash map's, which differs in each process,
    /// so processes that start on one cache share the work instead of repeating it.
    queue: Vec<Key>,
    cache: Option<&'a mut VectorCache>,
}

impl Vectors {
    /// The vectors of `tools`, or `None` if `progress` stopped the work.
    pub fn embed(
        tools: &[Tool],
        model: &Model,
        cache: Option<&mut VectorCache>,
        progress: Progress,
    ) -> Result<Option<Self>, ModelError> {
        Self::embed_all(tools, document::passages, model, cache, progress)
    }

    pub(crate) fn embed_all<T: Sync>(
        items: &[T],
        passages: impl Fn(&T) -> Passages + Sync,
        model: &Model,
        cache: Option<&mut VectorCache>,
        progress: Progress,
    ) -> Result<Option<Self>, ModelError> {
        let mut missing = HashMap::<Key, Vec<usize>>::new();
        let keys: Vec<_> = items.par_iter().map(|item| key(&passages(item))).collect();
        for (position, key) in keys.into_iter().enumerate() {
            missing.entry(key).or_default().push(position);
        }
        let vectors = VectorsBuilder::zeroed(items.len(), model.dimensions());
        let mut work = SharedQueue { vectors, missing, queue: Vec::new(), cache };
        work.take_from_cache();
        work.queue = work.missing.keys().copied().collect();
        let total = work.queue.len();
        let threads = rayon::current_num_threads().min(total.div_ceil(BATCH));

        let work = Mutex::new(work);
        let worker = || {
            // A model run on one thread for each core beats runs that each spread over all cores.
            let pool = Arc::new(ThreadPool::with_num_threads(1));
            let mut done = Vec::new();
            loop {
                let (batch, left) = work.lock().unwrap_or_else(PoisonError::into_inner).exchange(&done);
                if progress(total - left, total).is_break() || batch.is_empty() {
                    return Ok(());
                }
                let embed =
                    |&(key, at): &(Key, usize)| Ok((key, vector(&passages(&items[at]), model, &pool)?));
                done = pool.run(|| batch.iter().map(embed).collect::<Result<_, ModelError>>())?;
            }
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().unwrap_or(Ok(())))
        })?;
        let work = work.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(work.missing.is_empty().then(|| work.vectors.finish()))
    }
}

impl SharedQueue<'_> {
    /// Takes finished vectors, and gives the next batch and how many vectors are still missing.
    fn exchange(&mut self, done: &[(Key, Quantised)]) -> (Vec<(Key, usize)>, usize) {
        for (key, vector) in done {
            self.missing.remove(key).into_iter().flatten().for_each(|tool| self.vectors.set(tool, vector));
        }
        if let (Some(cache), false) = (&mut self.cache, done.is_empty()) {
            cache.append(done);
        }
        self.take_from_cache();
        let keys = std::iter::from_fn(|| self.queue.pop());
        let batch =
            keys.filter_map(|key| Some((key, *self.missing.get(&key)?.first()?))).take(BATCH).collect();
        (batch, self.missing.len())
    }

    fn take_from_cache(&mut self) {
        let Some(cache) = &mut self.cache else { return };
        cache.read_new(|key, decode| {
            if let Some(vector) = self.missing.contains_key(key).then(decode).flatten() {
                self.missing
                    .remove(key)
                    .into_iter()
                    .flatten()
                    .for_each(|tool| self.vectors.set(tool, &vector));
            }
        });
    }
}

fn key(passages: &Passages) -> Key {
    let mut hasher = blake3::Hasher::new();
    for (text, weight) in passages {
        hasher.update(&weight.to_le_bytes()).update(&text.len().to_le_bytes()).update(text.as_bytes());
    }
    let mut key = Key::default();
    hasher.finalize_xof().fill(&mut key);
    key
}

fn vector(passages: &Passages, model: &Model, pool: &Arc<ThreadPool>) -> Result<Quantised, ModelError> {
    let parts = passages.iter().map(|(text, weight)| Ok((model.embed_document(text, Some(pool))?, *weight)));
    Ok(Quantised::new(&weighted_mean(parts.collect::<Result<Vec<_>, ModelError>>()?)))
}
