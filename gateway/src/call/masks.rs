//! Keeps a caller from writing a mask over the secret that it stands for.
//!
//! A model that reads a file, edits it and saves it would do just that. The secret is never put back in, since
//! the model could then send it anywhere. Until a caller has been given a mask, the word is ordinary text.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::refusal::Refusal;
use crate::access::Caller;
use crate::secrets::{MASK, Place};
use crate::store::Store;

/// After the last mask. It has to outlast a conversation that is put aside and resumed.
const LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const RENEWAL: Duration = Duration::from_secs(60 * 60);

/// The callers that have been given a mask.
pub struct Masks {
    store: Store,
    /// Those that this process gave one, and when the store last took note of that, if it could.
    given: Mutex<HashMap<String, Option<Instant>>>,
}

impl Masks {
    pub(super) fn new(store: Store) -> Self {
        Self { store, given: Mutex::default() }
    }

    /// Call this before handing `caller` anything in which a secret was masked.
    pub async fn note_given(&self, caller: &Caller) {
        let stored = *self.given().entry(caller.name.clone()).or_default();
        if stored.is_some_and(|at| at.elapsed() < RENEWAL) {
            return;
        }
        match self.store.put_all(std::iter::once((self.key(caller), true)), LIFE).await {
            Ok(()) => drop(self.given().insert(caller.name.clone(), Some(Instant::now()))),
            Err(error) => tracing::warn!("only this process will refuse a call that holds {MASK}: {error:#}"),
        }
    }

    /// Refuses arguments that hold a mask, if the caller has been given one. Others cost no look in the store.
    pub async fn check(&self, caller: &Caller, id: &str, arguments: &Value) -> Result<(), Refusal> {
        if !holds_mask(arguments) {
            return Ok(());
        }
        let is_known = self.given().contains_key(&caller.name);
        if !is_known && self.store.get::<bool>(&self.key(caller)).await.map_err(Refusal::store)?.is_none() {
            return Ok(());
        }
        Err(Refusal::Invalid(format!(
            "{id} was not run: its arguments hold {MASK}, which stood for a secret in what you were shown and would \
             replace the real value. Change only the parts that have no {MASK}, with a tool that edits in place or \
             appends, or ask the user to make this change. Do not drop or guess the secret."
        )))
    }

    fn given(&self) -> MutexGuard<'_, HashMap<String, Option<Instant>>> {
        self.given.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn key(&self, caller: &Caller) -> String {
        format!("mask/{}", self.store.record_name(&caller.name, json!(null)))
    }
}

/// Whether toolcrib's own text about a call with these arguments will show a mask, other than by quoting them.
pub(super) fn gives_mask(arguments: &Value, text: &str) -> bool {
    let shown = Place::Prose.redact(text);
    shown.contains(MASK) && (shown != text || !holds_mask(arguments))
}

/// Whether a key or a string of `value` has the mask, as it is or as a URL spells it.
fn holds_mask(value: &Value) -> bool {
    let is_in = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().contains(MASK);
    match value {
        Value::String(text) => is_in(text),
        Value::Array(items) => items.iter().any(holds_mask),
        Value::Object(fields) => fields.iter().any(|(key, field)| is_in(key) || holds_mask(field)),
        _ => false,
    }
}
