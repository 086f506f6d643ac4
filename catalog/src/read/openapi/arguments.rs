//! An operation's parameters and body as one object of arguments.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::operation::Operation;
use super::request;
use super::spec::Spec;
use crate::schema;

/// OpenAPI says to ignore parameters for these: the HTTP client sets them.
const CLIENT_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];
/// In Swagger 2, the rest of a parameter is its schema.
const NOT_SCHEMA: [&str; 7] =
    ["name", "in", "required", "collectionFormat", "allowEmptyValue", "style", "explode"];
/// A body with any of these says more than a list of fields can.
const NOT_FLAT: [&str; 12] = [
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "patternProperties",
    "minProperties",
    "maxProperties",
    "items",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
];

#[derive(Default)]
struct Arguments {
    properties: Map<String, Value>,
    required: Vec<String>,
}

/// What a schema in the document describes.
#[derive(Clone, Copy)]
enum Declared<'a> {
    Whole(&'a Value),
    /// For a stream, such as JSON Lines.
    EachItem(&'a Value),
}

/// The schema of the arguments, whose `$ref`s still point into the document.
pub(super) fn schema<'a>(operation: &Operation<'a>, spec: &mut Spec<'a>) -> Result<Value, String> {
    let mut arguments = Arguments::default();
    let (parameters, given) = (parameters(operation, spec)?, &operation.body["requestBody"]);
    for name in undeclared(operation.path, &parameters) {
        arguments.add(name, "path", json!({"type": "string"}), true);
    }
    // A body that is described in another file is still a body.
    let mut body = Some(spec.follow(given)?).filter(|body| body.is_object()).unwrap_or(given);
    for parameter in parameters {
        let (name, place) = identity(parameter);
        if place == "body" {
            // The operation's own comes before its path's.
            body = if body.is_object() { body } else { parameter };
        } else if !(place == "header" && CLIENT_HEADERS.contains(&name.to_ascii_lowercase().as_str())) {
            let schema = declared_schema(parameter, spec)?
                .map_or_else(|| inline_schema(parameter), Declared::into_schema);
            arguments.add(
                name,
                place,
                described(schema, parameter),
                place == "path" || parameter["required"] == true,
            );
        }
    }
    if body.is_object() {
        spec.spend_on(body)?;
        arguments.add_body(body, spec)?;
    }
    let mut schema = json!({"type": "object", "properties": arguments.properties});
    if !arguments.required.is_empty() {
        schema["required"] = arguments.required.into();
    }
    Ok(schema)
}

impl Declared<'_> {
    fn into_schema(self) -> Value {
        match self {
            Self::Whole(schema) => schema.clone(),
            Self::EachItem(schema) => json!({"type": "array", "items": schema}),
        }
    }
}

impl Arguments {
    /// A name that is taken gets its place in front: `query_id`.
    fn add(&mut self, name: &str, place: &str, schema: Value, required: bool) {
        let mut name = name.to_owned();
        if self.properties.contains_key(&name) {
            name = format!("{place}_{name}");
        }
        while self.properties.contains_key(&name) {
            name = format!("{name}_{}", self.properties.len());
        }
        self.required.extend(required.then(|| name.clone()));
        self.properties.insert(name, schema);
    }

    /// The body's fields stand beside the parameters where that means the same. Otherwise it is one argument.
    fn add_body<'a>(&mut self, body: &'a Value, spec: &mut Spec<'a>) -> Result<(), String> {
        let declared = declared_schema(body, spec)?.unwrap_or(Declared::Whole(&Value::Null));
        let mut referring = match declared {
            Declared::Whole(schema) => spec.chain(schema)?,
            Declared::EachItem(_) => Vec::new(),
        };
        let fields = referring.pop().unwrap_or(&Value::Null);
        let adds_to_target = |schema: &&Value| {
            NOT_FLAT.iter().chain(&["properties", "required"]).any(|keyword| schema.get(keyword).is_some())
        };
        spec.spend_on(fields)?;
        let read_only = request::read_only_names(spec.document, fields);
        let sent = || schema::properties(fields).filter(|(name, _)| !read_only.contains(*name));
        let needed: HashSet<_> = schema::required(fields).filter(|name| !read_only.contains(*name)).collect();
        let flat = schema::properties(fields).next().is_some()
            && !referring.iter().any(adds_to_target)
            && NOT_FLAT.iter().all(|keyword| fields.get(keyword).is_none())
            && fields.get("additionalProperties").is_none_or(|more| more == false)
            && needed.iter().all(|name| fields["properties"].get(name).is_some())
            && request::subtypes(spec.document, fields).is_empty()
            && (body["required"] == true || needed.is_empty())
            && sent().all(|(name, _)| !self.properties.contains_key(name));
        if flat {
            for (name, field) in sent() {
                self.add(name, "body", field.clone(), needed.contains(name));
            }
        } else {
            self.add("body", "request", described(declared.into_schema(), body), body["required"] == true);
        }
        Ok(())
    }
}

