//! Search in the providers' own terms: the tools that start a conversation, and the answer that loads more.
//!
//! Both take their names from one view, so an answer never refers to a tool that the start lacks. For a
//! catalog that has grown in between, an answer also carries the definition of each tool that it refers to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_catalog::export::{self, Dialect, Names};
use toolcrib_catalog::{Tool, tokens};
use toolcrib_index::{Answer, Style};

use super::reply::{ApiError, ErrorCode};
use crate::mcp::ListedTools;
use toolcrib_gateway::search::View;

/// Anthropic refuses a request with more.
pub(super) const MAX_DEFERRED: usize = 10_000;
/// The longest name that every provider takes.
const MAX_NAME_BYTES: usize = 64;
const ONLY_FOR_PAGES: &str = "Get the next page of a long result, with the arguments that its footer gives.";

/// How a model gets the tools that it finds: as `text`, as `anthropic` tool references, as an `openai` tool
/// search output, or as `definitions` that the client adds to its next request.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    #[default]
    Text,
    Anthropic,
    OpenAi,
    Definitions,
}

impl Format {
    pub fn style(self) -> Style {
        if self == Self::Text { Style::Signatures } else { Style::Definitions }
    }

    /// The dialect of its definitions, given the one that was asked for.
    pub fn dialect(self, asked: Option<Dialect>) -> Result<Dialect, ApiError> {
        let own = match self {
            Self::Text | Self::Definitions => return Ok(asked.unwrap_or(Dialect::Mcp)),
            Self::Anthropic => Dialect::Anthropic,
            Self::OpenAi => Dialect::OpenAiResponses,
        };
        if asked.is_none_or(|asked| asked == own) {
            return Ok(own);
        }
        let advice = "Leave `dialect` out, or use the format \"definitions\".";
        Err(ApiError::new(
            ErrorCode::BadRequest,
            format!("The format {} has the dialect {own}. {advice}", json!(self)),
        ))
    }
}

/// The part of an answer that loads tools.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Loaded")]
pub(super) struct LoadedTools {
    /// The tools that were found and are not listed always, as items of a request's `tools`. Not with `text`.
    definitions: Vec<Value>,
    /// The o200k tokens of `definitions` and the remarks, as this format writes them. Not with `text`.
    loaded_tokens: usize,
    /// With `anthropic`: the `content` of the `tool_result` block.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Vec<Value>>,
    /// With `openai`: the `tool_search_output` item.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Value>,
    /// What the model should know beside the tools.
    #[serde(skip)]
    pub note: String,
}

impl LoadedTools {
    pub fn new(
        listed: &ListedTools,
        answer: &Answer,
        format: Format,
        dialect: Dialect,
        call_id: Option<String>,
    ) -> Self {
        let (view, held) = (&listed.view, held(listed));
        let found = answer.entries.iter().map(|entry| &view.catalog().tools()[entry.hit.tool]);
        let held_as =
            |tool: &Tool| held.iter().find(|(_, held)| held.id() == tool.id()).map(|(name, _)| *name);
        let new: Vec<_> = found.clone().filter(|tool| held_as(tool).is_none()).collect();
        let write = if format == Format::Definitions { definition } else { deferred };
        let definitions = as_tools(new.iter().map(|tool| write(view, tool, dialect)).collect(), dialect);
        let mut note = note(answer, &Vec::from_iter(found.filter_map(held_as)));
        let written = definitions.iter().map(|definition| tokens::count(&definition.to_string()));
        let loaded_tokens = written.sum::<usize>() + tokens::count(&note);

        let content = (format == Format::Anthropic).then(|| {
            // Text beside a reference is refused, so the note goes in only when it is all there is.
            if new.is_empty() {
                return vec![json!({"type": "text", "text": std::mem::take(&mut note)})];
            }
            new.iter()
                .map(|tool| json!({"type": "tool_reference", "tool_name": view.names().name(tool)}))
                .collect()
        });
        let output = (format == Format::OpenAi).then(|| {
            json!({"type": "tool_search_output", "execution": "client", "call_id": call_id, "status": "completed", "tools": definitions})
        });
        Self { definitions, loaded_tokens, content, output, note }
    }
}

