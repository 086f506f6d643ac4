//! Values that are each made once, off the async threads.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::anyhow;
use futures::future::{BoxFuture, FutureExt, Shared};

/// The work goes on if whoever asked leaves, so that asking and hanging up cannot pile it up.
pub(crate) struct Memo<K, V: ?Sized>(Mutex<HashMap<K, Pending<V>>>);

pub(crate) type Pending<V> = Shared<BoxFuture<'static, Result<Arc<V>, String>>>;

impl<K, V: ?Sized> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: ?Sized + Send + Sync + 'static> Memo<K, V> {
    pub async fn get(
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

pub(crate) fn start<V: ?Sized + Send + Sync + 'static>(
    make: impl FnOnce() -> anyhow::Result<Arc<V>> + Send + 'static,
) -> Pending<V> {
    let made = tokio::task::spawn_blocking(make);
    async { made.await? }.map(|made| made.map_err(|error| format!("{error:#}"))).boxed().shared()
}
