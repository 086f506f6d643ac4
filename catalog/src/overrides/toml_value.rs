//! JSON values in TOML, which has no null and no number beyond 64 bits. `{ json = "null" }` holds those.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::numbers;

const AS_TEXT: &str = "json";
/// The one key of the table as which serde sees a date.
const DATE: &str = "$__toml_private_datetime";

/// Reads a table whose values are JSON.
pub(super) fn table<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    let mut table = Map::deserialize(deserializer)?;
    table.values_mut().try_for_each(decode).map_err(serde::de::Error::custom)?;
    Ok(table)
}

pub(super) fn encode(value: &Value) -> toml_edit::Value {
    let native = match value {
        Value::Null => None,
        Value::Bool(flag) => Some((*flag).into()),
        Value::String(text) => Some(text.as_str().into()),
        Value::Number(number) if numbers::is_float(number) => None,
        Value::Number(number) => number.as_i64().map(Into::into),
        Value::Array(items) => Some(items.iter().map(encode).collect()),
        Value::Object(_) if only_text(value, AS_TEXT).is_some() => None,
        Value::Object(map) => Some(map.iter().map(|(key, item)| (key.as_str(), encode(item))).collect()),
    };
    native.unwrap_or_else(|| [(AS_TEXT, value.to_string())].into_iter().collect())
}

fn decode(value: &mut Value) -> Result<(), String> {
    if let Some(json) = only_text(value, AS_TEXT) {
        *value = json.parse().map_err(|error| format!("the text of `{AS_TEXT}` is not JSON: {error}"))?;
    } else if let Some(date) = only_text(value, DATE) {
        *value = date.into();
    } else if let Value::Array(items) = value {
        items.iter_mut().try_for_each(decode)?;
    } else if let Value::Object(map) = value {
        map.values_mut().try_for_each(decode)?;
    }
    Ok(())
}

fn only_text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.as_object().filter(|map| map.len() == 1)?.get(key)?.as_str()
}
