//! The answer to a dry run.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::always::AlwaysAllowed;
use super::{Action, CallOutput};
use crate::config::Decision;
use crate::gateway::CallDecision;
use crate::secrets::Place;
use crate::store::Store;

/// What would be sent, and what policy says to it.
#[derive(Serialize, JsonSchema)]
pub struct DryRun {
    /// The tool's id.
    id: String,
    /// As they would be sent, after any repairs.
    #[schemars(with = "JsonObject")]
    arguments: Value,
    decision: Decision,
    /// Why policy decides so.
    reason: String,
}

pub(super) async fn output(
    store: &Store,
    action: Action<'_>,
    decided: CallDecision,
    notes: &[String],
) -> CallOutput {
    let CallDecision { mut decision, mut reason, concerns, .. } = decided;
    let needed = AlwaysAllowed::needed_by(store, &action, &concerns);
    if decision == Decision::Confirm && AlwaysAllowed::are_given(store, &needed).await.unwrap_or(false) {
        (decision, reason) = (Decision::Allow, "a person chose to allow it always".to_owned());
    }
    let (id, mut arguments) = (action.tool.id().to_owned(), Value::from(action.arguments));
    Place::Prose.redact_json(&mut arguments);
    let lines = [
        "Dry run: nothing was sent.".into(),
        format!("Call: {}", json!({"id": id, "arguments": arguments})),
        format!("Policy: {decision}, because {reason}."),
    ];
    let text = ContentBlock::text(Place::Prose.redact(&[&lines, notes].concat().join("\n")));
    let dry_run = Some(DryRun { id, arguments, decision, reason });
    CallOutput { result: CallToolResult::success(vec![text]), dry_run }
}
