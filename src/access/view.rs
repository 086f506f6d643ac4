//! The index as one scope sees it, and what has been computed from that.

use std::any::Any;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, anyhow};
use futures::future::{BoxFuture, FutureExt, Shared};
use toolcrib_catalog::export::Names;
use toolcrib_catalog::{Catalog, Tool};
use toolcrib_index::Index;

use super::Scope;

/// All that exists for the callers of one scope, until the index is replaced.
pub struct View {
    pub index: Index,
    pub scope: Scope,
    names: OnceLock<Names>,
    derived: Memo<&'static str, dyn Any + Send + Sync>,
}

/// The view of each scope that has asked since the index was last replaced.
#[derive(Default)]
pub struct Views(Mutex<Option<Generation>>);

type Generation = (Index, Arc<Memo<Scope, View>>);

impl Views {
    /// `scope`'s view of the index that `current` gives.
    pub async fn get(&self, current: impl FnOnce() -> Index, scope: &Scope) -> anyhow::Result<Arc<View>> {
        let (whole, views) = {
            // The index is read under the lock, so that an older one never replaces a newer.
            let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let now = current();
            latest.take_if(|(index, _)| !index.is_same(&now));
            latest.get_or_insert_with(|| (now, Arc::default())).clone()
        };
        let (key, scope) = (scope.clone(), scope.clone());
        let view = move || {
            let index = if scope.is_everything() { whole } else { whole.subset(scope.filter())? };
            Ok(Arc::new(View { index, scope, names: OnceLock::new(), derived: Memo::default() }))
        };
        views.get(key, view).await
    }
}

impl View {
    pub fn catalog(&self) -> &Catalog {
        self.index.catalog()
    }

    /// What providers are told that the tools are called.
    pub fn names(&self) -> &Names {
        let make = || self.names.get_or_init(|| Names::new(self.catalog()));
        self.names.get().unwrap_or_else(|| tokio::task::block_in_place(make))
    }

    /// The tool with this id, unique name or exported name.
    pub fn tool(&self, id: &str) -> Option<&Tool> {
        self.catalog().get(id).or_else(|| self.catalog().get(self.names().id(id)?))
    }

    /// Whether the caller may know that this server exists.
    pub fn shows(&self, server: &str) -> bool {
        let catalog = self.catalog();
        let is_its =
            |tools: &[usize]| tools.first().is_some_and(|&at| catalog.tools()[at].server() == server);
        self.scope.names(server) || catalog.server(server).is_ok_and(is_its)
    }

    /// What `make` gives for this view. It runs once for each `name`, however many ask.
    pub async fn derive<T: Send + Sync + 'static>(
        self: &Arc<Self>,
        name: &'static str,
        make: impl FnOnce(&Self) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<Arc<T>> {
        let view = self.clone();
        let value = self.derived.get(name, move || Ok(Arc::new(make(&view)?))).await?;
        value.downcast().ok().with_context(|| format!("two things are derived as {name}"))
    }
}

/// Values that are each made once, off the async threads. The work goes on if whoever asked leaves, so
/// that asking and hanging up cannot pile it up.
struct Memo<K, V: ?Sized>(Mutex<HashMap<K, Pending<V>>>);

type Pending<V> = Shared<BoxFuture<'static, Result<Arc<V>, String>>>;

impl<K, V: ?Sized> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: ?Sized + Send + Sync + 'static> Memo<K, V> {
    async fn get(
        &self,
        key: K,
        make: impl FnOnce() -> anyhow::Result<Arc<V>> + Send + 'static,
    ) -> anyhow::Result<Arc<V>> {
        let start = || {
            let made = tokio::task::spawn_blocking(make);
            async { made.await? }.map(|made| made.map_err(|error| format!("{error:#}"))).boxed().shared()
        };
        let pending =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(start).clone();
        pending.await.map_err(|cause| anyhow!(cause))
    }
}
