//! Making a schema's root one plain object, because one root combinator fails a provider's whole request.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::loss::{Loss, Losses};
use super::rules::REFUSED_AT_OPENAIS_ROOT;
use super::subschemas;
use crate::schema::{self, COMBINATORS};

const MAX_DEPTH: usize = 32;

/// A root of type `object` that has the properties of all its branches, and requires what they all require.
pub(super) fn as_one_object(original: &Value, losses: &mut Losses) -> Value {
    let mut root = original.as_object().cloned().unwrap_or_default();
    let mut merge = false;
    for (keyword, how) in [
        ("$ref", "a root $ref was replaced by its target's properties"),
        ("allOf", "a root allOf became one object; its conditions are not enforced"),
        ("anyOf", "a root anyOf became one object; which parameters go together is not enforced"),
        ("oneOf", "a root oneOf became one object; which parameters go together is not enforced"),
    ] {
        if root.shift_remove(keyword).is_some() {
            merge = true;
            losses.insert(Loss::Changed(how));
        }
    }
    if original["type"] != "object" {
        root.insert("type".to_owned(), "object".into());
        losses.insert(Loss::Changed("the root was given the type object"));
    }
    let mut root = Value::Object(root);
    if merge {
        let shape = Merger { root: original, merged: HashMap::new() }.shape(original, 0);
        root["properties"] = shape.properties.into();
        if !shape.required.is_empty() {
            root["required"] = shape.required.into();
        }
        for choice in ["anyOf", "oneOf"].into_iter().filter_map(|keyword| choice(original, keyword)) {
            subschemas::add_to_description(&mut root, &choice);
        }
    }
    root
}

/// OpenAI refuses some more keywords at the root, and a root without `properties`.
pub(super) fn fit_for_openai(root: &mut Value, losses: &mut Losses) {
    let Some(keywords) = root.as_object_mut() else { return };
    for keyword in REFUSED_AT_OPENAIS_ROOT {
        losses.extend(keywords.shift_remove(keyword).map(|_| Loss::Keyword(keyword.to_owned())));
    }
    if !keywords.contains_key("properties") {
        keywords.insert("properties".to_owned(), json!({}));
        losses.insert(Loss::Changed("a root without properties got `properties: {}`"));
    }
}

/// Tells the model in words which sets of parameters the branches required.
fn choice(root: &Value, keyword: &str) -> Option<String> {
    const MAX_SETS: usize = 20;
    let branches = Some(schema::list(root, keyword)).filter(|branches| branches.len() <= MAX_SETS)?;
    let required = |branch| Vec::from_iter(schema::required(schema::follow(root, branch))).join(", ");
    let sets = Vec::from_iter(branches.iter().map(required).unique());
    let informative = sets.len() > 1 && sets.iter().all(|set| !set.is_empty());
    informative.then(|| format!("Give ({}).", sets.join(") or (")))
}

#[derive(Default)]
struct Shape<'a> {
    properties: Map<String, Value>,
    required: Vec<&'a str>,
}

struct Merger<'a> {
    root: &'a Value,
    /// What each schema requires. Its properties are merged once, so that references neither loop nor multiply.
    merged: HashMap<*const Value, Vec<&'a str>>,
}

impl<'a> Merger<'a> {
    fn shape(&mut self, schema: &'a Value, depth: usize) -> Shape<'a> {
        if !schema.is_object() || depth > MAX_DEPTH {
            return Shape::default();
        }
        if let Some(required) = self.merged.get(&std::ptr::from_ref(schema)) {
            return Shape { required: required.clone(), ..Shape::default() };
        }
        self.merged.insert(schema, Vec::new());
        let own = Shape {
            properties: schema["properties"].as_object().cloned().unwrap_or_default(),
            required: schema::required(schema).collect(),
        };
        let target = schema["$ref"].as_str().and_then(|reference| schema::resolve(self.root, reference));
        let mut parts = vec![own];
        parts.extend(
            target.into_iter().chain(schema::list(schema, "allOf")).map(|part| self.shape(part, depth + 1)),
        );
        let mut required: Vec<_> = parts.iter().flat_map(|part| part.required.clone()).collect();
        let mut properties = combined(parts, "allOf");

        let unions = COMBINATORS.into_iter().filter(|&keyword| keyword != "allOf");
        let mut choices: Vec<Vec<_>> =
            unions.map(|keyword| schema::list(schema, keyword).iter().collect()).collect();
        choices.push(vec![&schema["then"], &schema["else"]]);
        for branches in choices {
            let shapes: Vec<_> = branches.into_iter().map(|branch| self.shape(branch, depth + 1)).collect();
            required.extend(required_by_all(&shapes));
            // A branch can only narrow a property that is declared outside it, so that declaration stands.
            for (name, property) in combined(shapes, "anyOf") {
                properties.entry(name).or_insert(property);
            }
        }
        let required = Vec::from_iter(required.into_iter().unique());
        self.merged.insert(schema, required.clone());
        Shape { properties, required }
    }
}

fn required_by_all<'a>(shapes: &[Shape<'a>]) -> Vec<&'a str> {
    let mut common = shapes.first().map(|shape| shape.required.clone()).unwrap_or_default();
    for shape in shapes {
        let required: HashSet<_> = shape.required.iter().collect();
        common.retain(|name| required.contains(name));
    }
    common
}

/// The properties of all the shapes. Different schemas for one property are joined by `keyword`.
fn combined(shapes: Vec<Shape>, keyword: &str) -> Map<String, Value> {
    let mut versions = Map::new();
    for (name, property) in shapes.into_iter().flat_map(|shape| shape.properties) {
        if let Value::Array(list) = versions.entry(name).or_insert(json!([])) {
            list.push(property);
        }
    }
    for property in versions.values_mut() {
        let list: Vec<_> =
            property.as_array().into_iter().flatten().unique_by(|one| one.to_string()).collect();
        *property = if let [only] = list[..] { only.clone() } else { json!({keyword: list}) };
    }
    versions
}
