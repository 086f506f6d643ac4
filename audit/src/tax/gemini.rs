//! Gemini reduces a schema to a few keywords. Each generation then counts what is left in its own way.

use serde_json::{Map, Value, json};
use toolcrib_catalog::{Tool, schema};

use super::inline_refs::inlined;
use super::rendering::Rendering;

/// Gemini 3 shows the model a compact declaration, in which a special token stands for each quote.
pub(super) fn render_3(tool: &Tool) -> Rendering {
    let (mut declaration, mut rendering) = declaration(tool);
    declaration.sort_all_objects();
    rendering.pieces.push(format!("declaration:{}", tool.name()));
    write(&declaration, &mut rendering.pieces);
    rendering.extra = SCALE * (rendering.pieces.len() + 1) as f64;
    rendering
}

/// Gemini 2.5's rendering is not known. This is a fit to its bills.
pub(super) fn render_2_5(tool: &Tool) -> Rendering {
    let (declaration, mut rendering) = declaration(tool);
    rendering.pieces.extend([tool.name(), tool.description()].map(str::to_owned));
    rendering.extra = 19.0;
    for root in [&declaration["parameters"], &declaration["response"]] {
        for node in schema::reachable(root) {
            let values = words(node.schema, &mut rendering);
            rendering.extra += 2.0 * SCALE * values as f64;
            let nested = !std::ptr::eq(node.schema, &declaration["parameters"])
                && node.schema.get("properties").is_some();
            rendering.extra += if nested { 32.0 } else { 0.0 };
            let required: std::collections::HashSet<_> = schema::required(node.schema).collect();
            for (name, property) in schema::properties(node.schema) {
                rendering.pieces.extend([name, name].map(str::to_owned));
                rendering.extra +=
                    if required.contains(name) && property["nullable"] != true { 8.5 } else { 12.2 };
            }
        }
    }
    rendering
}

/// Gemini 2.0, and any Gemini on Vertex, reports little more than the words.
pub(super) fn render_2_0(tool: &Tool) -> Rendering {
    let (declaration, mut rendering) = declaration(tool);
    rendering.pieces.extend([tool.name(), tool.description()].map(str::to_owned));
    rendering.extra = 1.0;
    for node in [&declaration["parameters"], &declaration["response"]].into_iter().flat_map(schema::reachable)
    {
        words(node.schema, &mut rendering);
        rendering
            .pieces
            .extend(node.property.into_iter().chain(schema::required(node.schema)).map(str::to_owned));
        rendering.extra += f64::from(node.property.is_some());
    }
    rendering
}

/// Gemini's tokens for each o200k token.
pub(super) const SCALE: f64 = 1.04;

/// Adds a schema's description and enum values as pieces, and says how many values there were.
fn words(schema: &Value, rendering: &mut Rendering) -> usize {
    let values = schema::list(schema, "enum");
    rendering
        .pieces
        .extend(values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    rendering.pieces.push(schema::description(schema).to_owned());
    values.len()
}

fn declaration(tool: &Tool) -> (Value, Rendering) {
    let mut rendering = Rendering { description: tool.description().to_owned(), ..Default::default() };
    let mut declaration = json!({});
    if !tool.description().is_empty() {
        declaration["description"] = tool.description().into();
    }
    // MCP clients do not pass `outputSchema` on, so only a response schema in Gemini's own form is billed.
    let response = tool.output_schema().filter(|_| !tool.json().contains("\"outputSchema\":"));
    for (key, schema) in [("parameters", tool.has_schema().then(|| tool.schema())), ("response", response)] {
        if let Some(schema) = schema {
            declaration[key] = reduce(&inlined(schema), &mut rendering);
        }
    }
    (declaration, rendering)
}

fn reduce(schema: &Value, rendering: &mut Rendering) -> Value {
    rendering.note(schema);
    let mut out = Map::new();
    let members = schema::COMBINATORS.iter().flat_map(|keyword| schema::list(schema, keyword));
    let (nulls, members): (Vec<_>, Vec<_>) =
        members.partition(|member| *schema::get(member, "type") == "null");
    match members.into_iter().map(|member| reduce(member, rendering)).collect::<Vec<_>>().as_mut_slice() {
        [] => {}
        [Value::Object(only)] => out.append(only),
        several => drop(out.insert("anyOf".into(), several.to_vec().into())),
    }
    if !nulls.is_empty()
        || *schema::get(schema, "nullable") == true
        || schema::types(schema).any(|name| name == "null")
    {
        out.insert("nullable".into(), true.into());
    }
    for key in ["description", "title", "enum", "required"] {
        if let Some(value) = schema.get(key).filter(|value| **value != "" && **value != json!([])) {
            out.insert(key.into(), value.clone());
        }
    }
    if let Some(name) = schema::types(schema).find(|name| *name != "null") {
        out.insert("type".into(), name.to_uppercase().into());
    }
    if let Some(items) = schema.get("items") {
        out.insert("items".into(), reduce(items, rendering));
    }
    let properties: Map<_, _> = schema::properties(schema)
        .map(|(name, property)| (name.to_owned(), reduce(property, rendering)))
        .collect();
    if !properties.is_empty() {
        out.insert("properties".into(), properties.into());
    }
    out.into()
}

/// Bare keys and no spaces. A string is a piece of its own.
fn write(value: &Value, pieces: &mut Vec<String>) {
    let push = |pieces: &mut Vec<String>, text: &str| {
        pieces.last_mut().into_iter().for_each(|last| last.push_str(text))
    };
    let separator = |at| if at == 0 { "" } else { "," };
    match value {
        Value::String(text) => pieces.extend([text.clone(), String::new()]),
        Value::Array(items) => {
            push(pieces, "[");
            for (at, item) in items.iter().enumerate() {
                push(pieces, separator(at));
                write(item, pieces);
            }
            push(pieces, "]");
        }
        Value::Object(map) => {
            push(pieces, "{");
            for (at, (key, item)) in map.iter().enumerate() {
                push(pieces, &format!("{}{key}:", separator(at)));
                write(item, pieces);
            }
            push(pieces, "}");
        }
        scalar => push(pieces, &scalar.to_string()),
    }
}
