//! `"anyOf": [{"type": "string"}, {"type": "null"}]`, which is `"type": ["string", "null"]` at length.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use toolcrib_catalog::each_schema;

use super::keywords::{is_annotation, is_for_one_type};

pub(super) fn collapse(root: &mut Value, referred: &HashSet<String>) -> bool {
    let mut any = false;
    each_schema(root, &mut |node| {
        for keyword in ["anyOf", "oneOf"].into_iter().filter(|keyword| !referred.contains(*keyword)) {
            if let Some(merged) = merged(node, keyword) {
                node.shift_remove(keyword);
                node.extend(merged);
                any = true;
            }
        }
    });
    any
}

/// The keywords that can stand in place of the union.
fn merged(node: &Map<String, Value>, keyword: &str) -> Option<Map<String, Value>> {
    let branches = node.get(keyword)?.as_array()?;
    let null = json!({"type": "null"});
    let others: Vec<_> = branches.iter().filter(|branch| **branch != null).collect();
    let stands_alone = node.keys().all(|key| key == keyword || is_annotation(key));
    if !stands_alone || others.len() + 1 != branches.len() {
        return None;
    }
    let mut types = Vec::new();
    for other in &others {
        types.push(other["type"].as_str().filter(|name| *name != "null" && !types.contains(name))?);
    }
    let mut merged = others.first()?.as_object()?.clone();
    let fits = if others.len() == 1 {
        let can_move =
            |key: &str| key == "type" || key == "enum" || is_for_one_type(key) || is_annotation(key);
        merged.keys().all(|key| can_move(key) && !node.contains_key(key))
    } else {
        // In a `oneOf`, an integer would match both `integer` and `number`, and so fail.
        keyword == "anyOf" && others.iter().all(|other| other.as_object().is_some_and(|map| map.len() == 1))
    };
    merged["type"] = types.into_iter().chain(["null"]).collect();
    if let Some(values) = merged.get_mut("enum").and_then(Value::as_array_mut)
        && !values.contains(&Value::Null)
    {
        values.push(Value::Null);
    }
    fits.then_some(merged)
}
