//! The secrets of the config, kept out of everything that leaves the process except an upstream's own request.
//!
//! The list is global because the log is. It only grows: a secret that was edited out is still one.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

use serde_json::Value;

const MASK: &str = "[redacted]";

/// Longest first, so that a secret that contains another goes whole.
static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Redacts these from now on, also as they appear inside JSON text and URLs.
pub fn add(values: &[String]) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    for value in values.iter().filter(|value| !value.is_empty()) {
        let json = Value::from(value.as_str()).to_string();
        let escape = |byte: u8| match byte {
            b'-' | b'_' | b'.' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
                char::from(byte).to_string()
            }
            _ => format!("%{byte:02X}"),
        };
        secrets.extend([
            value.clone(),
            json[1..json.len() - 1].to_owned(),
            value.bytes().map(escape).collect(),
        ]);
    }
    secrets.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    secrets.dedup();
}

/// `text` with each secret masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let mask = |text: Cow<'_, str>, secret: &String| text.replace(secret, MASK).into();
    secrets.iter().filter(|secret| text.contains(*secret)).fold(text.into(), mask)
}

/// Masks each secret in the strings and keys of `value`.
pub fn redact_json(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = redact(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(map) => {
            if map.keys().any(|key| matches!(redact(key), Cow::Owned(_))) {
                *map = std::mem::take(map)
                    .into_iter()
                    .map(|(key, item)| (redact(&key).into_owned(), item))
                    .collect();
            }
            map.values_mut().for_each(redact_json);
        }
        _ => {}
    }
}
