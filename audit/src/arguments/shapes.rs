//! What a value may look like at one place in the arguments.

use std::collections::HashSet;

use serde_json::Value;
use toolcrib_catalog::schema;

/// Every schema that applies or may apply to one value, through `$ref`s and combinators.
pub(super) struct Shapes<'a> {
    root: &'a Value,
    all: Vec<&'a Value>,
}

/// The schemas that `node` refers to or combines.
pub(super) fn members<'a>(root: &'a Value, node: &'a Value) -> impl Iterator<Item = &'a Value> {
    let target = node["$ref"].as_str().and_then(|reference| schema::resolve(root, reference));
    schema::COMBINATORS.iter().flat_map(|keyword| schema::list(node, keyword)).chain(target)
}

impl<'a> Shapes<'a> {
    pub(super) fn of(root: &'a Value) -> Self {
        Self::expanding(root, vec![root])
    }

    fn expanding(root: &'a Value, mut all: Vec<&'a Value>) -> Self {
        let mut seen = HashSet::new();
        all.retain(|&node| seen.insert(std::ptr::from_ref(node)));
        let mut next = 0;
        while let Some(&node) = all.get(next) {
            all.extend(members(root, node).filter(|&member| seen.insert(std::ptr::from_ref(member))));
            next += 1;
        }
        Self { root, all }
    }

    /// The shapes of a property, or of an item if `step` is a number.
    pub(super) fn child(&self, step: &str) -> Self {
        let child = |&node: &&'a Value| {
            let item = step.parse::<usize>().ok().and_then(|at| {
                let tuple =
                    ["prefixItems", "items"].iter().find_map(|keyword| schema::list(node, keyword).get(at));
                tuple.or(node.get("items").filter(|items| items.is_object()))
            });
            let other = node.get("additionalProperties").filter(|values| **values != false);
            node["properties"].get(step).or(item).or(other)
        };
        Self::expanding(self.root, self.all.iter().filter_map(child).collect())
    }

    pub(super) fn keys(&self) -> Vec<&'a str> {
        distinct(self.all.iter().flat_map(|node| schema::properties(node).map(|(name, _)| name)))
    }

    pub(super) fn types(&self) -> Vec<&'a str> {
        distinct(self.all.iter().flat_map(|node| schema::types(node)))
    }

    /// Those of `enum` and `const`.
    pub(super) fn values(&self) -> Vec<&'a Value> {
        distinct(self.all.iter().flat_map(|node| schema::list(node, "enum").iter().chain(node.get("const"))))
    }

    /// Whether some shape takes strings of the caller's choice, or nothing is known.
    pub(super) fn takes_free_text(&self) -> bool {
        let is_free = |node: &Value| {
            let listed = node.get("enum").or(node.get("const")).is_some();
            let text = node.get("type").is_none() || schema::types(node).any(|name| name == "string");
            text && !listed && members(self.root, node).next().is_none()
        };
        self.all.is_empty() || self.all.iter().any(|node| is_free(node))
    }

    /// Whether some shape asks for keys of the caller's choice.
    pub(super) fn takes_free_keys(&self) -> bool {
        let is_map = |node: &Value| node.get("additionalProperties").is_some_and(|values| *values != false);
        self.all.iter().any(|node| is_map(node) || node.get("patternProperties").is_some())
    }

    /// Whether some shape says what the values under such keys are, and does not merely put up with them.
    pub(super) fn is_map(&self) -> bool {
        let describes = |values: &Value| values.as_object().is_some_and(|schema| !schema.is_empty());
        self.all
            .iter()
            .any(|node| describes(&node["additionalProperties"]) || describes(&node["patternProperties"]))
    }

    /// Whether some shape declares or requires this key.
    pub(super) fn names(&self, key: &str) -> bool {
        let names = |node: &Value| {
            node["properties"].get(key).is_some() || schema::required(node).any(|name| name == key)
        };
        self.all.iter().any(|node| names(node))
    }

    /// OpenAPI's way to allow null, which JSON Schema lacks.
    pub(super) fn is_nullable(&self) -> bool {
        self.all.iter().any(|node| node["nullable"] == true)
    }
}

fn distinct<T: Copy + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(*item)).collect()
}
