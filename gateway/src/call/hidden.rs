//! Parameters that the user's overrides hide: no caller sets one, and each call has its fixed value.

use serde_json::{Map, Value};
use toolcrib_catalog::{Tool, text};

use super::refusal::Refusal;

/// The arguments without the hidden parameters. Another value for one is refused: to replace it would run a
/// call that nobody asked for.
pub(super) fn remove(tool: &Tool, mut arguments: Value) -> Result<Value, Refusal> {
    let Some(given) = arguments.as_object_mut().filter(|_| !tool.hidden().is_empty()) else {
        return Ok(arguments);
    };
    given.retain(|name, value| tool.hidden().get(name) != Some(&*value));
    // Many servers match names in any letter case, or take `owner_id` for `ownerId`.
    let letters = |name: &str| text::words(name).concat();
    let schema = tool.schema();
    let is_hidden = |name: &&String| {
        schema["properties"].get(name).is_none()
            && tool.hidden().keys().any(|hidden| letters(hidden) == letters(name))
    };
    match given.keys().find(is_hidden) {
        Some(name) => Err(Refusal::Invalid(format!(
            "{} was not run: the user has fixed the value of {}, so it cannot be given.",
            tool.id(),
            text::quoted(name)
        ))),
        None => Ok(arguments),
    }
}

/// The arguments as they are sent.
pub(super) fn add(tool: &Tool, mut arguments: Map<String, Value>) -> Map<String, Value> {
    arguments.extend(tool.hidden().clone());
    arguments
}
