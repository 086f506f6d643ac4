//! A pruning with the tools that it speaks of, laid out so that two can be compared line by line.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolcrib_audit::prune::Pruning;
use toolcrib_catalog::{Catalog, Hints, Tool, schema, text};

/// References can make a small schema unfold without end.
const MAX_PARAMETERS: usize = 500;
const MAX_DEPTH: usize = 32;
/// Keywords that a line shows in another way, or that say nothing about which arguments are right.
const NOT_CONSTRAINTS: [&str; 15] = [
    "type",
    "enum",
    "description",
    "title",
    "properties",
    "required",
    "items",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    "$defs",
    "definitions",
    "$schema",
    "$id",
];

/// A pruning, with enough of each paired or dropped tool to compare it.
#[derive(Serialize, JsonSchema)]
pub struct Compared {
    #[serde(flatten)]
    report: Pruning,
    tools: Vec<ComparedTool>,
}

/// A tool, for a person to compare with another.
#[derive(Serialize, JsonSchema)]
struct ComparedTool {
    id: String,
    server: String,
    name: String,
    description: String,
    /// What its annotations claim, in words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    hints: String,
    /// Each is followed by those inside it.
    parameters: Vec<ComparedParameter>,
    /// Whether it has more parameters than these.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_cut: bool,
}

/// A parameter at any depth.
#[derive(Serialize, JsonSchema)]
struct ComparedParameter {
    /// Its path, such as `filter.labels[]`.
    name: String,
    /// An enum's values, or the names of the types.
    #[serde(rename = "type")]
    kind: String,
    required: bool,
    /// Its other keywords, such as `default 20, maximum 100`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    constraints: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    description: String,
}

impl Compared {
    /// `report` is about `catalog`.
    pub fn new(report: Pruning, catalog: &Catalog) -> Self {
        let paired = report.pairs.iter().flat_map(|pair| [&pair.a, &pair.b]);
        let dropped = report.drops.iter().flat_map(|drop| [&drop.id, &drop.replacement]);
        let ids: BTreeSet<_> = paired.chain(dropped).collect();
        let tools = ids.into_par_iter().filter_map(|id| catalog.get(id)).map(ComparedTool::new).collect();
        Self { report, tools }
    }
}

impl ComparedTool {
    fn new(tool: &Tool) -> Self {
        let root = tool.schema();
        let mut walk =
            SchemaWalk { root: &root, ancestors: Vec::new(), parameters: Vec::new(), is_cut: false };
        walk.add_inside("", &variants(&root, &root));
        Self {
            id: tool.id().to_owned(),
            server: tool.server().to_owned(),
            name: tool.name().to_owned(),
            description: text::escaped_line(tool.description()),
            hints: hints(tool.hints()),
            parameters: walk.parameters,
            is_cut: walk.is_cut,
        }
    }
}

fn hints(Hints { read_only, destructive }: Hints) -> String {
    let said =
        |(claim, word): (Option<bool>, &str)| Some(format!("{}{word}", if claim? { "" } else { "not " }));
    Vec::from_iter([(read_only, "read-only"), (destructive, "destructive")].into_iter().filter_map(said))
        .join(", ")
}

struct SchemaWalk<'a> {
    root: &'a Value,
    /// The variants of each schema that is being unfolded.
    ancestors: Vec<Vec<&'a Value>>,
    parameters: Vec<ComparedParameter>,
    is_cut: bool,
}

impl<'a> SchemaWalk<'a> {
    /// Adds the properties and the items of the schema at `path`. One that contains itself is unfolded once.
    fn add_inside(&mut self, path: &str, variants: &[&'a Value]) {
        let is_open =
            |variant: &Value| self.ancestors.iter().flatten().any(|open| std::ptr::eq(*open, variant));
        let unopened = Vec::from_iter(variants.iter().copied().filter(|variant| !is_open(variant)));
        self.ancestors.push(unopened.clone());
        for variant in unopened {
            let required: HashSet<_> = schema::required(variant).collect();
            for (name, property) in schema::properties(variant) {
                let path = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
                self.add(path, property, required.contains(name));
            }
            for item in variant
                .get("items")
                .filter(|items| items.is_object())
                .into_iter()
                .chain(schema::list(variant, "items"))
            {
                self.add(format!("{path}[]"), item, false);
            }
        }
        self.ancestors.pop();
    }

    fn add(&mut self, name: String, schema: &'a Value, required: bool) {
        if self.parameters.len() == MAX_PARAMETERS || self.ancestors.len() > MAX_DEPTH {
            self.is_cut = true;
            return;
        }
        let variants = variants(self.root, schema);
        let description =
            variants.iter().map(|variant| schema::description(variant)).find(|text| !text.is_empty());
        self.parameters.push(ComparedParameter {
            name: name.clone(),
            kind: type_name(&variants),
            required,
            constraints: constraints(&variants),
            description: text::escaped_line(description.unwrap_or_default()),
        });
        self.add_inside(&name, &variants);
    }
}

/// `schema`, and all that it refers to or combines, each once.
fn variants<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let (mut all, mut seen, mut next) = (vec![schema], HashSet::from([std::ptr::from_ref(schema)]), 0);
    while let Some(&variant) = all.get(next) {
        next += 1;
        let target = variant["$ref"].as_str().and_then(|reference| schema::resolve(root, reference));
        let branches = schema::COMBINATORS.iter().flat_map(|keyword| schema::list(variant, keyword));
        all.extend(
            target.into_iter().chain(branches).filter(|other| seen.insert(std::ptr::from_ref(*other))),
        );
    }
    all
}

fn type_name(variants: &[&Value]) -> String {
    let names = |variant: &&Value| -> Vec<String> {
        match schema::list(variant, "enum") {
            [] => schema::types(variant).map(str::to_owned).collect(),
            values => values.iter().map(Value::to_string).collect(),
        }
    };
    let names: Vec<_> = variants.iter().flat_map(names).collect();
    if names.is_empty() { "any".to_owned() } else { names.join(" | ") }
}

/// Sorted, since the order of a schema's keys is no difference.
fn constraints(variants: &[&Value]) -> String {
    let keywords = variants.iter().filter_map(|variant| variant.as_object()).flatten();
    let constraints = keywords.filter(|(keyword, _)| !NOT_CONSTRAINTS.contains(&keyword.as_str()));
    let written: BTreeSet<_> = constraints.map(|(keyword, value)| format!("{keyword} {value}")).collect();
    Vec::from_iter(written).join(", ")
}
