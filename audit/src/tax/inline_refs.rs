//! `$ref`s written in place, as OpenAI and Gemini do before they count.

use std::collections::HashSet;

use serde_json::{Map, Value};
use toolcrib_catalog::schema;

/// References can double at each level. Each target is written once whatever its size, and again only until the
/// repeats are this large. The rest count as `any`, so the estimate is a floor.
const MAX_REPEATED_BYTES: usize = 12 << 10;
const MAX_DEPTH: usize = 100;

/// `root` without `$ref`s or `$defs`. A cycle ends in an empty schema.
pub(super) fn inlined(root: Value) -> Value {
    if !schema::reachable(&root).iter().any(|node| schema::get(node.schema, "$ref").is_string()) {
        return root;
    }
    Inliner { root: &root, open: vec!["#"], written: HashSet::new(), repeated_bytes: 0 }.copy(&root, 0, false)
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that are being expanded.
    open: Vec<&'a str>,
    /// The targets that have been.
    written: HashSet<*const Value>,
    repeated_bytes: usize,
}

impl<'a> Inliner<'a> {
    fn copy(&mut self, value: &'a Value, depth: usize, is_repeat: bool) -> Value {
        let mut spend = |bytes| self.repeated_bytes += if is_repeat { bytes } else { 0 };
        spend(value.as_str().map_or(8, str::len));
        spend(value.as_object().map_or(0, |keywords| keywords.keys().map(String::len).sum()));
        match value {
            Value::Array(items) => items.iter().map(|item| self.copy(item, depth + 1, is_repeat)).collect(),
            Value::Object(keywords) => {
                let mut copy = schema::get(value, "$ref")
                    .as_str()
                    .map(|reference| self.expand(reference, depth))
                    .unwrap_or_default();
                for (key, item) in keywords {
                    let is_defs = depth == 0 && matches!(key.as_str(), "$defs" | "definitions");
                    let is_reference = key == "$ref" && item.is_string();
                    if !is_defs && !is_reference {
                        copy.insert(key.clone(), self.copy(item, depth + 1, is_repeat));
                    }
                }
                copy.into()
            }
            scalar => scalar.clone(),
        }
    }

    fn expand(&mut self, reference: &'a str, depth: usize) -> Map<String, Value> {
        let allowed = depth < MAX_DEPTH && !self.open.contains(&reference);
        let Some(target) = schema::resolve(self.root, reference).filter(|_| allowed) else {
            return Map::new();
        };
        let is_repeat = !self.written.insert(target);
        if is_repeat && self.repeated_bytes > MAX_REPEATED_BYTES {
            return Map::new();
        }
        self.open.push(reference);
        let copy = self.copy(target, depth + 1, is_repeat);
        self.open.pop();
        if let Value::Object(keywords) = copy { keywords } else { Map::new() }
    }
}
