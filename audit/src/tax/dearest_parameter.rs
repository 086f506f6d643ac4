//! The parameter that costs a tool most.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};
use toolcrib_catalog::{Tool, schema, text};

use super::models::ChatModel;
use crate::references::{self, SECTIONS};

/// Only so many of the longest are priced, and only those of at least half the longest's length.
const MAX_PRICED: usize = 3;
/// Every parameter may lead to every definition, so their lengths are compared by this many.
const MAX_MEASURED_DEFINITIONS: usize = 64;

/// One parameter's share.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ParameterTax {
    /// Its name.
    pub name: String,
    /// What it would add to a tool without parameters, with the `$defs` that it uses.
    pub tokens: usize,
}

/// `None` if the tool has no parameters. `bare` is the [`bare_tax`].
pub(super) fn of(tool: &Tool, model: &ChatModel, bare: usize) -> Option<ParameterTax> {
    let root = tool.schema();
    let mut definitions = HashMap::new();
    for section in SECTIONS {
        for (name, definition) in root[section].as_object().into_iter().flatten() {
            definitions.insert(schema::pointer_to(&format!("/{section}"), name), measure(definition));
        }
    }
    let length = |(name, property): (&str, &Value)| {
        let (mut bytes, mut used) = measure(property);
        let mut next = 0;
        while let Some(&pointer) = used.get(next).filter(|_| next < MAX_MEASURED_DEFINITIONS) {
            next += 1;
            let Some((more, inner)) = definitions.get(pointer) else { continue };
            bytes += more;
            for &pointer in inner.iter().take(MAX_MEASURED_DEFINITIONS.saturating_sub(used.len())) {
                used.extend((!used.contains(&pointer)).then_some(pointer));
            }
        }
        name.len() + bytes
    };
    let mut all: Vec<_> = schema::properties(&root).map(|property| (length(property), property)).collect();
    all.sort_by_key(|(length, _)| Reverse(*length));
    let longest = all.first()?.0;
    let priced = all.iter().take(MAX_PRICED).filter(|(length, _)| 2 * length >= longest).filter_map(
        |(_, (name, property))| {
            let tokens = model.tax(&with_schema(alone(&root, name, property))?).saturating_sub(bare);
            Some(ParameterTax { name: text::clip(name, 80), tokens })
        },
    );
    priced.min_by_key(|parameter| Reverse(parameter.tokens))
}

/// The tax of a tool without parameters.
pub(super) fn bare_tax(model: &ChatModel) -> usize {
    with_schema(json!({"type": "object", "properties": {}})).map_or(0, |tool| model.tax(&tool))
}

fn with_schema(schema: Value) -> Option<Tool> {
    Tool::new("s", &json!({"name": "t", "inputSchema": schema})).ok()
}

/// A schema's length, and the definitions that it refers to.
fn measure(schema: &Value) -> (usize, Vec<&str>) {
    let mut used = Vec::from_iter(references::within(schema).into_iter().filter_map(references::definition));
    used.sort_unstable();
    used.dedup();
    (schema.to_string().len(), used)
}

fn alone(root: &Value, name: &str, property: &Value) -> Value {
    let mut alone = json!({"type": "object", "properties": {name: property}});
    if !references::within(property).is_empty() {
        for section in SECTIONS.into_iter().filter(|section| root[section].is_object()) {
            alone[section] = root[section].clone();
        }
        references::remove_unused(&mut alone);
    }
    alone
}
