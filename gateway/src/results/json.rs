//! Walking valid JSON as slices of its text, which keeps every digit and builds no tree.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};
use toolcrib_catalog::text::{clip, escaped};

use crate::protocol::json_text;

const MAX_KEY_CHARS: usize = 80;

/// An item of an array, or a member of an object.
pub(super) struct Child<'a> {
    pub key: Option<Cow<'a, str>>,
    pub value: &'a str,
    /// The key, if there is one, and the value, as they are written.
    pub text: &'a str,
}

/// Those of an array or an object. Any other value has none.
pub(super) fn children(value: &str) -> impl Iterator<Item = Child<'_>> {
    let mut rest = value.strip_prefix(['[', '{']).unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([',', ' ', '\t', '\r', '\n']);
        let start = rest;
        let key = if value.starts_with('{') { Some(take_value(&mut rest)?) } else { None };
        rest = rest.trim_start_matches([':', ' ', '\t', '\r', '\n']);
        let value = take_value(&mut rest)?;
        let key = key.map(|key| json_text::string(key).unwrap_or(key.into()));
        Some(Child { key, value, text: &start[..start.len() - rest.len()] })
    })
}

fn take_value<'a>(text: &mut &'a str) -> Option<&'a str> {
    let value = <&RawValue>::deserialize(&mut Deserializer::from_str(text)).ok()?.get();
    *text = &text[value.len()..];
    Some(value)
}

pub(super) fn is_container(value: &str) -> bool {
    value.starts_with(['[', '{'])
}

/// The arrays and objects of a text that holds nothing else: one, or several as in JSON Lines.
pub(super) fn documents(text: &str) -> Option<Vec<&str>> {
    let values = Deserializer::from_str(text).into_iter::<&RawValue>();
    values.map(|value| value.ok().map(RawValue::get).filter(|value| is_container(value))).collect()
}

/// The step of a JSONPath that leads to this key.
pub(super) fn path_step(key: &str) -> String {
    let is_name = key.starts_with(|c: char| !c.is_ascii_digit())
        && key.len() <= MAX_KEY_CHARS
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name {
        return format!(".{key}");
    }
    format!("[{}]", escaped(&Value::from(clip(key, MAX_KEY_CHARS)).to_string()))
}
