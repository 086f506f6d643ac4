//! What a person has chosen to allow always: for one caller, one definition of a tool, and one concern.
//!
//! Allowing a tool's `SQL DELETE` therefore does not allow its `SQL DROP`. These records are read only for a
//! call that would otherwise wait for a person.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolcrib_catalog::Tool;

use super::action::Action;
use crate::registry::Concern;
use crate::store::{Store, record_name};

const PREFIX: &str = "always/";
/// Every record of the store has to expire.
const LIFE: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// A standing approval.
#[derive(Clone, Serialize, Deserialize)]
pub struct AlwaysAllowed {
    /// The [`Store::owner`] of the server that was called.
    pub owner: String,
    /// Whose calls it is for.
    pub caller: String,
    /// The tool's id.
    pub id: String,
    /// What the person was warned of.
    pub concern: Concern,
    /// Of the tool's definition, as its server gives it.
    fingerprint: String,
}

impl AlwaysAllowed {
    /// Those that would let this action run unasked.
    pub(super) fn needed_by(store: &Store, action: &Action, concerns: &[Concern]) -> Vec<Self> {
        let fingerprint = action.tool.original().fingerprint();
        let needed = |concern: &Concern| Self {
            owner: store.owner().to_owned(),
            caller: action.caller().name.clone(),
            id: action.tool.id().to_owned(),
            concern: concern.clone(),
            fingerprint: fingerprint.clone(),
        };
        concerns.iter().map(needed).collect()
    }

    /// Whether each of `needed` was given. One that was given for another definition is removed.
    pub(super) async fn are_given(store: &Store, needed: &[Self]) -> anyhow::Result<bool> {
        for wanted in needed {
            let Some(given) = store.get::<Self>(&wanted.key()).await? else { return Ok(false) };
            if given.fingerprint != wanted.fingerprint {
                given.revoke(store).await?;
                return Ok(false);
            }
        }
        Ok(!needed.is_empty())
    }

    pub(super) async fn give(store: &Store, allowed: &[Self]) -> anyhow::Result<()> {
        store.put_all(allowed.iter().map(|allowed| (allowed.key(), allowed)), LIFE).await
    }

    /// All that are in the store, oldest first.
    pub fn list(store: &Store) -> anyhow::Result<Vec<Self>> {
        let records = store.backend().scan(PREFIX)?;
        Ok(records.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }

    /// Whether it was given for this definition of its tool.
    pub fn is_for(&self, tool: &Tool) -> bool {
        self.fingerprint == tool.original().fingerprint()
    }

    /// Makes the tool need approval again.
    pub async fn revoke(&self, store: &Store) -> anyhow::Result<()> {
        store.swap(&self.key(), Some(self), None, LIFE).await.map(drop)
    }

    fn key(&self) -> String {
        format!("{PREFIX}{}", record_name(&self.owner, &self.caller, json!([self.id, self.concern])))
    }
}

/// The choice as a person is offered it. `None` if there is nothing that they could allow always.
pub fn offer(needed: &[AlwaysAllowed]) -> Option<String> {
    let concerns: Vec<_> = needed.iter().map(|needed| &needed.concern).collect();
    let calls = match concerns[..] {
        [] => return None,
        [Concern::Tool] => "this tool".to_owned(),
        _ => {
            let calls: Vec<_> = concerns.iter().map(ToString::to_string).collect();
            format!("this tool's {}", calls.join(", and "))
        }
    };
    Some(format!("Always allow {calls}"))
}
