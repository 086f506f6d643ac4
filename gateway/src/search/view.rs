//! The index as one caller sees it, and what has been computed from that.

use std::any::Any;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, anyhow};
use toolcrib_catalog::export::Names;
use toolcrib_catalog::{Catalog, Tool};
use toolcrib_index::{Example, Index};

use crate::access::Scope;
use crate::memo::{self, Memo, Pending};

/// An index with a caller's examples has its own copy of the vectors, so only so many are kept for a scope.
const MAX_TAUGHT: usize = 32;

/// All that exists for the callers of one scope, until the index is replaced.
pub struct View {
    /// Of only the tools that they may know of.
    pub index: Index,
    /// Whose view it is.
    pub scope: Scope,
    unindexed: Arc<Unindexed>,
    names: OnceLock<Names>,
    derived: Memo<&'static str, dyn Any + Send + Sync>,
    /// The last to be used comes first.
    taught: Mutex<VecDeque<TaughtIndex>>,
}

/// What was known beside the catalog when an index was built.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Unindexed {
    /// The live servers that had given no list.
    pub unlisted: HashSet<String>,
    /// Why each tool that exists is not on offer, by id.
    pub withheld: HashMap<String, String>,
    pub app_tools: Vec<Tool>,
    /// The tools that only some callers' own connections have, by id, with those callers.
    pub private: HashMap<String, Vec<String>>,
}

/// The view's index with what was learned from one caller.
struct TaughtIndex {
    caller: String,
    examples: Arc<[Example]>,
    index: Pending<Index>,
}

impl View {
    pub(super) fn new(index: Index, scope: Scope, unindexed: Arc<Unindexed>) -> Self {
        let (names, derived, taught) = Default::default();
        Self { index, scope, unindexed, names, derived, taught }
    }

    /// Its tools.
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

    /// The tools that only a server's MCP App may call.
    pub fn app_tools(&self) -> impl Iterator<Item = &Tool> {
        let is_in_scope = self.scope.filter();
        self.unindexed.app_tools.iter().filter(move |tool| is_in_scope(tool))
    }

    /// Why the tool with this id is not on offer, if it exists. Such a tool is in no limited scope.
    pub(crate) fn withheld(&self, id: &str) -> Option<&str> {
        self.unindexed.withheld.get(id).filter(|_| self.scope.is_everything()).map(String::as_str)
    }

    /// Whether this server's tools had not arrived when the index was built.
    pub(super) fn lacks(&self, server: &str) -> bool {
        self.unindexed.unlisted.contains(server)
    }

    /// Whether the caller may know that this server exists: it has tools there, or may turn out to have.
    pub fn shows(&self, server: &str) -> bool {
        let catalog = self.catalog();
        let is_its =
            |tools: &[usize]| tools.first().is_some_and(|&at| catalog.tools()[at].server() == server);
        self.scope.is_everything()
            || catalog.server(server).is_ok_and(is_its)
            || (self.scope.names(server) && self.lacks(server))
    }

    /// The index that `teach` makes of this view's and a caller's examples. It runs again when those change.
    pub(super) async fn taught(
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
                let index = memo::start(move || teach(&plain, &new).map(Arc::new));
                TaughtIndex { caller: caller.to_owned(), examples, index }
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
