//! Making a schema valid JSON Schema 2020-12, because a provider fails the whole request for one that is not.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::loss::{Loss, Losses};
use crate::dialect::plain;
use crate::schema;

const RESPELLED: Loss = Loss::Changed("keywords were respelled as JSON Schema 2020-12 has them");

/// `original` with older drafts' spellings replaced, and without the keywords whose values mean nothing.
pub(super) fn upgraded(original: &Value, losses: &mut Losses) -> Value {
    let mut schema = original.clone();
    let mut has_ids = false;
    plain::each_schema(&mut schema, &mut |keywords| has_ids |= keywords.contains_key("$id"));
    plain::each_schema(&mut schema, &mut |keywords| {
        // With an `$id`, any address may be that of a schema inside.
        if !has_ids
            && keywords.get("$ref").and_then(Value::as_str).is_some_and(|to| is_dangling(original, to))
        {
            keywords.shift_remove("$ref");
            losses.insert(Loss::Changed("a $ref to nothing, or to another file, was left out"));
        }
        let is_respelled = [
            respell_reference(keywords, original),
            respell_id(keywords),
            respell_types(keywords),
            respell_tuple(keywords),
            respell_subschemas(keywords),
            respell_required(keywords),
            respell_values(keywords),
            plain::rewrite_exclusive_flags(keywords),
        ];
        losses.extend(is_respelled.contains(&true).then_some(RESPELLED));
        keywords.retain(|keyword, value| {
            let is_valid = is_valid(keyword, value);
            losses.extend((!is_valid).then(|| Loss::Keyword(keyword.clone())));
            is_valid
        });
    });
    if let (true, Some(root)) = (losses.contains(&RESPELLED), schema.as_object_mut()) {
        root.shift_remove("$schema");
    }
    schema
}

fn is_dangling(root: &Value, reference: &str) -> bool {
    let is_anchor = reference.starts_with('#') && !reference.starts_with("#/");
    !is_anchor && schema::resolve(root, reference).is_none()
}

/// What the metaschema asks of a keyword's value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Text,
    Flag,
    Number,
    Count,
    List,
    Schema,
    Schemas,
    NamedSchemas,
    Anything,
}

fn expected(keyword: &str) -> Expected {
    match keyword {
        "title" | "description" | "format" | "pattern" | "contentEncoding" | "contentMediaType" | "$ref"
        | "$schema" | "$comment" | "$id" | "$anchor" => Expected::Text,
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => Expected::Flag,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => Expected::Number,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => Expected::Count,
        "enum" | "examples" | "required" => Expected::List,
        "anyOf" | "oneOf" | "allOf" | "prefixItems" => Expected::Schemas,
        _ if plain::NESTING.contains(&keyword) => Expected::Schema,
        _ if plain::NAMING.contains(&keyword) => Expected::NamedSchemas,
        _ => Expected::Anything,
    }
}

fn is_valid(keyword: &str, value: &Value) -> bool {
    let is_names = |value: &Value| value.as_array().is_some_and(|names| names.iter().all(Value::is_string));
    let each = |test: &dyn Fn(&Value) -> bool| value.as_object().is_some_and(|map| map.values().all(test));
    match (keyword, expected(keyword)) {
        ("type", _) => schema::types(&json!({"type": value})).next().is_some_and(is_type_name),
        ("multipleOf", _) => value.as_f64().is_some_and(|step| step > 0.0),
        ("dependentRequired", _) => each(&is_names),
        ("dependencies", _) => each(&|needed| is_names(needed) || is_schema(needed)),
        ("$recursiveAnchor", _) => false,
        ("pattern", _) => value.is_string() && jsonschema::validator_for(&json!({"pattern": value})).is_ok(),
        (_, Expected::Text) => value.is_string(),
        (_, Expected::Flag) => value.is_boolean(),
        (_, Expected::Number) => value.is_number(),
        (_, Expected::Count) => value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
        (_, Expected::List) => value.is_array(),
        (_, Expected::Schema) => is_schema(value),
        (_, Expected::Schemas) => value.as_array().is_some_and(|schemas| !schemas.is_empty()),
        (_, Expected::NamedSchemas) => value.is_object(),
        (_, Expected::Anything) => true,
    }
}

fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

fn is_type_name(name: &str) -> bool {
    plain::type_name(name) == Some(name)
}

/// Gives a keyword that it has the value that `new` makes of the old one. Says whether that is another.
fn replace(
    keywords: &mut Map<String, Value>,
    keyword: &str,
    new: impl FnOnce(&Value) -> Option<Value>,
) -> bool {
    let Some(old) = keywords.get_mut(keyword) else { return false };
    new(old).filter(|new| new != old).map(|new| *old = new).is_some()
}

