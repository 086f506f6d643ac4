//! A `$schema` without which the schema means the same. MCP reads one that has none as draft 2020-12.

use serde_json::{Map, Value};
use toolcrib_catalog::each_schema;

use super::keywords::is_annotation;
use crate::references::SECTIONS;

/// Draft 7 and 2020-12 read these differently, or only one of them knows them.
const CHANGED: [&str; 15] = [
    "$anchor",
    "$schema",
    "additionalItems",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "format",
    "maxContains",
    "minContains",
    "prefixItems",
    "unevaluatedItems",
    "unevaluatedProperties",
];

pub(super) fn remove(root: &mut Value) -> bool {
    let Some(declared) = root["$schema"].as_str() else { return false };
    let is_draft =
        |name: &str| declared.trim_end_matches('#').ends_with(&format!("//json-schema.org/{name}/schema"));
    let (is_default, is_seventh) = (is_draft("draft/2020-12"), is_draft("draft-07"));
    let mut bare = root.clone();
    bare.as_object_mut().map(|keywords| keywords.shift_remove("$schema"));
    let mut is_alike = is_seventh;
    each_schema(&mut bare, &mut |node| is_alike &= reads_alike(node));
    if is_default || is_alike {
        *root = bare;
    }
    is_default || is_alike
}

fn reads_alike(node: &Map<String, Value>) -> bool {
    // Draft 7 ignores whatever stands beside a `$ref`.
    let is_idle = |key: &String| key == "$ref" || is_annotation(key) || SECTIONS.contains(&key.as_str());
    !CHANGED.iter().any(|keyword| node.contains_key(*keyword))
        && !node.get("items").is_some_and(Value::is_array)
        && (!node.contains_key("$ref") || node.keys().all(is_idle))
}
