//! A tool on one line.

use std::collections::HashSet;

use serde_json::Value;

use super::labels::{comment, effect_tag, id};
use super::repeated_text::RepeatedText;
use super::syntax::{grouped, key, literal, short_object};
use crate::{Tool, schema, text};

const SUMMARY_CHARS: usize = 72;
/// A shorter first sentence is a heading.
const HEADING_BYTES: usize = 20;
const MAX_ALTERNATIVES: usize = 6;
/// Through how many unions and arrays a type is followed.
const MAX_DEPTH: usize = 3;

/// The id and the opening of the description.
pub fn one_liner(tool: &Tool) -> String {
    with_summary(id(tool), tool, &text::one_line(tool.description()))
}

/// The same with all that a call needs: the required parameters, and the type of each that is not a string.
/// `…` stands for the others.
pub fn short_call(tool: &Tool, repeated: &RepeatedText) -> String {
    let root = tool.schema();
    let target = schema::follow(&root, &root);
    let parts = schema::list(target, "allOf").iter().map(|part| schema::follow(&root, part));
    let parts: Vec<_> = [&root, target].into_iter().chain(parts).collect();
    let mut required = HashSet::new();
    let mut parameters = Vec::new();
    for name in parts.iter().flat_map(|part| schema::required(part)).filter(|name| required.insert(*name)) {
        let property = parts.iter().find_map(|part| part["properties"].get(name));
        parameters.push(match property.map(|property| short_type(&root, property, MAX_DEPTH)) {
            Some(written) if written != "string" => format!("{}: {written}", key(name)),
            _ => key(name),
        });
    }
    let has_others = |part: &&Value| {
        schema::properties(part).any(|(name, _)| !required.contains(name)) || !alternatives(part).is_empty()
    };
    parameters.extend(parts.iter().any(has_others).then(|| "…".to_owned()));
    let call = format!("{}({}){}", id(tool), parameters.join(", "), effect_tag(tool));
    with_summary(call, tool, &repeated.description(tool))
}

fn with_summary(start: String, tool: &Tool, description: &str) -> String {
    let description = text::without_links(description);
    let first = text::sentences(&description).next().filter(|first| first.len() >= HEADING_BYTES);
    match comment(tool, &text::clip(first.unwrap_or(&description), SUMMARY_CHARS)) {
        Some(comment) => format!("{start} {comment}"),
        None => start,
    }
}

fn alternatives(schema: &Value) -> Vec<&Value> {
    ["anyOf", "oneOf"].iter().flat_map(|keyword| schema::list(schema, keyword)).collect()
}

/// A type without its constraints. Of an object it gives only the required names.
fn short_type(root: &Value, schema: &Value, depth: usize) -> String {
    let schema = schema::follow(root, schema);
    let Some(depth) = depth.checked_sub(1) else { return "any".to_owned() };
    let values = schema.get("const").into_iter().chain(schema::list(schema, "enum"));
    let mut members: Vec<_> = values.map(literal).collect();
    if members.is_empty() {
        let branches = alternatives(schema).into_iter().chain(schema::list(schema, "allOf").first());
        members.extend(branches.take(2 * MAX_ALTERNATIVES).map(|branch| short_type(root, branch, depth)));
    }
    if members.is_empty() {
        let mut types = Vec::from_iter(schema::types(schema));
        types.dedup();
        members.extend(types.into_iter().take(MAX_ALTERNATIVES).map(|name| match name {
            "array" => format!("{}[]", grouped(short_type(root, &schema["items"], depth))),
            "object" => short_object(schema),
            other => key(other),
        }));
    }
    let mut seen = HashSet::new();
    // That a required value may be null is of no use to a caller.
    let is_nullable = members.len() > 1;
    members.retain(|member| !(is_nullable && member == "null") && seen.insert(member.clone()));
    if members.len() > MAX_ALTERNATIVES {
        members.splice(MAX_ALTERNATIVES - 1.., ["…".to_owned()]);
    }
    if members.is_empty() { "any".to_owned() } else { members.join("|") }
}
