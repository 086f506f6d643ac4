//! Writing a tool, or a whole catalog, in a dialect.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::loss::{Loss, Losses};
use super::names::Names;
use super::written::Written;
use super::{draft_2020, gemini, names, provider, root, rules, subschemas};
use crate::dialect::Definition;
use crate::{Catalog, Tool, schema, text};

const MAX_GEMINI_DECLARATIONS: usize = 512;
/// The fields of an MCP definition that reach every provider. The server is part of the name.
const CARRIED: [&str; 4] = ["name", "description", "inputSchema", "server"];

/// A catalog in a dialect.
#[derive(Clone, Debug)]
pub struct Export {
    pub(super) dialect: Dialect,
    /// Every tool, in the catalog's order.
    pub tools: Vec<Written>,
}

impl Export {
    /// Why the provider would refuse this many tools in one request, if it would.
    pub fn excess(&self) -> Option<String> {
        (self.dialect == Dialect::Gemini && self.tools.len() > MAX_GEMINI_DECLARATIONS).then(|| {
            let count = text::thousands(self.tools.len());
            format!(
                "Gemini takes at most {MAX_GEMINI_DECLARATIONS} declarations a request, and these are {count}"
            )
        })
    }

    /// The value of a request's `tools` field or, for MCP, a `tools/list` result.
    pub fn into_json(self) -> Value {
        let tools = Value::from_iter(self.tools.into_iter().map(|tool| tool.json));
        let under = |key: &str, value| Value::from_iter([(key, value)]);
        match self.dialect {
            Dialect::Mcp => under("tools", tools),
            Dialect::Gemini if tools != json!([]) => vec![under("functionDeclarations", tools)].into(),
            _ => tools,
        }
    }
}

/// Writes every tool of the catalog that `names` was made from, with the settings that the dialect has too.
pub fn catalog(catalog: &Catalog, names: &Names, dialect: Dialect) -> Export {
    let write = |one| {
        let mut written = tool(one, names, dialect);
        provider::restore_fields(one, dialect, &mut written);
        written
    };
    Export { dialect, tools: catalog.tools().par_iter().map(write).collect() }
}

/// Writes one tool of the catalog that `names` was made from. For Gemini it is one function declaration.
/// For MCP it keeps its own name, and gets a `server` field. Settings such as `defer_loading` are left out:
/// they belong to a whole request, which the caller is making.
pub fn tool(tool: &Tool, names: &Names, dialect: Dialect) -> Written {
    let original = tool.definition();
    let definition = Definition::of(&original);
    let mut losses: Losses = definition.left_behind().map(|key| Loss::Field(key.to_owned())).collect();
    let is_openai = matches!(dialect, Dialect::OpenAi | Dialect::OpenAiResponses);
    if definition.takes_text() && !is_openai {
        losses.insert(Loss::Changed("a tool that takes free text got one string argument, `input`"));
    }
    let mcp = definition.to_mcp();
    if dialect == Dialect::Mcp {
        return with_server(tool, mcp, losses);
    }
    let fields = mcp.as_object().into_iter().flatten();
    let dropped = fields.filter(|(key, value)| !CARRIED.contains(&key.as_str()) && !value.is_null());
    losses.extend(dropped.map(|(key, _)| Loss::Field(key.clone())));
    let (schema, parameters) = accepted_schema(&mcp["inputSchema"], dialect, &mut losses);

    let mut json = json!({});
    if dialect == Dialect::OpenAiResponses {
        json["type"] = "function".into();
    }
    json["name"] = names.name(tool).into();
    if !tool.description().is_empty() {
        json["description"] = tool.description().into();
    }
    if definition.takes_text() && is_openai {
        losses.remove(&Loss::Field("format".to_owned()));
        let json = provider::text_tool(json, definition.field("format"), dialect);
        return Written { json, parameters, losses: losses.into_iter().collect() };
    }
    json[if dialect == Dialect::Anthropic { "input_schema" } else { "parameters" }] = schema;
    match dialect {
        Dialect::OpenAi => json = json!({"type": "function", "function": json}),
        // Left unset, Responses tries strict mode, in which every parameter is required.
        Dialect::OpenAiResponses => json["strict"] = false.into(),
        _ => {}
    }
    Written { json, parameters, losses: losses.into_iter().collect() }
}

fn with_server(tool: &Tool, mut json: Value, mut losses: Losses) -> Written {
    json["server"] = tool.server().into();
    let suffix_moves = |copy: Tool| copy.id() != tool.id() && copy.fingerprint() != tool.fingerprint();
    if tool.id().contains('~') && Tool::new(tool.server(), &json).is_ok_and(suffix_moves) {
        losses
            .insert(Loss::Changed("an id that ends in a hash of the definition will read back with another"));
    }
    Written { json, parameters: BTreeMap::new(), losses: losses.into_iter().collect() }
}

fn accepted_schema(
    original: &Value,
    dialect: Dialect,
    losses: &mut Losses,
) -> (Value, BTreeMap<String, String>) {
    let original = &draft_2020::upgraded(original, losses);
    let mut schema = root::as_one_object(original, losses);
    if matches!(dialect, Dialect::OpenAi | Dialect::OpenAiResponses) {
        root::fit_for_openai(&mut schema, losses);
    }
    if dialect == Dialect::Gemini {
        schema = gemini::subset(&schema, original, losses);
    }
    let renamed = rules::Pattern::for_parameters(dialect)
        .map(|pattern| names::rename_parameters(&mut schema, pattern))
        .unwrap_or_default();
    if !renamed.is_empty() {
        losses.insert(Loss::Changed("parameters were renamed, so calls must be mapped back"));
    }
    if dialect != Dialect::Gemini && schema != *original {
        subschemas::repair_references(&mut schema, original);
    }
    if matches!(dialect, Dialect::OpenAi | Dialect::OpenAiResponses) {
        // This means the same, and OpenAI has refused arrays without it.
        subschemas::visit(&mut schema, &mut |node| {
            if schema::types(node).any(|name| name == "array") && node.get("items").is_none() {
                node["items"] = json!({});
                losses.insert(Loss::Changed("an array without items got `items: {}`"));
            }
        });
    }
    (schema, renamed)
}
