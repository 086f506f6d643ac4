//! Kinds of keyword, and those that neither check nor say anything.
//!
//! `"additionalProperties": true` is not among those: it tells a model that it may choose the keys.

use std::collections::HashSet;

use serde_json::{Value, json};
use toolcrib_catalog::each_schema;

/// Whether a keyword only describes a value.
pub(super) fn is_annotation(keyword: &str) -> bool {
    ["title", "description", "default", "examples", "example", "deprecated", "$comment"].contains(&keyword)
        || keyword.starts_with("x-")
}

/// Whether a keyword checks values of one type, and lets all others pass.
pub(super) fn is_for_one_type(keyword: &str) -> bool {
    let is_bound =
        keyword.starts_with("min") || keyword.starts_with("max") || keyword.starts_with("exclusiveM");
    is_bound
        || ["pattern", "format", "multipleOf", "items", "prefixItems", "uniqueItems"].contains(&keyword)
        || ["properties", "required", "additionalProperties", "propertyNames"].contains(&keyword)
}

pub(super) fn remove(root: &mut Value, referred: &HashSet<String>) -> bool {
    let mut idle = vec![
        ("propertyNames", json!({"type": "string"})),
        ("minLength", json!(0)),
        ("minItems", json!(0)),
        ("description", json!("")),
    ];
    idle.retain(|(keyword, _)| !referred.contains(*keyword));
    // A required parameter with a default may be left out of a call, so there the default counts.
    let mut required = HashSet::new();
    each_schema(root, &mut |node| {
        let names = node.get("required").and_then(Value::as_array).into_iter().flatten();
        required.extend(names.filter_map(Value::as_str).map(str::to_owned));
    });
    let mut any = false;
    each_schema(root, &mut |node| {
        for (keyword, value) in &idle {
            any |= node.get(*keyword) == Some(value) && node.shift_remove(*keyword).is_some();
        }
        for (name, property) in
            node.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
        {
            if let Some(property) = property.as_object_mut().filter(|_| !required.contains(name)) {
                any |= property.get("default") == Some(&Value::Null)
                    && property.shift_remove("default").is_some();
            }
        }
    });
    any
}
