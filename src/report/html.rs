//! Reports as one HTML file, to open from disk or send to someone.

use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use toolcrib_audit::Audit;
use toolcrib_audit::prune::Pruning;
use toolcrib_catalog::{Catalog, Tool, schema, text};

use super::page;

const DESCRIPTION_CHARS: usize = 1_200;
const TYPE_CHARS: usize = 200;

/// The audit as a page that needs no other file and no network.
pub fn audit(report: &Audit) -> anyhow::Result<String> {
    Ok(page::AUDIT.render(report)?)
}

/// A pruning as such a page.
pub fn prune(report: &Compared) -> anyhow::Result<String> {
    Ok(page::PRUNE.render(report)?)
}

/// A pruning, with enough of each paired tool to compare it.
#[derive(Serialize, JsonSchema)]
pub struct Compared {
    #[serde(flatten)]
    report: Pruning,
    tools: Vec<Value>,
}

impl Compared {
    /// `report` is about `catalog`.
    pub fn new(report: Pruning, catalog: &Catalog) -> Self {
        let ids: BTreeSet<_> = report.pairs.iter().flat_map(|pair| [&pair.a, &pair.b]).collect();
        let tools = ids.into_iter().filter_map(|id| catalog.get(id)).map(compared).collect();
        Self { report, tools }
    }
}

fn compared(tool: &Tool) -> Value {
    let root = tool.schema();
    let required: HashSet<_> = schema::required(&root).collect();
    let parameter = |(name, schema): (&str, &Value)| {
        let kind = text::clip(&type_name(&root, schema), TYPE_CHARS);
        json!({"name": name, "type": kind, "required": required.contains(name)})
    };
    json!({
        "id": tool.id(),
        "server": tool.server(),
        "name": tool.name(),
        "description": text::clip(&text::one_line(tool.description()), DESCRIPTION_CHARS),
        "parameters": Vec::from_iter(schema::properties(&root).map(parameter)),
    })
}

/// An enum's values, or the names of the types, one level deep.
fn type_name(root: &Value, schema: &Value) -> String {
    let schema = schema::follow(root, schema);
    let branches = schema::COMBINATORS.iter().flat_map(|keyword| schema::list(schema, keyword));
    let names = |schema: &Value| -> Vec<String> {
        match schema::list(schema, "enum") {
            [] => schema::types(schema).map(str::to_owned).collect(),
            values => values.iter().map(Value::to_string).collect(),
        }
    };
    let all = std::iter::once(schema).chain(branches.map(|branch| schema::follow(root, branch)));
    let names: Vec<_> = all.flat_map(names).collect();
    if names.is_empty() { "any".to_owned() } else { names.join(" | ") }
}
