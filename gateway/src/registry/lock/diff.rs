//! The places where two definitions differ.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};
use toolcrib_catalog::Tool;

use crate::config::Ignore;

/// What MCP assumes of a tool that says nothing, which is the worst.
const ASSUMED: [(&str, bool); 4] =
    [("readOnlyHint", false), ("destructiveHint", true), ("idempotentHint", false), ("openWorldHint", true)];
/// Lists whose order means nothing, and which some servers build from a hash set.
const SETS: [&str; 2] = ["/required", "/enum"];

/// One value that was changed, added or removed.
#[derive(Debug, PartialEq, Serialize)]
pub struct Difference {
    /// A JSON Pointer without its first slash, such as `inputSchema/properties/limit/default`.
    pub path: String,
    /// The pinned value, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// Today's, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// Empty unless something differs that matters. Then it has the rest too, since all of it would be accepted.
pub(super) fn between(pin: Option<&Tool>, tool: &Tool, ignore: &Ignore) -> Vec<Difference> {
    let [before, after] = [pin.map_or(json!({}), Tool::definition), tool.definition()].map(with_annotations);
    let mut found = Vec::new();
    let ignored = |path: &str| pin.is_some() && ignore.covers(tool, path);
    walk("", Some(&before), Some(&after), &ignored, &mut found);
    if found.iter().all(claims_nothing) { Vec::new() } else { found }
}

/// No annotations, `null` and `{}` are the same, so that each annotation is compared by itself.
fn with_annotations(mut definition: Value) -> Value {
    if let Some(fields) = definition.as_object_mut() {
        match fields.entry("annotations").or_insert(Value::Null) {
            Value::Object(annotations) => annotations.retain(|_, value| !value.is_null()),
            absent @ Value::Null => *absent = json!({}),
            _ => {}
        }
    }
    definition
}

/// An annotation that was left out, or that spells out what was assumed without it.
fn claims_nothing(difference: &Difference) -> bool {
    let Some(name) = difference.path.strip_prefix("annotations/") else { return false };
    match (&difference.before, &difference.after) {
        (_, None) => true,
        (None, Some(Value::Bool(claim))) => ASSUMED.contains(&(name, *claim)),
        _ => false,
    }
}

fn walk(
    pointer: &str,
    before: Option<&Value>,
    after: Option<&Value>,
    ignored: &impl Fn(&str) -> bool,
    found: &mut Vec<Difference>,
) {
    let path = pointer.strip_prefix('/').unwrap_or(pointer);
    if before == after || (!pointer.is_empty() && ignored(path)) {
        return;
    }
    let is_set = SETS.iter().any(|name| pointer.ends_with(name));
    match (before, after) {
        // A lock of format 1 may hold a long number rounded.
        (Some(Value::Number(before)), Some(Value::Number(after)))
            if before.is_f64() && before.as_f64() == after.as_f64() => {}
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                walk(&pointer, before.get(key), after.get(key), ignored, found);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after)))
            if is_set && members(before) == members(after) => {}
        (Some(Value::Array(before)), Some(Value::Array(after))) if !is_set && before.len() == after.len() => {
            for (at, (before, after)) in before.iter().zip(after).enumerate() {
                walk(&format!("{pointer}/{at}"), Some(before), Some(after), ignored, found);
            }
        }
        _ => found.push(Difference { path: path.to_owned(), before: before.cloned(), after: after.cloned() }),
    }
}

fn members(items: &[Value]) -> BTreeSet<String> {
    let canonical = |mut item: Value| {
        item.sort_all_objects();
        item.to_string()
    };
    items.iter().cloned().map(canonical).collect()
}
