//! The index that a server answers from, replaced whole while searches go on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{Semaphore, watch};
use toolcrib_catalog::Catalog;
use toolcrib_index::{Answer, Example, Index, Request, Tuning};

use super::embedding::{self, ModelChoice};
use crate::snapshots;

/// A new catalog is searchable by words at once. Its vectors follow from another thread.
pub(super) struct LiveIndex {
    shared: Arc<Shared>,
    wake_embedder: Sender<()>,
    /// More searches at once than cores would only add memory and delay each other.
    turns: Arc<Semaphore>,
}

struct Shared {
    current: watch::Sender<Index>,
    /// Whoever replaces the index holds this lock.
    tuning: Mutex<Tuning>,
    /// Whether every catalog gets its vectors sooner or later.
    is_embedding: AtomicBool,
}

impl LiveIndex {
    /// Indexes `catalog`, and starts on the model without waiting for it.
    pub fn start(catalog: Catalog, tuning: Tuning, model: ModelChoice) -> anyhow::Result<Self> {
        let current = watch::Sender::new(embedding::tune(&snapshots::index(catalog)?, tuning.clone(), &[])?);
        let shared = Arc::new(Shared {
            current,
            tuning: Mutex::new(tuning),
            is_embedding: AtomicBool::new(!model.lexical),
        });
        let (wake_embedder, woken) = mpsc::channel();
        let embedder = shared.clone();
        std::thread::spawn(move || {
            let _ = embedder.keep_embedded(&woken, &model).inspect_err(embedding::warn_lexical);
            embedder.is_embedding.store(false, Relaxed);
        });
        Ok(Self { shared, wake_embedder, turns: Arc::new(Semaphore::new(rayon::current_num_threads() + 1)) })
    }

    /// The index as it is now.
    pub fn current(&self) -> Index {
        self.shared.current()
    }

    /// Whether an index that ranks by words alone will be replaced by one that ranks by meaning too.
    pub fn is_model_coming(&self) -> bool {
        self.shared.is_embedding.load(Relaxed)
    }

    /// Serves `catalog` from now on. It blocks.
    pub fn replace(&self, catalog: Catalog, tuning: &Tuning) -> anyhow::Result<()> {
        let is_new = **self.current().catalog() != catalog;
        if is_new {
            tracing::info!("the catalog changed: {}", crate::files::size(&catalog));
        }
        let index = is_new.then(|| snapshots::index(catalog)).transpose()?;
        self.shared.publish(|wanted, now| {
            let is_retuned = std::mem::replace(wanted, tuning.clone()) != *tuning;
            index.or(is_retuned.then_some(now))
        })?;
        // Nobody listens if there is no model.
        let _ = self.wake_embedder.send(());
        Ok(())
    }

    /// Gives a function that lays learned examples over the index, or a part of it. That function blocks.
    pub fn teacher(&self) -> impl FnOnce(&Index, &[Example]) -> anyhow::Result<Index> + Send + use<> {
        let shared = self.shared.clone();
        move |index, learned| {
            let tuning = shared.tuning.lock().unwrap_or_else(PoisonError::into_inner).clone();
            embedding::tune(index, tuning, learned)
        }
    }

    /// Searches `index`, which is the current one or a part of it, on a thread that may block.
    pub async fn find(&self, index: Index, request: Request) -> anyhow::Result<Answer> {
        let turn = self.turns.clone().acquire_owned().await?;
        let search = move || {
            let _turn = turn;
            index.find(&request)
        };
        Ok(tokio::task::spawn_blocking(search).await??)
    }
}

impl Shared {
    fn current(&self) -> Index {
        self.current.borrow().clone()
    }

    /// Lets `change` edit the tuning and, given the current index, choose one to tune and serve.
    fn publish(&self, change: impl FnOnce(&mut Tuning, Index) -> Option<Index>) -> anyhow::Result<()> {
        let mut tuning = self.tuning.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = change(&mut tuning, self.current()) {
            self.current.send_replace(embedding::tune(&index, tuning.clone(), &[])?);
        }
        Ok(())
    }

    fn keep_embedded(&self, woken: &Receiver<()>, choice: &ModelChoice) -> anyhow::Result<()> {
        let Some(model) = choice.load()? else { return Ok(()) };
        for () in std::iter::once(()).chain(woken) {
            let index = self.current();
            let is_current = |now: &Index| Arc::ptr_eq(now.catalog(), index.catalog());
            if !index.is_hybrid()
                && let Some(hybrid) =
                    choice.with_meaning(&index, &model, || is_current(&self.current.borrow()))?
            {
                self.publish(|_, now| is_current(&now).then_some(hybrid))?;
                tracing::info!("ranking by meaning as well as by words");
            }
        }
        Ok(())
    }
}
