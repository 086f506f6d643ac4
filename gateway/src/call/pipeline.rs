//! The stages of a call, in their order.

use std::sync::Arc;

use tokio_util::task::TaskTracker;
use toolcrib_catalog::Tool;
use toolcrib_index::usage::Outcome;

use super::action::{Action, Call};
use super::arguments::unquoted;
use super::masks::{Masks, gives_mask};
use super::output::CallOutput;
use super::redact::Redacted;
use super::refusal::Refusal;
use super::restarts::Restarts;
use super::send::Route;
use super::{approve, dry_run, exported, hidden, once, permit, resolve, validate};
use crate::config::Decision;
use crate::context::Context;
use crate::protocol::ToolResult;
use crate::registry::{CallDecision, uri};
use crate::search::Searcher;
use crate::secrets::Place;
use crate::store::Store;

/// Runs calls for every caller.
pub(crate) struct Pipeline {
    searcher: Arc<Searcher>,
    store: Store,
    /// The calls that go on without their clients, for a drain to wait for.
    pub keyed_calls: TaskTracker,
    pub masks: Masks,
    checkers: validate::Checkers,
    restarts: Restarts,
}

impl Pipeline {
    pub fn new(searcher: Arc<Searcher>, store: Store) -> Self {
        let (keyed_calls, checkers, restarts) = Default::default();
        Self { masks: Masks::new(store.clone()), searcher, store, keyed_calls, checkers, restarts }
    }

    /// Runs a call, at most once. Dropping the future cancels it, unless it has a key and came over HTTP: a client
    /// that lost its connection is expected back for the result. Such a call keeps its request's place.
    pub async fn run(self: &Arc<Self>, call: Call, context: &Context) -> Result<CallOutput, Refusal> {
        let Some(place) = context.caller.place.upgrade().filter(|_| call.idempotency_key.is_some()) else {
            return Box::pin(self.recorded(call, context)).await;
        };
        let (pipeline, context) = (self.clone(), context.clone());
        let task = self.keyed_calls.spawn(async move {
            let _place = place;
            Box::pin(pipeline.recorded(call, &context)).await
        });
        let broke =
            |_| Refusal::OutcomeUnknown("toolcrib failed during the call. It may have taken effect.".into());
        task.await.map_err(broke)?
    }

    async fn recorded(&self, call: Call, context: &Context) -> Result<CallOutput, Refusal> {
        let (call, caller) = (Call { arguments: unquoted(call.arguments), ..call }, &context.caller);
        let output = self.stages(&call, context).await;
        if output.as_ref().is_err_and(|refusal| gives_mask(&call.arguments, &refusal.to_string())) {
            self.masks.note_given(caller).await;
        }
        let outcome = match &output {
            Ok(output) if output.result.is_error() => Some(Outcome::ToolError),
            Ok(_) => Some(Outcome::Ok),
            Err(refusal) => refusal.outcome(),
        };
        if let Some(outcome) = outcome.filter(|_| !call.dry_run) {
            let view = self.searcher.view(caller).await.ok();
            let id = view.as_ref().and_then(|view| view.tool(&call.id)).map_or(&*call.id, Tool::id);
            self.searcher.record_call(caller, id, outcome);
        }
        output
    }

    async fn stages(&self, call: &Call, context: &Context) -> Result<CallOutput, Refusal> {
        let (tool, route) = resolve::resolve(&self.searcher, call, context).await?;
        let registry = self.searcher.registry();
        // The index lags an edit of the config by a moment; the policy does not.
        if let (Decision::Deny, reason) = registry.policy.decide(&tool) {
            return Err(Refusal::denied(tool.id(), &reason));
        }
        self.masks.check(&context.caller, tool.id(), &call.arguments).await?;
        let checker = self.checkers.of(&tool);
        let given = hidden::remove(&tool, exported::arguments(&tool, call)?)?;
        let (arguments, mut notes) = validate::arguments(&checker, &tool, given)?;
        let arguments = hidden::add(&tool, arguments);
        let action = Action { call, context, tool, arguments };
        let decided = permit::decide(&registry.policy, &action)?;
        let Some(route) = route else {
            if gives_mask(&call.arguments, &call.arguments.to_string()) {
                self.masks.note_given(&context.caller).await;
            }
            let dry_run = dry_run::check(&self.store, action, decided).await;
            let result = ToolResult::text(dry_run.text(&notes));
            return Ok(CallOutput { dry_run: Some(dry_run), ..result.into() });
        };

        let mut redacted = self.approve_and_send(&action, &decided, &route, &checker, &mut notes).await?;
        if redacted.has_mask()
            || notes.iter().chain(&redacted.notes).any(|note| gives_mask(&call.arguments, note))
        {
            self.masks.note_given(&context.caller).await;
        }
        if route.upstream.state().declares("resources") {
            redacted
                .result
                .content
                .iter_mut()
                .for_each(|block| uri::qualify_block(&route.upstream, &context.caller.name, block));
        }
        let notes =
            notes.iter().chain(&redacted.notes).map(|note| Place::Prose.redact(note).into_owned()).collect();
        let is_untrusted = route.upstream.target().is_untrusted();
        Ok(CallOutput { notes, tool: Some(action.tool), is_untrusted, ..redacted.result.into() })
    }

    /// The result of this call or, if it has a key, of the first with that key.
    async fn approve_and_send(
        &self,
        action: &Action<'_>,
        decided: &CallDecision,
        route: &Route,
        checker: &super::arguments::Checker,
        notes: &mut Vec<String>,
    ) -> Result<Redacted, Refusal> {
        let key = once::Key::of(&self.store, action)?;
        let redact = |result, notes| Redacted::new(result, notes, &route.upstream.target().settings());
        loop {
            if let Some(first) = key.earlier().await? {
                notes.push(
                    "This is the result of the first call with this idempotency_key; nothing ran again."
                        .into(),
                );
                // There may be more secrets by now.
                return Ok(redact(first.result, first.notes));
            }
            route.check(action)?;
            if decided.decision == Decision::Confirm {
                approve::obtain(&self.store, action, decided).await?;
                // A person may take minutes, in which the tool may be denied.
                permit::decide(&self.searcher.registry().policy, action)?;
            }
            let send = async {
                let (result, restart) = route.send(action, &self.restarts).await?;
                let mismatch = validate::result(checker, &result);
                Ok(redact(result, restart.into_iter().chain(mismatch).collect()))
            };
            if let Some(result) = key.run_first(send).await? {
                return Ok(result);
            }
        }
    }
}
