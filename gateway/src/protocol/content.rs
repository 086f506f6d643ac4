//! Content blocks.

use serde_json::{Value, json};

/// A block of text.
pub fn text(text: impl Into<String>) -> Value {
    let mut block = json!({"type": "text"});
    block["text"] = text.into().into();
    block
}

/// toolcrib's own words in a result. A block of their own keeps the tool's text intact.
pub fn note(words: &str) -> Value {
    text(format!("[toolcrib] {words}"))
}

/// The text that a model would read in a block. Images and sound have none. Any other blob may reach it as base64.
pub fn text_of(block: &Value) -> Option<&str> {
    block.pointer(text_pointer(block)?)?.as_str()
}

/// The same, to change.
pub fn text_mut(block: &mut Value) -> Option<&mut String> {
    if let Value::String(text) = block.pointer_mut(text_pointer(block)?)? { Some(text) } else { None }
}

/// A copy of `block` with another text, if it has one.
pub fn with_text(block: &Value, text: &str) -> Value {
    let mut copy = block.clone();
    text_mut(&mut copy).into_iter().for_each(|own| *own = text.to_owned());
    copy
}

fn text_pointer(block: &Value) -> Option<&'static str> {
    let resource = &block["resource"];
    let is_media = |kind: &str| kind.starts_with("image/") || kind.starts_with("audio/");
    match block["type"].as_str()? {
        "text" => Some("/text"),
        "resource" if resource["text"].is_string() => Some("/resource/text"),
        "resource" if !resource["mimeType"].as_str().is_some_and(is_media) => Some("/resource/blob"),
        _ => None,
    }
}

/// Whether `text` has only the characters of base64.
pub fn is_base64(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte))
}

/// The block in a form that strict clients take: for one that they do not, they refuse the whole result.
/// An odd annotation costs only itself, and a block of an unknown kind becomes the text of its JSON.
pub(super) fn readable(mut block: Value) -> Value {
    let has = |value: &Value, keys: &[&str]| keys.iter().all(|key| value[key].is_string());
    let resource = &block["resource"];
    let is_known = match block["type"].as_str() {
        Some("text") => has(&block, &["text"]),
        Some("image" | "audio") => has(&block, &["data", "mimeType"]),
        Some("resource_link") => has(&block, &["uri", "name"]),
        Some("resource") => has(resource, &["uri", "text"]) || has(resource, &["uri", "blob"]),
        _ => false,
    };
    let Some(fields) = block.as_object_mut().filter(|_| is_known) else {
        return text(block.as_str().map_or_else(|| block.to_string(), str::to_owned));
    };
    fields.retain(|key, value| match (key.as_str(), value) {
        ("annotations", Value::Object(annotations)) => {
            annotations.retain(|key, value| is_valid_annotation(key, value));
            true
        }
        ("annotations", _) | (_, Value::Null) => false,
        _ => true,
    });
    block
}

fn is_valid_annotation(key: &str, value: &Value) -> bool {
    let is_role = |role: &Value| role == "user" || role == "assistant";
    match key {
        "audience" => value.as_array().is_some_and(|roles| roles.iter().all(is_role)),
        "priority" => value.as_f64().is_some_and(|priority| (0.0..=1.0).contains(&priority)),
        "lastModified" => value.is_string(),
        _ => true,
    }
}
