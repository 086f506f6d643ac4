//! The secrets of the config, kept out of everything that leaves the process except an upstream's own request.
//!
//! The list is global because the log is. It only grows: a secret that was edited out is still one.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

use serde_json::Value;
use toolcrib_catalog::Catalog;

const MASK: &str = "[redacted]";
const LONGER_THAN_A_WORD: usize = 13;

/// Longest first, so that a secret that contains another goes whole.
static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Redacts these from now on, also as they appear inside JSON text and URLs.
pub fn add(values: &[String]) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    secrets.extend(values.iter().filter(|value| !value.is_empty()).flat_map(|value| spellings(value)));
    secrets.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    secrets.dedup();
}

/// As written, and as the usual JSON and URL encoders write it.
fn spellings(secret: &str) -> [String; 7] {
    let json = Value::from(secret).to_string();
    let json = &json[1..json.len() - 1];
    let ascii = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii)
            .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
    };
    let percent = |escape: fn(u8) -> String| -> String {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        secret
            .bytes()
            .map(|byte| if is_plain(byte) { char::from(byte).into() } else { escape(byte) })
            .collect()
    };
    [
        secret.to_owned(),
        json.to_owned(),
        // JSON text inside JSON, as a definition is in a snapshot.
        json.replace('\\', "\\\\").replace('"', "\\\""),
        json.encode_utf16().map(ascii).collect(),
        json.replace('/', "\\/"),
        percent(|byte| format!("%{byte:02X}")),
        percent(|byte| format!("%{byte:02x}")),
    ]
}

/// `text` with each secret masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    mask(text, 0)
}

/// Whether `text` holds no secret.
pub fn is_clean(text: &str) -> bool {
    matches!(redact(text), Cow::Borrowed(_))
}

/// Whether no tool of `catalog` holds a secret, in its definition or in what its server says.
pub fn is_catalog_clean(catalog: &Catalog) -> bool {
    catalog.tools().iter().all(|tool| is_clean(tool.json()) && is_clean(tool.about()))
}

fn mask(text: &str, least_bytes: usize) -> Cow<'_, str> {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let present = secrets.iter().filter(|secret| secret.len() >= least_bytes && text.contains(*secret));
    present.fold(text.into(), |text: Cow<str>, secret| text.replace(secret, MASK).into())
}

/// Masks each secret in the strings, numbers and keys of `value`.
pub fn redact_json(value: &mut Value) {
    walk(value, 0, &|_| 0);
}

/// The same for a tool's definition, except that a password as short as a word, such as `postgres`, stays in
/// the names and values that a call has to spell.
pub fn redact_definition(definition: &mut Value) {
    const PROSE: [&str; 4] = ["description", "title", "default", "examples"];
    walk(definition, LONGER_THAN_A_WORD, &|key| if PROSE.contains(&key) { 0 } else { LONGER_THAN_A_WORD });
}

fn walk(value: &mut Value, least_bytes: usize, least_under: &dyn Fn(&str) -> usize) {
    let masked = |text: &str| match mask(text, least_bytes) {
        Cow::Owned(masked) => Some(masked),
        Cow::Borrowed(_) => None,
    };
    match value {
        Value::String(text) => *text = masked(text).unwrap_or_else(|| std::mem::take(text)),
        Value::Number(number) => {
            *value = masked(&number.to_string()).map_or_else(|| value.take(), Value::from)
        }
        Value::Array(items) => items.iter_mut().for_each(|item| walk(item, least_bytes, least_under)),
        Value::Object(map) => {
            if map.keys().any(|key| masked(key).is_some()) {
                *map = std::mem::take(map)
                    .into_iter()
                    .map(|(key, item)| (masked(&key).unwrap_or(key), item))
                    .collect();
            }
            map.iter_mut().for_each(|(key, item)| walk(item, least_under(key), least_under));
        }
        Value::Bool(_) | Value::Null => {}
    }
}
