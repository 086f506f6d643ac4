//! The arguments of a call as an object.

use rmcp::model::JsonObject;
use serde_json::Value;

use super::Refusal;

/// Some models cannot write a free-form object, and send its JSON as a string.
pub(super) fn object(arguments: Value) -> Result<JsonObject, Refusal> {
    let parsed = match arguments {
        Value::String(text) if text.trim().is_empty() => Value::Null,
        Value::String(text) => serde_json::from_str(&text).map_err(|error| {
            Refusal::Invalid(format!("`arguments` is not valid JSON: {error}. Send an object."))
        })?,
        other => other,
    };
    match parsed {
        Value::Null => Ok(JsonObject::new()),
        Value::Object(arguments) => Ok(arguments),
        _ => {
            Err(Refusal::Invalid("`arguments` must be an object that maps parameter names to values.".into()))
        }
    }
}
