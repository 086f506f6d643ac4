//! `$defs` that are longer to refer to than to write in place. Equal ones stay apart, since their names differ.

use std::collections::HashMap;

use serde_json::Value;
use toolcrib_catalog::{each_schema, schema};

use super::keywords::is_annotation;
use crate::references::{self, SECTIONS};

/// Leads references past the definitions that are not needed, which leaves those unused.
pub(super) fn bypass(root: &mut Value) -> bool {
    let mut uses = HashMap::<_, usize>::new();
    for reference in references::within(root) {
        *uses.entry(reference.to_owned()).or_default() += 1;
    }
    let mut scalars = HashMap::new();
    for section in SECTIONS {
        for (name, definition) in root[section].as_object().into_iter().flatten() {
            let reference = schema::pointer_to(&format!("#/{section}"), name);
            if uses.get(&reference) == Some(&1) && is_scalar(definition) && !is_told_by_name(definition) {
                scalars.insert(reference, definition.as_object().cloned().unwrap_or_default());
            }
        }
    }
    let mut any = false;
    each_schema(root, &mut |node| {
        let Some(reference) = node.get("$ref").and_then(Value::as_str) else { return };
        if let Some(scalar) = scalars.get(reference)
            && node.keys().all(|key| key == "$ref" || (is_annotation(key) && !scalar.contains_key(key)))
        {
            node.shift_remove("$ref");
            node.extend(scalar.clone());
            any = true;
        }
    });
    any
}

/// Such as `"Celsius": {"type": "number"}`, whose name is all that tells it from `Fahrenheit`.
fn is_told_by_name(definition: &Value) -> bool {
    ["enum", "title", "description"].iter().all(|key| definition.get(*key).is_none())
}

/// Such as an enum. The name of an object's type says something, and so it stays.
fn is_scalar(definition: &Value) -> bool {
    let is_flat = |(key, value): (&String, &Value)| key == "enum" || !(value.is_object() || value.is_array());
    matches!(definition["type"].as_str(), Some("string" | "integer" | "number" | "boolean"))
        && definition.as_object().into_iter().flatten().all(|one| is_flat(one) && !one.0.starts_with('$'))
}
