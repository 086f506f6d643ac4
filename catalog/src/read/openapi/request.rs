//! What an OpenAPI schema means for a request, said in JSON Schema.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::schema;

/// Inheritance may be a loop.
const MAX_PARTS: usize = 32;
/// Each branch repeats the discriminator's name.
const MAX_TAG_BYTES: usize = 100;
/// With more, a schema is the base of a whole API, and each use of it would bring all of that along.
const MAX_SUBTYPES: usize = 32;
/// Marks a reference that means its target alone. Like any extension, it is removed afterwards.
const EXACT: &str = "x-toolcrib-exact";

/// A schema and those that it inherits from, through `$ref` and `allOf`.
fn parts<'a>(document: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let (mut parts, mut next) = (vec![schema], 0);
    while let Some(&part) = parts.get(next) {
        next += 1;
        let target = part["$ref"].as_str().and_then(|reference| schema::resolve(document, reference));
        parts.extend(target.into_iter().chain(schema::list(part, "allOf")).take(MAX_PARTS - parts.len()));
    }
    parts
}

/// Whether any of `owners` declares the property `name` in a way that passes `test`.
fn declared(document: &Value, owners: &[&Value], name: &str, test: fn(&Value) -> bool) -> bool {
    let mut fields = owners.iter().filter_map(|owner| owner["properties"].get(name));
    fields.any(|field| parts(document, field).into_iter().any(test))
}

/// The names in an object and its inline `allOf` members that only a response has.
pub(super) fn read_only_names(document: &Value, object: &Value) -> HashSet<String> {
    let owners = parts(document, object);
    let inline = schema::list(object, "allOf").iter().chain([object]);
    let names =
        inline.flat_map(|part| schema::properties(part).map(|(name, _)| name).chain(schema::required(part)));
    let read_only = names.filter(|name| declared(document, &owners, name, |field| field["readOnly"] == true));
    read_only.map(str::to_owned).collect()
}

/// Removes those names.
pub(super) fn drop_read_only(document: &Value, object: &mut Value) {
    let names = read_only_names(document, object);
    let remove_from = |part: &mut Value| {
        if let Some(Value::Object(properties)) = part.get_mut("properties") {
            properties.retain(|name, _| !names.contains(name));
        }
        if let Some(Value::Array(required)) = part.get_mut("required") {
            required.retain(|name| name.as_str().is_none_or(|name| !names.contains(name)));
        }
    };
    remove_from(object);
    object.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten().for_each(remove_from);
}

/// The references that the `discriminator` of `parent` maps to, if no union lists them and all inherit from it.
pub(super) fn subtypes(document: &Value, parent: &Value) -> Vec<String> {
    let is_union = parent.get("oneOf").or(parent.get("anyOf")).is_some();
    let mapping =
        parent["discriminator"]["mapping"].as_object().filter(|it| !is_union && it.len() <= MAX_SUBTYPES);
    let targets = mapping.into_iter().flatten().filter_map(|(_, target)| target.as_str());
    let reference =
        |to: &str| if to.contains(['#', '/']) { to.to_owned() } else { format!("#/components/schemas/{to}") };
    let references = targets.map(reference).unique();
    let inherits =
        |subtype: &&Value| parts(document, subtype).into_iter().any(|part| std::ptr::eq(part, parent));
    let found =
        references.map(|reference| schema::resolve(document, &reference).filter(inherits).map(|_| reference));
    found.collect::<Option<_>>().unwrap_or_default()
}

/// Makes a reference to such a parent the union of its subtypes, except where a schema inherits from it or a
/// union lists it.
pub(super) fn expand_subtypes(document: &Value, node: &mut Value, is_component: bool) {
    let is_heir = is_component || schema::list(node, "allOf").len() > 1 || node.get("properties").is_some();
    for keyword in schema::COMBINATORS.into_iter().filter(|&keyword| is_heir || keyword != "allOf") {
        let members = node.get_mut(keyword).and_then(Value::as_array_mut).into_iter().flatten();
        members
            .filter_map(Value::as_object_mut)
            .for_each(|member| drop(member.insert(EXACT.to_owned(), true.into())));
    }
    let parent = node["$ref"].as_str().and_then(|reference| schema::resolve(document, reference));
    let Some(parent) = parent.filter(|_| !is_heir && node.get(EXACT).is_none()) else { return };
    let branches =
        Vec::from_iter(subtypes(document, parent).into_iter().map(|to| json!({"$ref": to, EXACT: true})));
    if let Some(keywords) = node.as_object_mut().filter(|_| !branches.is_empty()) {
        keywords.shift_remove("$ref");
        keywords.insert("anyOf".to_owned(), branches.into());
        keywords.insert("discriminator".to_owned(), parent["discriminator"].clone());
    }
}

/// Gives each branch of a union the values that its `discriminator` maps to it, unless it lists its own.
/// OpenAPI's fallback, the branch's name, is not used: real documents that omit a mapping seldom mean it.
pub(super) fn tag_branches(document: &Value, union: &mut Value) {
    let Some(discriminator) = union.get("discriminator").cloned() else { return };
    let Some(tag) = discriminator["propertyName"].as_str() else { return };
    let last = |reference: &str| reference.rsplit('/').next().unwrap_or_default().to_owned();
    let mut mapping = HashMap::<_, Vec<_>>::new();
    for (value, target) in discriminator["mapping"].as_object().into_iter().flatten() {
        mapping.entry(target.as_str().map(last)).or_default().push(value.clone());
    }
    let is_listed = |field: &Value| field.get("enum").or(field.get("const")).is_some();
    for keyword in ["oneOf", "anyOf"] {
        for branch in union.get_mut(keyword).and_then(Value::as_array_mut).into_iter().flatten() {
            let name = branch["$ref"].as_str().map(last);
            let Some(values) = name.and_then(|name| mapping.remove(&Some(name))) else { continue };
            if tag.len() <= MAX_TAG_BYTES && !declared(document, &parts(document, branch), tag, is_listed) {
                let chosen =
                    json!({"properties": {tag: {"type": "string", "enum": values}}, "required": [tag]});
                *branch = json!({"allOf": [chosen, branch.take()]});
            }
        }
    }
}

/// YAML reads an unquoted `2` as a number, though the schema says that it is a string. Returns those with a
/// decimal point, which may have lost a zero.
pub(super) fn quote_values(schema: &mut Value) -> Vec<String> {
    let mut decimals = Vec::new();
    if !schema::types(schema).filter(|name| *name != "null").eq(["string"]) {
        return decimals;
    }
    let keywords = schema.as_object_mut().into_iter().flatten();
    for (_, given) in keywords.filter(|(keyword, _)| ["enum", "const", "default"].contains(&keyword.as_str()))
    {
        let values = match given {
            Value::Array(values) => values.as_mut_slice(),
            one => std::slice::from_mut(one),
        };
        for value in values.iter_mut().filter(|value| value.is_number() || value.is_boolean()) {
            decimals.extend(value.is_f64().then(|| value.to_string()));
            *value = value.to_string().into();
        }
    }
    decimals
}