/// Never empty when no tool is loaded.
fn note(answer: &Answer, listed: &[&str]) -> String {
    let listed = (!listed.is_empty()).then(|| format!("You already have {}.", listed.join(", ")));
    Vec::from_iter(listed.into_iter().chain(answer.remarks.iter().cloned())).join(" ")
}

/// A tool of the view, under its exported name.
fn definition(view: &View, tool: &Tool, dialect: Dialect) -> Value {
    named(view.names().name(tool), tool, dialect)
}

/// Left to itself, MCP's dialect would keep a bare name, which tools of two servers may share.
fn named(name: &str, tool: &Tool, dialect: Dialect) -> Value {
    let mut written = export::tool(tool, &Names::default(), dialect).json;
    let holder = if dialect == Dialect::OpenAi { &mut written["function"] } else { &mut written };
    holder["name"] = name.into();
    written
}

/// Definitions as the items of a request's `tools`.
fn as_tools(definitions: Vec<Value>, dialect: Dialect) -> Vec<Value> {
    if dialect == Dialect::Gemini && !definitions.is_empty() {
        return vec![json!({"functionDeclarations": definitions})];
    }
    definitions
}

/// The same, for the provider to keep from the model until a search loads it.
pub(super) fn deferred(view: &View, tool: &Tool, dialect: Dialect) -> Value {
    let mut definition = definition(view, tool, dialect);
    definition["defer_loading"] = true.into();
    definition
}

/// The tools that a model holds from the start.
pub(super) fn undeferred(listed: &ListedTools, format: Format, dialect: Dialect) -> Vec<Value> {
    if (format, dialect) == (Format::Text, Dialect::Mcp) {
        return listed.definitions(format.style(), Default::default());
    }
    let mut own = listed.built_in(format.style());
    if format != Format::Text {
        // A loaded tool is called by its own name, so only the pages of a long result need a wrapper.
        own.truncate(2);
        own.iter_mut().skip(1).for_each(|read| read["description"] = ONLY_FOR_PAGES.into());
    }
    let mut tools: Vec<_> = own.iter().filter_map(|tool| built_in_definition(tool, dialect)).collect();
    if let (Format::OpenAi, Some(find)) = (format, tools.first_mut()) {
        *find = json!({"type": "tool_search", "execution": "client", "description": find["description"], "parameters": find["parameters"]});
    }
    tools.extend(held(listed).into_iter().map(|(name, tool)| named(name, tool, dialect)));
    as_tools(tools, dialect)
}

/// Each tool that is listed always, once: under its alias if every provider takes that, or else its exported name.
fn held(listed: &ListedTools) -> Vec<(&str, &Tool)> {
    let names = listed.view.names();
    // The config allows nothing else that a provider would refuse.
    let will_do = |alias: &str| {
        alias.len() <= MAX_NAME_BYTES
            && alias.starts_with(|c: char| c.is_ascii_alphabetic())
            && !alias.contains('.')
            && names.id(alias).is_none()
    };
    let mut held = listed.direct();
    held.sort_by_key(|(alias, tool)| (tool.id(), !will_do(alias)));
    held.dedup_by_key(|(_, tool)| tool.id());
    held.into_iter()
        .map(|(alias, tool)| (if will_do(alias) { alias } else { names.name(tool) }, tool))
        .collect()
}

/// One of toolcrib's own tools in a dialect, with no server in its name.
fn built_in_definition(tool: &Value, dialect: Dialect) -> Option<Value> {
    match dialect {
        Dialect::Mcp => Some(tool.clone()),
        _ => Some(named(tool["name"].as_str()?, &Tool::new("own", tool).ok()?, dialect)),
    }
}
