//! `/v1/tools`

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_catalog::Tool;
use toolcrib_catalog::export::{self, Dialect};
use toolcrib_catalog::signature::{Signature, one_liner};

use super::native::{self, Format, MAX_DEFERRED};
use super::reply::ApiError;
use super::reply::Written;
use super::route::ApiRequest;
use crate::mcp::ListedTools;
use toolcrib_gateway::search::View;

const SIGNATURE_TOKENS: usize = 4_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListParams {
    #[serde(default)]
    format: Format,
    /// How `text` and `definitions` write tools. The default is `mcp`.
    dialect: Option<Dialect>,
}

/// How a conversation starts.
#[derive(Serialize, JsonSchema)]
pub(super) struct Start {
    /// The `tools` of the first request to the model.
    tools: Vec<Arc<Written<Value>>>,
    /// How many tools a search can find.
    tool_count: usize,
}

pub(super) async fn list(api: ApiRequest, Query(params): Query<ListParams>) -> Result<Start, ApiError> {
    let (format, dialect) = (params.format, params.format.dialect(params.dialect)?);
    let listed = ListedTools::of(&api.gateway, api.gateway.settled_view(&api.caller).await?);
    let first = native::undeferred(&listed, format, dialect);
    let mut tools = first.iter().map(shared).collect::<Result<Vec<_>, _>>()?;
    let all = listed.view.catalog().tools();
    // Beyond the limit, the client declares each tool when it is found.
    if format == Format::Anthropic && all.len() <= MAX_DEFERRED {
        let (always, deferred) = (listed.direct(), listed.view.derive("deferred tools", deferred).await?);
        let is_unlisted = |tool: &Tool| always.iter().all(|(_, listed)| listed.id() != tool.id());
        let unlisted = all.iter().zip(&*deferred).filter(|(tool, _)| is_unlisted(tool));
        tools.extend(unlisted.map(|(_, written)| written.clone()));
    }
    Ok(Start { tools, tool_count: all.len() })
}

fn deferred(view: &View) -> anyhow::Result<Vec<Arc<Written<Value>>>> {
    view.catalog()
        .tools()
        .iter()
        .map(|tool| shared(&native::deferred(view, tool, Dialect::Anthropic)))
        .collect()
}

fn shared(definition: &Value) -> anyhow::Result<Arc<Written<Value>>> {
    Written::new(definition).map(Arc::new)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Id {
    /// The tool's id, its exported name, an alias, or a name that only it has.
    #[schemars(length(min = 1), example = &"chat__send_email")]
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OneParams {
    /// How to write the definition. By default it is as it arrived.
    dialect: Option<Dialect>,
}

/// One tool.
#[derive(Serialize, JsonSchema)]
pub(super) struct WholeTool {
    id: String,
    server: String,
    /// What its server calls it.
    name: String,
    /// What it is called where a search loads it.
    exported_name: String,
    /// Whether it is known only to read, by its annotations as the config corrects them.
    read_only: bool,
    /// It as a typed call, as a model reads it.
    signature: String,
    definition: Value,
    /// Each parameter that the dialect had to rename, and its own name.
    renamed_parameters: BTreeMap<String, String>,
    /// What the dialect could not carry.
    losses: Vec<String>,
}

pub(super) async fn one(
    api: ApiRequest,
    (Path(Id { id }), Query(params)): (Path<Id>, Query<OneParams>),
) -> Result<WholeTool, ApiError> {
    let view = api.gateway.settled_view(&api.caller).await?;
    let listed = ListedTools::of(&api.gateway, view.clone());
    tokio::task::block_in_place(|| {
        let tool = api.gateway.look_up(&view, listed.aliased(&id).unwrap_or(&id))?;
        let as_it_arrived =
            || export::Written { json: tool.definition(), parameters: BTreeMap::new(), losses: Vec::new() };
        let written =
            params.dialect.map_or_else(as_it_arrived, |dialect| export::tool(tool, view.names(), dialect));
        Ok(WholeTool {
            id: tool.id().to_owned(),
            server: tool.server().to_owned(),
            name: tool.name().to_owned(),
            exported_name: view.names().name(tool).to_owned(),
            read_only: tool.hints().read_only == Some(true),
            signature: Signature::new(tool)
                .within(SIGNATURE_TOKENS)
                .map_or_else(|| one_liner(tool), |(text, _)| text),
            definition: written.json,
            renamed_parameters: written.parameters,
            losses: written.losses.iter().map(ToString::to_string).collect(),
        })
    })
}
