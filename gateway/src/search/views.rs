//! The view of each scope that has asked since the index was last replaced.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use toolcrib_index::Index;

use super::view::{Unindexed, View};
use crate::access::{Caller, Scope};
use crate::memo::Memo;

#[derive(Default)]
pub(super) struct Views(Mutex<(Option<Generation>, Arc<Unindexed>)>);

/// An index, and its views by scope and by the ids of other callers' private tools.
type Generation = (Index, Arc<Memo<(Scope, BTreeSet<String>), View>>);

impl Views {
    pub fn unindexed(&self) -> Arc<Unindexed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).1.clone()
    }

    pub fn set_unindexed(&self, unindexed: Unindexed) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *state.1 != unindexed {
            *state = (None, Arc::new(unindexed));
        }
    }

    /// The caller's view of the index that `current` gives.
    pub async fn get(&self, current: impl FnOnce() -> Index, caller: &Caller) -> anyhow::Result<Arc<View>> {
        let ((whole, views), unindexed) = {
            // The index is read under the lock, so that an older one never replaces a newer.
            let (latest, unindexed) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let now = current();
            latest.take_if(|(index, _)| !index.is_same(&now));
            (latest.get_or_insert_with(|| (now, Arc::default())).clone(), unindexed.clone())
        };
        let of_others = unindexed.private.iter().filter(|(_, owners)| !owners.contains(&caller.name));
        let (scope, hidden) =
            (caller.scope.clone(), BTreeSet::from_iter(of_others.map(|(id, _)| id.clone())));
        let key = (scope.clone(), hidden.clone());
        let view = move || {
            let index = if scope.is_everything() && hidden.is_empty() {
                whole
            } else {
                let is_in_scope = scope.filter();
                whole.subset(|tool| is_in_scope(tool) && !hidden.contains(tool.id()))?
            };
            Ok(Arc::new(View::new(index, scope, unindexed)))
        };
        views.get(key, view).await
    }
}