/// The operation's parameters, and those of its path that it does not override. Those in the path come first.
fn parameters<'a>(operation: &Operation<'a>, spec: &mut Spec<'a>) -> Result<Vec<&'a Value>, String> {
    let (mut seen, mut parameters) = (HashSet::new(), Vec::new());
    for parameter in operation.with_items().flat_map(|of| schema::list(of, "parameters")) {
        let parameter = spec.follow(parameter)?;
        spec.spend_on(parameter)?;
        if !identity(parameter).0.is_empty() && seen.insert(identity(parameter)) {
            parameters.push(parameter);
        }
    }
    parameters.sort_by_key(|parameter| parameter["in"] != "path");
    Ok(parameters)
}

/// The name and the place. A whole query string needs no name.
fn identity(parameter: &Value) -> (&str, &str) {
    let place = parameter["in"].as_str().unwrap_or("query");
    (parameter["name"].as_str().unwrap_or(if place == "querystring" { place } else { "" }), place)
}

/// The variables of a path for which there is no parameter, under any name.
fn undeclared<'a>(path: &'a str, parameters: &[&Value]) -> Vec<&'a str> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\+?([\pL_][\w.-]*)[}:=*]").expect("the pattern is tested"));
    let found = VARIABLE.captures_iter(path).filter_map(|found| Some(found.get(1)?.as_str()));
    let mut variables = Vec::from_iter(found.unique());
    let names: HashSet<_> = parameters.iter().map(|parameter| identity(parameter).0).collect();
    let is_short = parameters.iter().filter(|parameter| parameter["in"] == "path").count() < variables.len();
    variables.retain(|name| is_short && !names.contains(name));
    variables
}

/// The `schema` of a parameter or body, or that of its content: one that says something and is JSON, if there is
/// a choice.
fn declared_schema<'a>(holder: &'a Value, spec: &mut Spec<'a>) -> Result<Option<Declared<'a>>, String> {
    if let Some(schema) = holder.get("schema") {
        return Ok(Some(Declared::Whole(schema)));
    }
    let mut choices = Vec::new();
    for (media_type, content) in holder["content"].as_object().into_iter().flatten() {
        let content = spec.follow(content)?;
        let declared = match (content.get("itemSchema"), content.get("schema")) {
            (Some(item), whole) if whole.is_none_or(|whole| whole.get("items").is_none()) => {
                Declared::EachItem(item)
            }
            (_, Some(whole)) => Declared::Whole(whole),
            _ => continue,
        };
        let media_type = media_type.to_ascii_lowercase();
        let is_plain_json =
            media_type.split(';').next().is_some_and(|name| name.trim() == "application/json");
        choices.push(((!is_plain_json, !media_type.contains("json")), declared));
    }
    let whole = |declared: &Declared<'a>| match *declared {
        Declared::Whole(schema) => Some(schema::follow(spec.document, schema)),
        Declared::EachItem(_) => None,
    };
    // "Any object" says something, but less than another choice's fields do.
    let has_fields = choices.iter().filter_map(|(_, it)| whole(it)).any(|it| it.get("properties").is_some());
    let is_blank = |schema: &Value| {
        schema.as_object().is_none_or(Map::is_empty) || (has_fields && *schema == json!({"type": "object"}))
    };
    let best =
        choices.into_iter().min_by_key(|(order, declared)| (whole(declared).is_some_and(is_blank), *order));
    Ok(best.map(|(_, declared)| declared))
}

fn inline_schema(parameter: &Value) -> Value {
    let mut schema = parameter.as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| !NOT_SCHEMA.contains(&key.as_str()));
    schema.into()
}

fn described(schema: Value, holder: &Value) -> Value {
    let mut schema = if schema.is_object() { schema } else { json!({}) };
    if !schema::description(holder).is_empty() {
        schema["description"] = holder["description"].clone();
    }
    if holder["deprecated"] == true {
        schema["deprecated"] = true.into();
    }
    schema
}
