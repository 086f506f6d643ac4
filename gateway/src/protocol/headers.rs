//! The HTTP headers of the protocol, among them those in which a modern request repeats parts of its body.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::HeaderName;
use serde_json::Value;
use toolcrib_catalog::schema;

/// A legacy session's id.
pub const SESSION: &str = "mcp-session-id";
/// The revision.
pub const VERSION: &str = "mcp-protocol-version";

const KEYWORD: &str = "x-mcp-header";
const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// An argument that its schema wants repeated in a header.
#[derive(Clone)]
pub struct HeaderArgument {
    header: String,
    path: Vec<String>,
}

/// The arguments of an input schema that go in headers. `None` if it misuses the keyword.
pub fn header_arguments(root: &Value) -> Option<Vec<HeaderArgument>> {
    let (mut arguments, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(Vec::new(), root)];
    while let Some((path, node)) = pending.pop() {
        for (name, property) in schema::properties(node) {
            let path = [&path[..], &[name.to_owned()]].concat();
            if let Some(suffix) = property.get(KEYWORD) {
                let suffix = HeaderName::try_from(suffix.as_str()?).ok()?;
                let is_primitive =
                    matches!(property["type"].as_str(), Some("string" | "integer" | "boolean"));
                if !is_primitive || !seen.insert(suffix.clone()) {
                    return None;
                }
                arguments.push(HeaderArgument { header: format!("mcp-param-{suffix}"), path: path.clone() });
            }
            pending.push((path, property));
        }
    }
    // Only a chain of `properties` leads to one value.
    let uses = schema::reachable(root).iter().filter(|node| node.schema.get(KEYWORD).is_some()).count();
    (uses <= arguments.len()).then_some(arguments)
}

/// Each header that a modern request has to carry, and its value before [`encode`].
pub fn mirrored(method: &str, params: &Value, arguments: &[HeaderArgument]) -> Vec<(String, String)> {
    let name = match method {
        "tools/call" | "prompts/get" => &params["name"],
        "resources/read" => &params["uri"],
        "tasks/get" | "tasks/update" | "tasks/cancel" => &params["taskId"],
        _ => &Value::Null,
    };
    let argument = |HeaderArgument { header, path }: &HeaderArgument| {
        (header.clone(), path.iter().fold(&params["arguments"], |value, key| &value[key]))
    };
    let values = std::iter::once(("mcp-name".to_owned(), name)).chain(arguments.iter().map(argument));
    let texts = values.filter_map(|(header, value)| match value {
        Value::String(text) => Some((header, text.clone())),
        Value::Number(_) | Value::Bool(_) => Some((header, value.to_string())),
        _ => None,
    });
    std::iter::once(("mcp-method".to_owned(), method.to_owned())).chain(texts).collect()
}

/// `value` as it can stand in a header.
pub fn encode(value: &str) -> String {
    let is_plain = value.trim() == value && value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    if is_plain && !value.starts_with(ENCODED.0) {
        return value.to_owned();
    }
    format!("{}{}{}", ENCODED.0, BASE64_STANDARD.encode(value), ENCODED.1)
}

/// The reverse of [`encode`].
pub fn decode(header: &str) -> Option<String> {
    match header.strip_prefix(ENCODED.0).and_then(|rest| rest.strip_suffix(ENCODED.1)) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(header.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_fits_in_a_header_and_reads_back() {
        for text in ["north", " padded ", "a\r\nEvil: 1", "café", "=?base64?QQ==?="] {
            assert!(reqwest::header::HeaderValue::try_from(encode(text)).is_ok());
            assert_eq!(decode(&encode(text)).unwrap(), text);
        }
    }
}
