//! Schemas to validators, and which schemas and values are safe to run them on.

use std::collections::HashMap;

use jsonschema::Validator;
use serde_json::Value;
use toolcrib_catalog::{numbers, schema};

/// How many schemas may apply to one value. References can double that at each level.
const MAX_BRANCHES: usize = 10_000;
const MAX_REFERENCES: usize = 1_000;
/// The compiler recurses along chains of references.
const STACK_BYTES: usize = 64 << 20;

/// `None` if the schema is invalid, or if checking one value against it could take without end.
pub(super) fn validator(root: &Value) -> Option<Validator> {
    let compile = || {
        let nodes = schema::reachable(root);
        let mut counts = HashMap::new();
        let bounded = has_only_floats(root)
            && nodes.iter().filter(|node| node.schema.get("$ref").is_some()).count() <= MAX_REFERENCES
            && nodes.iter().all(|node| branches(root, node.schema, &mut counts) <= MAX_BRANCHES);
        // Servers seldom enforce `format`, and a refusal that the server would not make blocks a good call.
        bounded.then(|| jsonschema::options().offline().should_validate_formats(false).build(root).ok())?
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, compile).ok()?.join().ok()?
    })
}

/// The validator takes every number for a float, and panics on one that is too large to be.
fn has_only_floats(value: &Value) -> bool {
    !numbers::any(value, |number| number.as_f64().is_none())
}

/// The schemas that `node` applies to one value. A loop has no end of them.
fn branches(root: &Value, node: &Value, counts: &mut HashMap<*const Value, usize>) -> usize {
    let key = std::ptr::from_ref(node);
    if let Some(&count) = counts.get(&key) {
        return count;
    }
    counts.insert(key, usize::MAX);
    let conditions = ["not", "if", "then", "else"].iter().filter_map(|keyword| node.get(keyword));
    let inner = super::shapes::members(root, node).chain(conditions);
    let count = inner.fold(1usize, |count, member| count.saturating_add(branches(root, member, counts)));
    counts.insert(key, count);
    count
}

/// Whether `value` can be checked in time that grows with its size. A recursive union tries every branch
/// at every level, which doubles the work with each.
pub(super) fn is_affordable(root: &Value, value: &Value) -> bool {
    if !has_only_floats(value) {
        return false;
    }
    let mut steps = 30_000 + 8 * value.to_string().len();
    let mut pending = vec![(root, value)];
    while let Some((node, value)) = pending.pop() {
        let before = pending.len();
        pending.extend(super::shapes::members(root, node).map(|member| (member, value)));
        let fields = value.as_object().into_iter().flatten();
        let declared = |key: &str| node["properties"].get(key).or(node.get("additionalProperties"));
        pending.extend(fields.filter_map(|(key, item)| Some((declared(key)?, item))));
        pending.extend(
            node.get("items")
                .into_iter()
                .flat_map(|each| value.as_array().into_iter().flatten().map(move |item| (each, item))),
        );
        let Some(left) = steps.checked_sub(1 + pending.len() - before) else { return false };
        steps = left;
    }
    true
}