/// A reference into a tuple has to follow it to its new keywords.
fn respell_reference(keywords: &mut Map<String, Value>, original: &Value) -> bool {
    replace(keywords, "$ref", |reference| {
        let (mut parent, mut steps) = (original, vec!["#"]);
        for step in reference.as_str()?.strip_prefix("#/")?.split('/') {
            steps.push(match (step, parent["items"].is_array()) {
                ("items", true) => "prefixItems",
                ("additionalItems", true) => "items",
                _ => step,
            });
            parent = schema::resolve(parent, &format!("#/{step}"))?;
        }
        Some(steps.join("/").into())
    })
}

/// An `$id` may no longer have a fragment. One that is a name is now an `$anchor`.
fn respell_id(keywords: &mut Map<String, Value>) -> bool {
    let fragment = keywords.get("$id").and_then(|id| Some(id.as_str()?.split_once('#')?.1.to_owned()));
    let Some(fragment) = fragment.filter(|fragment| !fragment.is_empty()) else { return false };
    keywords.shift_remove("$id");
    let is_name = fragment.starts_with(|c: char| c.is_ascii_alphabetic())
        && fragment.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    keywords.extend(is_name.then(|| ("$anchor".to_owned(), fragment.into())));
    true
}

/// `int` is `integer`. A list with a name that is no type's could mean anything.
fn respell_types(keywords: &mut Map<String, Value>) -> bool {
    let name = |name: &Value| if name.is_null() { Some("null") } else { plain::type_name(name.as_str()?) };
    replace(keywords, "type", |types| match types {
        Value::Array(names) => {
            let names: Option<Vec<_>> = names.iter().map(name).collect();
            Some(names.unwrap_or_default().into_iter().unique().collect())
        }
        one => Some(plain::type_name(one.as_str()?)?.into()),
    })
}

fn respell_tuple(keywords: &mut Map<String, Value>) -> bool {
    if !keywords.get("items").is_some_and(Value::is_array) {
        return false;
    }
    for (old, new) in [("items", "prefixItems"), ("additionalItems", "items")] {
        if let Some(value) = keywords.shift_remove(old) {
            keywords.entry(new).or_insert(value);
        }
    }
    true
}

/// A word in place of a schema is a type or a description. A parameter stays, whatever stands for its schema.
fn respell_subschemas(keywords: &mut Map<String, Value>) -> bool {
    let mut is_changed = false;
    for (keyword, value) in keywords {
        let members: Vec<_> = match (expected(keyword), value) {
            (Expected::NamedSchemas, Value::Object(named)) => named.values_mut().collect(),
            (Expected::Schemas, Value::Array(list)) => list.iter_mut().collect(),
            (Expected::Schema, word @ Value::String(_))
                if word.as_str().and_then(plain::type_name).is_some() =>
            {
                vec![word]
            }
            _ => continue,
        };
        for member in members.into_iter().filter(|member| !is_schema(member)) {
            *member = match member.as_str() {
                Some(name) if plain::type_name(name).is_some() => json!({"type": name}),
                Some(words) => json!({"description": words}),
                None => json!({}),
            };
            is_changed = true;
        }
    }
    is_changed
}

/// Draft 3 marks each property as required by itself. Names may not repeat.
fn respell_required(keywords: &mut Map<String, Value>) -> bool {
    let mut is_changed = keywords.get("required").is_some_and(Value::is_boolean);
    if is_changed {
        keywords.shift_remove("required");
    }
    let properties = keywords.get("properties").and_then(Value::as_object).into_iter().flatten();
    let marked =
        properties.filter(|(_, property)| property["required"] == true).map(|(name, _)| name.as_str());
    let listed = match keywords.get("required") {
        Some(Value::Array(names)) => names.as_slice(),
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    };
    let names = Value::from_iter(listed.iter().filter_map(Value::as_str).chain(marked).unique());
    if keywords.get("required").unwrap_or(&json!([])) != &names {
        keywords.insert("required".to_owned(), names);
        is_changed = true;
    }
    is_changed
}

/// A number or a boolean in quotes, and one value in place of a list.
fn respell_values(keywords: &mut Map<String, Value>) -> bool {
    let mut is_changed = false;
    for (keyword, value) in keywords {
        let plain = match (expected(keyword), &*value) {
            (Expected::Number | Expected::Count | Expected::Flag | Expected::Schema, Value::String(text)) => {
                serde_json::from_str(text)
                    .ok()
                    .filter(|plain: &Value| plain.is_number() || plain.is_boolean())
            }
            (Expected::List, Value::String(_) | Value::Number(_)) if keyword == "examples" => {
                Some(json!([value]))
            }
            _ => None,
        };
        is_changed |= plain.map(|plain| *value = plain).is_some();
    }
    is_changed
}
