//! Reading the JSON Schemas of tools, which are often not quite valid.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// The keywords that combine a list of schemas.
pub const COMBINATORS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const FEW_KEYS: usize = 8;

/// What a `$ref` points to inside `root`. Nothing outside it is ever fetched.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = reference.strip_prefix('#')?;
    // Most lead through plain keys, and `Value::pointer` copies each step twice to unescape it.
    let by_keys = || pointer.strip_prefix('/')?.split('/').try_fold(root, |value, key| value.get(key));
    let plain = (!pointer.contains('~')).then(by_keys).flatten();
    // A `$ref` is a URI, so `Page<User>` may arrive as `Page%3CUser%3E`.
    let decoded = || root.pointer(&percent_decode_str(pointer).decode_utf8().ok()?);
    plain.or_else(|| root.pointer(pointer)).or_else(decoded)
}

/// `schema[keyword]`. A schema has so few keys that comparing them all is quicker than hashing one.
pub fn get<'a>(schema: &'a Value, keyword: &str) -> &'a Value {
    match schema.as_object().filter(|keywords| keywords.len() <= FEW_KEYS) {
        Some(keywords) => {
            keywords.iter().find(|(key, _)| *key == keyword).map_or(&Value::Null, |found| found.1)
        }
        None => &schema[keyword],
    }
}

/// The JSON pointer to `key` inside what `parent` points to.
pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// `schema`, or the end of its chain of `$ref`s.
pub fn follow<'a>(root: &'a Value, mut schema: &'a Value) -> &'a Value {
    // A chain may be a loop.
    for _ in 0..16 {
        match get(schema, "$ref").as_str().and_then(|reference| resolve(root, reference)) {
            Some(target) => schema = target,
            None => break,
        }
    }
    schema
}

/// The declared properties of an object schema.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    get(schema, "properties").as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
}

/// The items of a list-valued keyword; none if it is absent or not a list.
pub fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    get(schema, keyword).as_array().map_or(&[], Vec::as_slice)
}

/// The names that an object schema requires.
pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

/// The names under `type`, whether it is one or a list.
pub fn types(schema: &Value) -> impl Iterator<Item = &str> {
    get(schema, "type").as_str().into_iter().chain(list(schema, "type").iter().filter_map(Value::as_str))
}

/// A schema's description, or nothing.
pub fn description(schema: &Value) -> &str {
    get(schema, "description").as_str().unwrap_or_default()
}

/// Whether `value` has a type and a value that `schema` itself lists. Its other keywords are not read.
pub fn lists_value(schema: &Value, value: &Value) -> bool {
    let kinds: &[&str] = match value {
        Value::Null => &["null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => {
            &["integer", "number"]
        }
        Value::Number(_) => &["number"],
        Value::String(_) => &["string"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    };
    let is_same = |other: &Value| other == value || (other.is_number() && other.as_f64() == value.as_f64());
    (types(schema).next().is_none() || types(schema).any(|kind| kinds.contains(&kind)))
        && get(schema, "enum").as_array().is_none_or(|values| values.iter().any(is_same))
}

/// A schema that arguments can reach.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    /// Its name, if it is the schema of a property.
    pub property: Option<&'a str>,
    /// The schema itself.
    pub schema: &'a Value,
}

/// The root and every schema that it reaches, each once, shallow ones first. Unused `$defs` are not reached.
pub fn reachable(root: &Value) -> Vec<Node<'_>> {
    let mut nodes = vec![Node { property: None, schema: root }];
    let mut seen = HashSet::from([std::ptr::from_ref(root)]);
    let mut next = 0;
    while let Some(&Node { schema, .. }) = nodes.get(next) {
        next += 1;
        let named = properties(schema).map(|(name, schema)| Node { property: Some(name), schema });
        let lists = COMBINATORS.iter().chain(&["prefixItems", "items"]).flat_map(|key| list(schema, key));
        let single = ["items", "additionalProperties", "then", "else"].map(|key| get(schema, key));
        let patterns = get(schema, "patternProperties").as_object().into_iter().flat_map(|map| map.values());
        let target = get(schema, "$ref").as_str().and_then(|reference| resolve(root, reference));
        let unnamed = lists.chain(single).chain(patterns).chain(target).filter(|schema| schema.is_object());
        let children = named.chain(unnamed.map(|schema| Node { property: None, schema }));
        nodes.extend(children.filter(|node| seen.insert(std::ptr::from_ref(node.schema))));
    }
    nodes
}
