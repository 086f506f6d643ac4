//! The index that a server answers from, replaced whole while searches go on.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use tokio::sync::watch;
use toolcrib_catalog::Catalog;
use toolcrib_index::{Answer, Index, Request};

use crate::model;

/// A new catalog is searchable by words at once. Its vectors follow from another thread.
#[derive(Clone)]
pub struct LiveIndex {
    current: watch::Sender<Index>,
    wake_embedder: Sender<()>,
}

impl LiveIndex {
    /// Indexes `catalog`, and starts on the model without waiting for it.
    pub fn start(catalog: Catalog, model: model::Choice) -> anyhow::Result<Self> {
        let current = watch::Sender::new(Index::build(Arc::new(catalog))?);
        let (wake_embedder, woken) = mpsc::channel();
        let shared = current.clone();
        std::thread::spawn(move || keep_embedded(&shared, &woken, &model).inspect_err(model::warn_lexical));
        Ok(Self { current, wake_embedder })
    }

    /// The index as it is now.
    pub fn current(&self) -> Index {
        self.current.borrow().clone()
    }

    /// Serves `catalog` from now on.
    pub fn replace(&self, catalog: Catalog) -> anyhow::Result<()> {
        if **self.current().catalog() != catalog {
            tracing::info!("the catalog changed: {}", crate::sources::size(&catalog));
            self.current.send_replace(Index::build(Arc::new(catalog))?);
            // Nobody listens if there is no model.
            let _ = self.wake_embedder.send(());
        }
        Ok(())
    }

    /// Searches `index`, which is the current one or a part of it, on a thread that may block.
    pub async fn find(&self, index: Index, request: Request) -> anyhow::Result<Answer> {
        Ok(tokio::task::spawn_blocking(move || index.find(&request)).await??)
    }
}

fn keep_embedded(
    current: &watch::Sender<Index>,
    woken: &Receiver<()>,
    choice: &model::Choice,
) -> anyhow::Result<()> {
    let Some(model) = choice.load()? else { return Ok(()) };
    for () in std::iter::once(()).chain(woken) {
        let index = current.borrow().clone();
        let is_current = |now: &Index| Arc::ptr_eq(now.catalog(), index.catalog());
        if !index.is_hybrid()
            && let Some(vectors) =
                model::embed(index.catalog().tools(), &model, || is_current(&current.borrow()))?
        {
            current.send_modify(|now| {
                if is_current(now) {
                    *now = index.with_vectors(model.clone(), vectors);
                }
            });
            tracing::info!("ranking by meaning as well as by words");
        }
    }
    Ok(())
}
