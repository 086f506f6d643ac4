//! The answer to a dry run.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::action::Action;
use super::always::AlwaysAllowed;
use crate::config::Decision;
use crate::registry::CallDecision;
use crate::secrets::Place;
use crate::store::Store;

/// What would be sent, and what policy says to it.
#[derive(Serialize, JsonSchema)]
pub struct DryRun {
    /// The tool's id.
    id: String,
    /// As they would be sent, after any repairs, less the parameters that overrides hide.
    #[schemars(with = "Map<String, Value>")]
    arguments: Value,
    decision: Decision,
    /// Why policy decides so.
    reason: String,
}

pub(super) async fn check(store: &Store, action: Action<'_>, decided: CallDecision) -> DryRun {
    let CallDecision { mut decision, mut reason, concerns, .. } = decided;
    let needed = AlwaysAllowed::needed_by(store, &action, &concerns);
    if decision == Decision::Confirm && AlwaysAllowed::are_given(store, &needed).await.unwrap_or(false) {
        (decision, reason) = (Decision::Allow, "a person chose to allow it always".to_owned());
    }
    let shown = action.arguments.into_iter().filter(|(name, _)| !action.tool.hidden().contains_key(name));
    let (id, mut arguments) = (action.tool.id().to_owned(), Value::from_iter(shown));
    Place::Prose.redact_json(&mut arguments);
    DryRun { id, arguments, decision, reason }
}

impl DryRun {
    /// For a model, with the notes on its arguments.
    pub(super) fn text(&self, notes: &[String]) -> String {
        let Self { id, arguments, decision, reason } = self;
        let lines = [
            "Dry run: nothing was sent.".into(),
            format!("Call: {}", json!({"id": id, "arguments": arguments})),
            format!("Policy: {decision}, because {reason}."),
        ];
        Place::Prose.redact(&[&lines, notes].concat().join("\n")).into_owned()
    }
}
