//! A call of `run_script`: its arguments, its turn among the caller's scripts, and its journal.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::child::{ScriptCommand, ScriptProcess};
use super::clock::ScriptClock;
use super::failure::Failure;
use super::inner_call::{InnerCalls, ScriptHost};
use super::journal::{Journal, JournalKey};
use super::messages::{Returned, Start};
use super::run::ScriptRun;
use super::{limits, report};
use crate::access::Caller;
use crate::call::arguments::unquoted;
use crate::call::{Call, CallOutput, Refusal};
use crate::context::Context;
use crate::protocol::ToolResult;
use crate::search::Searcher;
use crate::store::Store;

/// Runs scripts for every caller.
pub(crate) struct ScriptRunner {
    command: ScriptCommand,
    searcher: Arc<Searcher>,
    store: Store,
    places: Mutex<HashMap<String, Arc<Semaphore>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    code: String,
}

impl ScriptRunner {
    pub fn new(command: ScriptCommand, searcher: Arc<Searcher>, store: Store) -> Self {
        Self { command, searcher, store, places: Mutex::default() }
    }

    /// Dropping the future kills the script and cancels its calls.
    pub async fn run(
        &self,
        host: Arc<dyn ScriptHost>,
        context: &Context,
        call: Call,
    ) -> Result<CallOutput, Refusal> {
        let Call { arguments, read_only, dry_run, idempotency_key, .. } = call;
        let Arguments { code } = serde_json::from_value(unquoted(arguments)).map_err(|_| {
            Refusal::Invalid(
                r#"Nothing was run: run_script takes only `code`, as in {"code": "return 1 + 2"}."#.into(),
            )
        })?;
        let time = self.searcher.registry().loaded.config.scripts.timeout.0;
        let _place = self.place(&context.caller, time).await?;
        let key = JournalKey::new(&self.store, &context.caller, &code, idempotency_key.as_deref());
        let new = Journal::new(idempotency_key.as_deref());
        let stored = if dry_run { None } else { self.stored_journal(&key, &new, &context.caller).await? };
        let is_stored = stored.is_some();
        let journal = stored.unwrap_or(new);
        let is_replay = !journal.entries.is_empty();
        let start = Start { code, now: journal.started, seed: journal.seed, dry_run };
        let process = ScriptProcess::start(&self.command).map_err(|error| {
            Refusal::Unavailable(format!(
                "Nothing was run: the script engine did not start: {error}. Tell the user."
            ))
        })?;

        let (clock, client) = ScriptClock::new(&context.client);
        let (searcher, store) = (self.searcher.clone(), self.store.clone());
        let inner_context = Context { client, ..context.clone() };
        let calls = Arc::new(InnerCalls {
            host,
            searcher,
            store,
            context: inner_context,
            read_only,
            call_key: is_stored.then(|| journal.call_key.clone()),
            repeats_reads: idempotency_key.is_none(),
        });
        let mut run = ScriptRun::new(calls.clone(), journal, is_stored.then(|| key.clone()));
        let ending = tokio::select! {
            ending = run_to_end(&mut run, process, &start) => ending,
            () = clock.run_out(time) => Err(Failure::TimedOut(time)),
            () = context.caller.revoked.cancelled() => Err(Failure::Revoked),
        };
        run.cancel_calls();
        // The report names them outside the untrusted markers, so they have to be real ids.
        for (number, name) in std::mem::take(&mut run.unfinished) {
            run.unfinished.extend(calls.tool(&name).await.map(|tool| (number, tool.id().to_owned())));
        }

        if dry_run && ending.is_ok() {
            return Ok(ToolResult::text("Dry run: the script compiles. Nothing was run.").into());
        }
        if matches!(ending, Err(Failure::Unapproved)) && key.save(&run.journal).await.is_ok() {
            return Err(report::paused(&run));
        }
        let mut output = tokio::task::block_in_place(|| report::output(&run, &ending, &start.code));
        if is_replay {
            output
                .notes
                .push("The script went on from its earlier run, whose calls did not run again.".into());
        }
        if is_stored
            && !matches!(ending, Err(Failure::RunsElsewhere | Failure::NotSaved))
            && let Err(error) = key.clear(&run.journal).await
        {
            tracing::warn!("a repeat of this script will go on from its last call: {error:#}");
        }
        Ok(output)
    }

    /// Waits for one of the caller's other scripts to end, if there are too many.
    async fn place(&self, caller: &Caller, patience: Duration) -> Result<OwnedSemaphorePermit, Refusal> {
        let places = {
            let mut all = self.places.lock().unwrap_or_else(PoisonError::into_inner);
            let new = || Arc::new(Semaphore::new(limits::PARALLEL_SCRIPTS));
            all.entry(caller.name.clone()).or_insert_with(new).clone()
        };
        let place = tokio::time::timeout(patience, places.acquire_owned()).await;
        place.ok().and_then(Result::ok).ok_or_else(|| {
            Refusal::Unavailable(format!(
                "Nothing was run: {} of your scripts are running, which is the limit. Try again when one has ended.",
                limits::PARALLEL_SCRIPTS
            ))
        })
    }

    async fn stored_journal(
        &self,
        key: &JournalKey,
        new: &Journal,
        caller: &Caller,
    ) -> Result<Option<Journal>, Refusal> {
        let Some(journal) = key.open(new).await.map_err(Refusal::store)? else { return Ok(None) };
        if !caller.scope.is_everything() {
            // The scope may have been narrowed since those calls ran.
            let view = self.searcher.settled_view(caller).await;
            let is_in_scope = |id: &str| view.as_ref().is_ok_and(|view| view.tool(id).is_some());
            if !journal.calls().filter_map(|call| call.tool.as_deref()).all(is_in_scope) {
                return Err(Refusal::Denied(
                    "Nothing was run: this script has used a tool that you no longer have. Write a script for the \
                     steps that are left."
                        .into(),
                ));
            }
        }
        Ok(Some(journal))
    }
}

async fn run_to_end(run: &mut ScriptRun, process: ScriptProcess, start: &Start) -> Result<Returned, Failure> {
    let ending = run.drive(process, start).await;
    run.settle().await;
    if matches!(ending, Err(Failure::Unapproved)) {
        run.save_progress().await?;
    }
    ending
}
