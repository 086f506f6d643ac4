//! The call pipeline: what happens between a model's `call_tool` and the result that it reads.
//!
//! ```text
//! resolve -> policy -> normalise -> validate -> approve -> once -> upstream -> check -> redact -> page
//! ```
//!
//! [`Pipeline::run`] is that line, and each stage is a file here. Normalising and validating need no
//! server, and live in `toolcrib_audit::arguments`.

pub mod always;
pub mod approve;
mod dry_run;
mod error;
mod exported;
mod masks;
mod once;
mod page;
mod redact;
mod resolve;
mod send;
mod untrusted;
mod validate;

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;
use toolcrib_audit::arguments::unquoted;
use toolcrib_catalog::Tool;
use toolcrib_catalog::export::Dialect;
use toolcrib_catalog::signature::{Signature, one_liner};

pub use dry_run::DryRun;
pub use error::Refusal;
pub use resolve::look_up;

use self::redact::Redacted;
use crate::access::Caller;
use crate::config::Decision;
use crate::gateway::connection::Progress;
use crate::secrets::{MASK, Place};
use crate::service::Service;
use crate::store::Store;
use crate::usage::Recorder;

const SIGNATURE_TOKENS: usize = 500;

/// Runs calls for every caller and face.
pub struct Pipeline {
    pub service: Arc<Service>,
    pub usage: Recorder,
    pub store: Store,
    /// The calls that go on without their clients, for a drain to wait for.
    pub keyed_calls: TaskTracker,
    pub masks: masks::Masks,
    checkers: validate::Checkers,
}

/// A request to run a tool.
#[derive(Default)]
pub struct Call {
    pub caller: Caller,
    /// The tool's id, its exported name, or a name that only it has.
    pub id: String,
    /// An object, the same as JSON text, or nothing.
    pub arguments: Value,
    /// The dialects in which the model may have read the tool, and so its parameters' names.
    pub dialects: Vec<Dialect>,
    /// Whether the caller may run only read-only tools.
    pub read_only: bool,
    pub dry_run: bool,
    pub idempotency_key: Option<String>,
    /// How a person can be asked. It comes from the transport, never from an argument.
    pub person: approve::Person,
    /// The request's `_meta`, for tracing.
    pub meta: JsonObject,
    pub progress: Option<mpsc::Sender<Progress>>,
}

/// What a call gave.
pub struct CallOutput {
    pub result: CallToolResult,
    /// For a dry run, what the result says, as data.
    pub dry_run: Option<DryRun>,
}

/// A call whose tool is known and whose arguments are valid.
struct Action<'a> {
    call: &'a Call,
    tool: Tool,
    arguments: JsonObject,
}

impl Pipeline {
    /// `learns` is whether search learns from use when the config does not say.
    pub fn new(service: Arc<Service>, store: Store, learns: bool) -> Self {
        let usage = Recorder::new(service.clone(), store.clone(), learns);
        Self {
            checkers: validate::Checkers::default(),
            keyed_calls: TaskTracker::new(),
            masks: masks::Masks::new(store.clone()),
            service,
            usage,
            store,
        }
    }

    /// Without tokens, everyone who can reach this process runs as the user of its config.
    pub fn user(&self) -> Caller {
        Caller { name: self.store.owner().to_owned(), is_user: true, ..Caller::default() }
    }

    /// Runs a call, at most once. Dropping the future cancels it, unless it has a key and came over HTTP: a client
    /// that lost its connection is expected back for the result. Such a call keeps its request's place.
    pub async fn run(self: &Arc<Self>, call: Call) -> Result<CallOutput, Refusal> {
        let Some(place) = call.caller.place.upgrade().filter(|_| call.idempotency_key.is_some()) else {
            return Box::pin(self.recorded(call)).await;
        };
        let pipeline = self.clone();
        let task = self.keyed_calls.spawn(async move {
            let _place = place;
            Box::pin(pipeline.recorded(call)).await
        });
        let broke =
            |_| Refusal::OutcomeUnknown("toolcrib failed during the call. It may have taken effect.".into());
        task.await.map_err(broke)?
    }

    async fn recorded(&self, call: Call) -> Result<CallOutput, Refusal> {
        let call = Call { arguments: unquoted(call.arguments), ..call };
        let is_use = !call.dry_run && call.id != page::NEXT_PAGE;
        let result = self.stages(&call).await;
        if result.as_ref().is_err_and(|refusal| gives_mask(&call, &refusal.to_string())) {
            self.masks.note_given(&call.caller).await;
        }
        if let Some(outcome) = error::outcome(&result).filter(|_| is_use) {
            let view = self.service.view(&call.caller.scope).await.ok();
            let id = view.as_ref().and_then(|view| view.tool(&call.id)).map_or(&*call.id, Tool::id);
            self.usage.called(&call.caller.name, id, outcome);
        }
        result
    }

