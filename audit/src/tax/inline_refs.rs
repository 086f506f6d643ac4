//! `$ref`s written in place, as OpenAI and Gemini do before they count.

use serde_json::{Map, Value};
use toolcrib_catalog::schema;

/// References can double at each level. Once a schema has grown this many times over, the rest count as
/// `any`, so the estimate is a floor.
const MAX_GROWTH: usize = 50;
const MAX_DEPTH: usize = 100;

/// `root` without `$ref`s or `$defs`. A cycle ends in an empty schema.
pub(super) fn inlined(root: Value) -> Value {
    if !schema::reachable(&root).iter().any(|node| node.schema["$ref"].is_string()) {
        return root;
    }
    let bytes_left = root.to_string().len() * MAX_GROWTH;
    Inliner { root: &root, open: vec!["#"], bytes_left }.copy(&root, 0)
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that are being expanded.
    open: Vec<&'a str>,
    bytes_left: usize,
}

impl<'a> Inliner<'a> {
    fn copy(&mut self, value: &'a Value, depth: usize) -> Value {
        self.bytes_left = self.bytes_left.saturating_sub(value.as_str().map_or(8, str::len));
        match value {
            Value::Array(items) => items.iter().map(|item| self.copy(item, depth + 1)).collect(),
            Value::Object(keywords) => {
                let mut copy =
                    value["$ref"].as_str().map(|reference| self.expand(reference, depth)).unwrap_or_default();
                for (key, item) in keywords {
                    let is_defs = depth == 0 && matches!(key.as_str(), "$defs" | "definitions");
                    let is_reference = key == "$ref" && item.is_string();
                    if !is_defs && !is_reference {
                        self.bytes_left = self.bytes_left.saturating_sub(key.len());
                        copy.insert(key.clone(), self.copy(item, depth + 1));
                    }
                }
                copy.into()
            }
            scalar => scalar.clone(),
        }
    }

    fn expand(&mut self, reference: &'a str, depth: usize) -> Map<String, Value> {
        let allowed = depth < MAX_DEPTH && self.bytes_left > 0 && !self.open.contains(&reference);
        let Some(target) = schema::resolve(self.root, reference).filter(|_| allowed) else {
            return Map::new();
        };
        self.open.push(reference);
        let copy = self.copy(target, depth + 1);
        self.open.pop();
        if let Value::Object(keywords) = copy { keywords } else { Map::new() }
    }
}
