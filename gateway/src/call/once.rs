//! Idempotency keys: of all the calls with one key, in any process, at most one is sent.
//!
//! The key is claimed in the store before the call is sent, and the claim is never taken over. Its holder
//! renews it while it waits, so a claim that has gone quiet means that nobody will learn the outcome.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::action::Action;
use super::redact::Redacted;
use super::refusal::Refusal;
use crate::store::{Claim, Store, now};

const LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const RENEWAL: Duration = Duration::from_secs(1);
const QUIET_SECONDS: u64 = 5;
const POLL: Duration = Duration::from_millis(40);
const MAX_KEY_CHARS: usize = 256;

/// A call's key, if it has one. Without one, it is the first unless a proxy says otherwise.
pub(super) struct Key<'a> {
    store: &'a Store,
    /// Where its record is, and the digest of the action.
    record: Option<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    digest: String,
    state: State,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Running { renewed: u64 },
    Done(Redacted),
    Unknown,
}

impl<'a> Key<'a> {
    pub(super) fn of(store: &'a Store, action: &Action) -> Result<Self, Refusal> {
        let Some(key) = &action.call.idempotency_key else {
            if action.caller().is_resending && action.tool.hints().read_only != Some(true) {
                return Err(Refusal::OutcomeUnknown(format!(
                    "{} gave no result: the replica that had the call stopped answering. It may have taken effect, \
                     so check before you call it again.",
                    action.tool.id()
                )));
            }
            return Ok(Self { store, record: None });
        };
        if key.chars().count() > MAX_KEY_CHARS {
            return Err(Refusal::Invalid(format!(
                "Nothing was run: idempotency_key may have at most {MAX_KEY_CHARS} characters."
            )));
        }
        let name = store.record_name(&action.caller().name, json!(key));
        Ok(Self { store, record: Some((format!("once/{name}"), action.digest(store))) })
    }

    /// The result of an earlier call with this key, waiting for it if it is still running.
    pub(super) async fn earlier(&self) -> Result<Option<Redacted>, Refusal> {
        let Some((name, digest)) = &self.record else { return Ok(None) };
        while let Some(record) = self.store.get::<Record>(name).await.map_err(Refusal::store)? {
            if record.digest != *digest {
                return Err(Refusal::Invalid(
                    "Nothing was run: this idempotency_key was used with another tool or other arguments. \
                     Repeat that call exactly to get its result, or use a new key for this one."
                        .into(),
                ));
            }
            match record.state {
                State::Running { renewed } if now() <= renewed + QUIET_SECONDS => {
                    tokio::time::sleep(POLL).await
                }
                State::Done(result) => return Ok(Some(result)),
                State::Running { .. } | State::Unknown => {
                    return Err(Refusal::OutcomeUnknown(
                        "The outcome of the first call with this idempotency_key is unknown: it may have taken effect, \
                         so it was not run again. Check, and use a new key only if it did not.".into(),
                    ));
                }
            }
        }
        Ok(None)
    }

    /// Claims the key, runs `send` and records the outcome. `None` if another call claimed it first.
    pub(super) async fn run_first(
        &self,
        send: impl Future<Output = Result<Redacted, Refusal>>,
    ) -> Result<Option<Redacted>, Refusal> {
        let Some((name, digest)) = &self.record else { return send.await.map(Some) };
        let record = |state| Record { digest: digest.clone(), state };
        let mut claim = record(State::Running { renewed: now() });
        match self.store.claim(name, &claim, LIFE).await.map_err(Refusal::store)? {
            Claim::Won => {}
            Claim::Taken => return Ok(None),
            Claim::Evicted => {
                return Err(Refusal::OutcomeUnknown(
                    "A call with this idempotency_key was made before, and the store has evicted its result for lack \
                     of memory. It may have taken effect, so it was not run again. Check, and use a new key only if \
                     it did not.".into(),
                ));
            }
        }
        let mut send = std::pin::pin!(send);
        let outcome = loop {
            if let Ok(outcome) = tokio::time::timeout(RENEWAL, &mut send).await {
                break outcome;
            }
            let renewed = record(State::Running { renewed: now() });
            if self.store.swap(name, Some(&claim), Some(&renewed), LIFE).await.unwrap_or(false) {
                claim = renewed;
            }
        };
        let settled = match &outcome {
            Ok(result) => Some(record(State::Done(result.clone()))),
            // It certainly did not run, so the key is free again.
            Err(Refusal::Unavailable(_) | Refusal::ForClient(_)) => None,
            Err(_) => Some(record(State::Unknown)),
        };
        if let Err(error) = self.store.swap(name, Some(&claim), settled.as_ref(), LIFE).await {
            tracing::warn!("a repeat of this call will be told that its outcome is unknown: {error:#}");
        }
        outcome.map(Some)
    }
}