    async fn stages(&self, call: &Call) -> Result<CallOutput, Refusal> {
        if call.id == page::NEXT_PAGE && !call.dry_run {
            let result = page::next(&self.store, &*resolve::view(&self.service, call).await?, call).await?;
            return Ok(CallOutput { result, dry_run: None });
        }
        let (tool, route) = resolve::resolve(&self.service, call).await?;
        let gateway = self.service.gateway();
        // The index lags an edit of the config by a moment; the policy does not.
        if let (Decision::Deny, reason) = gateway.policy.decide(&tool) {
            return Err(resolve::denied(tool.id(), &reason));
        }
        self.masks.check(&call.caller, tool.id(), &call.arguments).await?;
        let checker = self.checkers.of(&tool);
        let (arguments, mut notes) = validate::arguments(&checker, &tool, exported::arguments(&tool, call)?)?;
        let action = Action { call, tool, arguments };
        let decided = gateway.policy.decide_call(&action.tool, &action.arguments);
        resolve::permit(&action, &decided)?;
        let Some(route) = route else {
            if gives_mask(call, &call.arguments.to_string()) {
                self.masks.note_given(&call.caller).await;
            }
            return Ok(dry_run::output(&self.store, action, decided, &notes).await);
        };

        let key = once::Key::of(&self.store, &action)?;
        let redact = |result, notes| Redacted::new(result, notes, &route.upstream.settings());
        let redacted = loop {
            if let Some(first) = key.earlier().await? {
                notes.push(
                    "This is the result of the first call with this idempotency_key; nothing ran again."
                        .into(),
                );
                // There may be more secrets by now.
                break redact(first.result, first.notes);
            }
            route.check(&action.tool)?;
            if decided.decision == Decision::Confirm {
                approve::obtain(&self.store, &action, &decided).await?;
                // A person may take minutes, in which the tool may be denied.
                let now = self.service.gateway().policy.decide_call(&action.tool, &action.arguments);
                resolve::permit(&action, &now)?;
            }
            let send = async {
                let result = route.send(&action).await?;
                let checked = (result.is_error != Some(true)).then_some(result.structured_content.as_ref());
                let mismatch = checked.and_then(|content| checker.check_result(content));
                Ok(redact(result, Vec::from_iter(mismatch)))
            };
            if let Some(result) = key.run_first(send).await? {
                break result;
            }
        };
        // This is the whole result, so it covers the later pages too. A server's error may arrive masked.
        let error = (redacted.result.is_error == Some(true)).then(|| json!(redacted.result).to_string());
        let mut remarks = notes.iter().chain(&redacted.notes).chain(&error);
        if redacted.has_mask() || remarks.any(|remark| gives_mask(call, remark)) {
            self.masks.note_given(&call.caller).await;
        }
        notes.extend(redacted.notes);
        let budget = gateway.loaded.config.results.max_tokens(&action.tool);
        let mut result = page::first(&self.store, &action, redacted.result, budget, route.untrusted).await;
        result.content.extend(notes.iter().map(|text| note(&Place::Prose.redact(text))));
        Ok(CallOutput { result, dry_run: None })
    }
}

impl Call {
    /// Names a record of this caller's, whatever the key order of `what`. Configs on one machine share a store,
    /// and each may have a token of the same name.
    fn owned(&self, store: &Store, what: Value) -> String {
        record_name(store.owner(), &self.caller.name, what)
    }
}

impl Action<'_> {
    /// Equal for the same config, caller, tool and arguments.
    fn digest(&self, store: &Store) -> String {
        self.call.owned(store, json!([self.tool.id(), self.arguments]))
    }
}

fn record_name(owner: &str, caller: &str, what: Value) -> String {
    let mut name = json!([owner, caller, what]);
    name.sort_all_objects();
    blake3::hash(name.to_string().as_bytes()).to_hex().to_string()
}

/// Whether an error or a note about a call will show a mask, other than by quoting the call.
fn gives_mask(call: &Call, text: &str) -> bool {
    let shown = Place::Prose.redact(text);
    shown.contains(MASK) && (shown != text || !masks::holds_mask(&call.arguments))
}

/// toolcrib's own words in a result. A block of their own keeps the tool's text intact.
fn note(text: &str) -> ContentBlock {
    ContentBlock::text(format!("[toolcrib] {text}"))
}

/// A tool as an error shows it.
fn signature(tool: &Tool) -> String {
    Signature::new(tool).within(SIGNATURE_TOKENS).map_or_else(|| one_liner(tool), |(text, _)| text)
}

/// Cannot be guessed.
fn random_token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
