//! Editing the schemas inside a schema.

use serde_json::{Value, json};

use crate::dialect::plain;
use crate::schema;

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// Calls `edit` on a schema and on every object schema in it, but not on data such as a `default`.
pub(super) fn visit(schema: &mut Value, edit: &mut impl FnMut(&mut Value)) {
    plain::each_schema(schema, &mut |keywords| {
        let mut node = Value::Object(std::mem::take(keywords));
        edit(&mut node);
        if let Value::Object(edited) = node {
            *keywords = edited;
        }
    });
}

/// A `$ref` may point into a branch that was merged away, or at a property that was renamed. If one does,
/// the original root goes into `$defs`, and the reference points into that.
pub(super) fn repair_references(schema: &mut Value, original: &Value) {
    let mut key = "original".to_owned();
    while original["$defs"].get(&key).is_some() {
        key = format!("original_{}", &blake3::hash(key.as_bytes()).to_hex()[..6]);
    }
    let rewritten = schema.clone();
    let repair = |schema: &mut Value| {
        let mut any = false;
        visit(schema, &mut |node| {
            let Some(reference) = node["$ref"].as_str() else { return };
            if schema::resolve(&rewritten, reference).is_none()
                && schema::resolve(original, reference).is_some()
            {
                node["$ref"] = format!("#/$defs/{key}{}", &reference[1..]).into();
                any = true;
            }
        });
        any
    };
    if repair(schema) {
        let kept = original.as_object().into_iter().flatten();
        let kept = kept.filter(|(keyword, _)| !DEFINITIONS.contains(&keyword.as_str()) && *keyword != "$id");
        let mut copy = Value::from_iter(kept.map(|(keyword, value)| (keyword, value.clone())));
        repair(&mut copy);
        if !schema["$defs"].is_object() {
            schema["$defs"] = json!({});
        }
        schema["$defs"][&key] = copy;
    }
}

/// Says in prose what an object schema can no longer say in keywords.
pub(super) fn add_to_description(schema: &mut Value, sentence: &str) {
    schema["description"] = format!("{} {sentence}", schema::description(schema)).trim_start().into();
}
