//! The index as one scope sees it, and what has been computed from that.

use std::any::Any;
use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, anyhow};
use futures::future::{BoxFuture, FutureExt, Shared};
use toolcrib_catalog::export::Names;
use toolcrib_catalog::{Catalog, Tool};
use toolcrib_index::{Example, Index};

use super::Scope;

/// An index with a caller's examples has its own copy of the vectors, so only so many are kept for a scope.
const MAX_TAUGHT: usize = 32;

/// All that exists for the callers of one scope, until the index is replaced.
pub struct View {
    pub index: Index,
    pub scope: Scope,
    unlisted: Unlisted,
    names: OnceLock<Names>,
    derived: Memo<&'static str, dyn Any + Send + Sync>,
    /// The last to be used comes first.
    taught: Mutex<VecDeque<Taught>>,
}

/// The view's index with what was learned from one caller.
struct Taught {
    caller: String,
    examples: Arc<[Example]>,
    index: Pending<Index>,
}

/// The view of each scope that has asked since the index was last replaced.
#[derive(Default)]
pub struct Views(Mutex<(Option<Generation>, Unlisted)>);

/// The live servers that had given no list when the index was built.
type Unlisted = Arc<HashSet<String>>;

type Generation = (Index, Arc<Memo<Scope, View>>);

impl Views {
    /// Call it once the index has the tools of every other server.
    pub fn set_unlisted(&self, servers: HashSet<String>) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *state.1 != servers {
            *state = (None, Arc::new(servers));
        }
    }

    /// `scope`'s view of the index that `current` gives.
    pub async fn get(&self, current: impl FnOnce() -> Index, scope: &Scope) -> anyhow::Result<Arc<View>> {
        let ((whole, views), unlisted) = {
            // The index is read under the lock, so that an older one never replaces a newer.
            let (latest, unlisted) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let now = current();
            latest.take_if(|(index, _)| !index.is_same(&now));
            (latest.get_or_insert_with(|| (now, Arc::default())).clone(), unlisted.clone())
        };
        let (key, scope) = (scope.clone(), scope.clone());
        let view = move || {
            let index = if scope.is_everything() { whole } else { whole.subset(scope.filter())? };
            let (names, derived, taught) = Default::default();
            Ok(Arc::new(View { index, scope, unlisted, names, derived, taught }))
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

    /// Whether the caller may know that this server exists: it has tools there, or may turn out to have.
    pub fn shows(&self, server: &str) -> bool {
        let catalog = self.catalog();
        let is_its =
            |tools: &[usize]| tools.first().is_some_and(|&at| catalog.tools()[at].server() == server);
        self.scope.is_everything()
            || catalog.server(server).is_ok_and(is_its)
            || (self.scope.names(server) && self.unlisted.contains(server))
    }

    /// The index that `teach` makes of this view's and a caller's examples. It runs again when those change.
    pub async fn taught(
        &self,
        caller: &str,
        examples: Arc<[Example]>,
        teach: impl FnOnce(&Index, &[Example]) -> anyhow::Result<Index> + Send + 'static,
    ) -> anyhow::Result<Index> {
        let pending = {
            let mut all = self.taught.lock().unwrap_or_else(PoisonError::into_inner);
            let last = all.iter().position(|taught| taught.caller == caller).and_then(|at| all.remove(at));
            let taught = last.filter(|last| last.examples == examples).unwrap_or_else(|| {
                let (plain, new) = (self.index.clone(), examples.clone());
                let index = start(move || teach(&plain, &new).map(Arc::new));
                Taught { caller: caller.to_owned(), examples, index }
            });
            let pending = taught.index.clone();
            all.push_front(taught);
            all.truncate(MAX_TAUGHT);
            pending
        };
        pending.await.map(Arc::unwrap_or_clone).map_err(|cause| anyhow!(cause))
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
        let pending = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert_with(|| start(make))
            .clone();
        pending.await.map_err(|cause| anyhow!(cause))
    }
}

fn start<V: ?Sized + Send + Sync + 'static>(
    make: impl FnOnce() -> anyhow::Result<Arc<V>> + Send + 'static,
) -> Pending<V> {
    let made = tokio::task::spawn_blocking(make);
    async { made.await? }.map(|made| made.map_err(|error| format!("{error:#}"))).boxed().shared()
}
