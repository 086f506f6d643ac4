//! The answer to a dry run.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Action, Answer};
use crate::config::Decision;
use crate::secrets::Place;

/// What would be sent, and what policy says to it.
#[derive(Serialize, JsonSchema)]
pub struct Rehearsal {
    /// The tool's id.
    id: String,
    /// As they would be sent, after any repairs.
    #[schemars(with = "JsonObject")]
    arguments: Value,
    decision: Decision,
    /// Why policy decides so.
    reason: String,
}

pub(super) fn answer(action: Action, decision: Decision, reason: String, notes: &[String]) -> Answer {
    let (id, mut arguments) = (action.tool.id().to_owned(), Value::from(action.arguments));
    Place::Prose.redact_json(&mut arguments);
    let lines = [
        "Dry run: nothing was sent.".into(),
        format!("Call: {}", json!({"id": id, "arguments": arguments})),
        format!("Policy: {decision}, because {reason}."),
    ];
    let text = ContentBlock::text(Place::Prose.redact(&[&lines, notes].concat().join("\n")));
    let rehearsal = Some(Rehearsal { id, arguments, decision, reason });
    Answer { result: CallToolResult::success(vec![text]), rehearsal }
}
