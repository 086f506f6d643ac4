//! The bounds, formats and patterns of a schema, in few tokens.

use serde_json::{Value, json};

use super::syntax::{key, literal, regex};

/// Generators emit ±2^53 for "any integer", which tells a model nothing.
const UNBOUNDED: f64 = 9e15;

/// What a schema demands beyond its type, such as `>=1`, `<=20 chars` or `date-time`.
pub(super) fn constraints(schema: &Value) -> Vec<String> {
    let number = |key: &str| schema[key].as_f64().filter(|number| number.abs() < UNBOUNDED);
    // Draft 4 makes `exclusiveMinimum` a flag on `minimum`.
    let bound = |key: &str, exclusive: &str| match (number(exclusive), number(key)) {
        (Some(limit), _) => Some((limit, true)),
        (None, limit) => limit.map(|limit| (limit, schema[exclusive] == true)),
    };
    let length = |key: &str| number(key).map(|limit| (limit, false));
    let least = |key: &str| length(key).filter(|(limit, _)| *limit > 0.0);
    [
        range(bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum"), ""),
        range(least("minLength"), length("maxLength"), " chars"),
        range(least("minItems"), length("maxItems"), " items"),
        range(least("minProperties"), length("maxProperties"), " keys"),
        number("multipleOf").map(|step| format!("multiple of {step}")),
        (schema["uniqueItems"] == true).then(|| "unique".to_owned()),
        schema["format"].as_str().filter(|format| !format.is_empty()).map(key),
        schema["pattern"].as_str().map(regex),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// What a schema demands that no type can say, left as JSON Schema: `schema({"if":…,"then":…})`.
pub(super) fn conditions(schema: &Value) -> Option<String> {
    let is_condition = |(keyword, value): &(&String, &Value)| match keyword.as_str() {
        "if" | "then" | "else" | "dependentRequired" | "dependentSchemas" | "dependencies" | "contains" => {
            true
        }
        // Generators write `not: {}` for "undefined", and that every key is a string.
        "not" => **value != json!({}),
        "propertyNames" => **value != json!({"type": "string"}),
        _ => false,
    };
    let found: Vec<_> =
        schema.as_object()?.iter().filter(is_condition).map(|(k, v)| (k, v.clone())).collect();
    (!found.is_empty()).then(|| format!("schema({})", literal(&Value::from_iter(found))))
}

/// Each end is a limit and whether it is exclusive.
fn range(low: Option<(f64, bool)>, high: Option<(f64, bool)>, unit: &str) -> Option<String> {
    let end = |sign, (limit, exclusive)| format!("{sign}{}{limit}", if exclusive { "" } else { "=" });
    let range = match (low, high) {
        (Some((low, false)), Some((high, false))) => format!("{low}..{high}"),
        (Some(low), Some(high)) => format!("{} {}", end('>', low), end('<', high)),
        (Some(low), None) => end('>', low),
        (None, Some(high)) => end('<', high),
        (None, None) => return None,
    };
    Some(range + unit)
}
