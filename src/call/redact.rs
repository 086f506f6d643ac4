//! Configured secrets, masked in a result.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::secrets::{MASK, Place};

/// A result that can be stored and shown.
#[derive(Serialize, Deserialize)]
pub(super) struct Redacted {
    pub result: CallToolResult,
    /// What toolcrib has to say about it.
    pub notes: Vec<String>,
}

impl Redacted {
    /// Goes through the result's JSON, so that no kind of content is missed.
    pub(super) fn new(result: CallToolResult, mut notes: Vec<String>, settings: &str) -> Self {
        let mut json = json!(result);
        if mask(&mut json, Place::Result(settings)) {
            // A model that edits what it has read would otherwise save the mask over the secret.
            notes.push(format!(
                "{MASK} in this result stands for a secret. Do not write it back: a call that holds it is refused."
            ));
            notes.dedup();
        }
        let result = serde_json::from_value(json).unwrap_or_else(|_| {
            CallToolResult::error(vec![ContentBlock::text(
                "The tool ran, but its result cannot be shown without a secret.",
            )])
        });
        Self { result, notes }
    }

    /// Whether a secret was masked in it, now or before it was stored. A note then says so.
    pub(super) fn has_mask(&self) -> bool {
        self.notes.iter().any(|note| note.starts_with(MASK))
    }
}

/// Masks what the server wrote, and leaves the protocol's own keys and words. Says whether it changed anything.
fn mask(part: &mut Value, place: Place) -> bool {
    let field = |(key, value): (&String, &mut Value)| match key.as_str() {
        "content" | "resource" => mask(value, place),
        // Base64 spells a secret only by chance.
        "data" | "blob" if value.as_str().is_some_and(is_base64) => false,
        "type" | "resultType" | "mimeType" | "annotations" | "size" | "icons" => {
            Place::Name.redact_json(value)
        }
        _ => place.redact_json(value),
    };
    match part {
        Value::Array(blocks) => blocks.iter_mut().fold(false, |any, block| any | mask(block, place)),
        Value::Object(fields) => fields.iter_mut().fold(false, |any, entry| any | field(entry)),
        other => place.redact_json(other),
    }
}

pub(super) fn is_base64(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte))
}
