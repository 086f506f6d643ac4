//! Arguments that are listed one by one, with no schema around them.

use serde_json::{Map, Value, json};

use super::plain;

/// The schema for `[{"name", "type", "description", "required"}]`. Docker's registry says `desc`, and marks
/// the `optional` ones instead.
pub(super) fn from_list(list: &[Value]) -> Value {
    let marks_required = list.iter().any(|argument| argument["required"].is_boolean());
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for argument in list {
        let Some(name) = argument["name"].as_str().or(argument.as_str()) else { continue };
        if if marks_required { argument["required"] == true } else { argument["optional"] != true } {
            required.push(name);
        }
        let mut property = argument["schema"].as_object().cloned().unwrap_or_default();
        for (key, value) in argument.as_object().into_iter().flatten() {
            let keyword = match key.as_str() {
                "name" | "optional" | "schema" => continue,
                "required" if !value.is_array() => continue,
                "type" if value == "" => continue,
                "desc" => "description",
                other => other,
            };
            property.insert(keyword.to_owned(), value.clone());
        }
        properties.insert(name.to_owned(), property.into());
    }
    object(properties, required)
}

/// Whether what stands in place of a schema is only its `properties`.
pub(super) fn is_map(given: &Value) -> bool {
    let is_keyword = |(key, value): (&String, &Value)| match key.as_str() {
        "type" => value == "object" || plain::has_foreign_type(given),
        "properties" => !value["type"].is_string(),
        "anyOf" | "oneOf" | "allOf" => true,
        other => other.starts_with('$'),
    };
    given.as_object().is_some_and(|map| !map.iter().any(is_keyword))
}

/// Whether a map's values are plainly the types or schemas of arguments, and not of keywords such as `not`.
pub(super) fn are_typed(given: &Value) -> bool {
    let is_argument = |(key, value): (&String, &Value)| {
        !plain::NESTING.contains(&key.as_str()) && value["type"].as_str().and_then(plain::type_name).is_some()
    };
    let Some(map) = given.as_object().filter(|map| !map.is_empty()) else { return false };
    let is_type = |(key, value): (&String, &Value)| {
        !matches!(key.as_str(), "type" | "title" | "description")
            && value.as_str().and_then(plain::type_name).is_some()
    };
    map.iter().all(is_type) || (map.values().all(Value::is_object) && map.iter().any(is_argument))
}

/// The schema for a map from each name to its schema, its type, or a few words about it.
pub(super) fn from_map(map: &Value) -> Value {
    let property = |given: &Value| match given {
        Value::Object(keywords) => {
            let mut keywords = keywords.clone();
            keywords.retain(|keyword, value| keyword != "required" || !value.is_boolean());
            keywords.into()
        }
        Value::String(name) if plain::type_name(name).is_some() => json!({"type": name}),
        Value::String(words) => json!({"description": words}),
        example => json!({"examples": [example]}),
    };
    let arguments = || map.as_object().into_iter().flatten();
    let required = arguments().filter(|(_, given)| given["required"] == true).map(|(name, _)| name.as_str());
    object(arguments().map(|(name, given)| (name.clone(), property(given))).collect(), required.collect())
}

fn object(properties: Map<String, Value>, required: Vec<&str>) -> Value {
    let mut schema = json!({"type": "object", "properties": properties});
    plain::rewrite(&mut schema);
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}
