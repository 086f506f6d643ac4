//! Configured secrets, masked in a result.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::protocol::{ToolResult, content, json_text};
use crate::secrets::{MASK, Place};

/// A result that can be stored and shown.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Redacted {
    pub result: ToolResult,
    /// What toolcrib has to say about it.
    pub notes: Vec<String>,
}

impl Redacted {
    /// `settings` are those of the server that gave it.
    pub fn new(mut result: ToolResult, mut notes: Vec<String>, settings: &str) -> Self {
        let place = Place::Result(settings);
        let in_content = result.content.iter_mut().fold(false, |any, block| any | redact_part(block, place));
        let in_structured =
            result.structured.as_mut().is_some_and(|structured| redact_text(structured, place));
        if in_content | in_structured | redact_fields(&mut result.other, place) {
            // A model that edits what it has read would otherwise save the mask over the secret.
            notes.push(format!(
                "{MASK} in this result stands for a secret. Do not write it back: a call that holds it is refused."
            ));
            notes.dedup();
        }
        Self { result, notes }
    }

    /// Whether a secret was masked in it, now or before it was stored. A note then says so.
    pub fn has_mask(&self) -> bool {
        self.notes.iter().any(|note| note.starts_with(MASK))
    }
}

/// Masks what the server wrote, and leaves the protocol's own keys and words. Says whether it changed anything.
pub(crate) fn redact_fields(fields: &mut Map<String, Value>, place: Place) -> bool {
    let field = |(key, value): (&String, &mut Value)| match key.as_str() {
        "content" | "contents" | "messages" | "resource" => redact_part(value, place),
        // Base64 spells a secret only by chance.
        "data" | "blob" if value.as_str().is_some_and(content::is_base64) => false,
        "size" | "ttlMs" => false,
        "type" | "role" | "mimeType" | "annotations" | "icons" => Place::Name.redact_json(value),
        _ => place.redact_json(value),
    };
    fields.iter_mut().fold(false, |any, entry| any | field(entry))
}

fn redact_part(part: &mut Value, place: Place) -> bool {
    match part {
        Value::Array(parts) => parts.iter_mut().fold(false, |any, part| any | redact_part(part, place)),
        Value::Object(fields) => redact_fields(fields, place),
        other => place.redact_json(other),
    }
}

/// The same in JSON that stays text.
fn redact_text(json: &mut Box<RawValue>, place: Place) -> bool {
    let text = json.get();
    let (mut masked, mut done) = (String::new(), 0);
    for (start, token) in json_text::tokens(text).filter(|(_, token)| token.len() > 1) {
        let end = start + token.len();
        let place = if text[end..].trim_start().starts_with(':') { Place::Key } else { place };
        let said = json_text::string(token).unwrap_or(Cow::Borrowed(token));
        if !matches!(token, "true" | "false" | "null")
            && let Cow::Owned(safe) = place.redact(&said)
        {
            masked.extend([&text[done..start], &Value::from(safe).to_string()]);
            done = end;
        }
    }
    if done > 0 {
        *json = RawValue::from_string(masked + &text[done..]).unwrap_or_default();
    }
    done > 0
}
