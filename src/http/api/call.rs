//! `/v1/call`

use axum::Json;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_audit::arguments::unquoted;
use toolcrib_catalog::export::Dialect;

use super::{Code, Context, Error};
use crate::call::{Call, CallOutput, DryRun, Refusal};
use crate::mcp::Surface;

pub(super) const ERRORS: &[Code] = &[
    Code::UnknownTool,
    Code::Denied,
    Code::Unapproved,
    Code::NoServer,
    Code::InvalidArguments,
    Code::OutcomeUnknown,
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub(super) struct Params {
    /// The tool's id, its exported name or a name that only it has; or a name from `/v1/tools`.
    #[schemars(example = &"chat__list_channels")]
    id: String,
    /// An object, or that object as JSON text.
    #[serde(default)]
    arguments: Value,
    /// The dialect that the model read the tool in. It is needed only if dialects rename a parameter differently.
    dialect: Option<Dialect>,
    /// Refuse a tool that is not known to be read-only.
    #[serde(default)]
    read_only: bool,
    /// Check the call, and send nothing.
    #[serde(default)]
    dry_run: bool,
    /// A repeat with this key returns the first result and does not run again.
    idempotency_key: Option<String>,
}

/// What the tool answered.
#[derive(Serialize, JsonSchema)]
pub(super) struct ToolResult {
    /// MCP content blocks.
    #[schemars(with = "Vec<JsonObject>")]
    content: Vec<ContentBlock>,
    structured_content: Option<Value>,
    /// Whether the tool itself reports a failure.
    is_error: bool,
    /// Only for a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    dry_run: Option<DryRun>,
}

pub(super) async fn post(context: Context, Json(params): Json<Params>) -> Result<ToolResult, Error> {
    let Params { id, arguments, dialect, read_only, dry_run, idempotency_key } = params;
    let surface = Surface::now(context.service(), &context.caller.scope).await?;
    let named = named(&surface, id, arguments)?;
    let call = Call {
        caller: context.caller,
        dialects: dialect.map_or_else(|| Dialect::ALL.into(), |dialect| vec![dialect]),
        read_only: read_only || named.read_only,
        dry_run: dry_run || named.dry_run,
        idempotency_key: idempotency_key.filter(|key| !key.is_empty()).or(named.idempotency_key),
        ..named
    };
    let CallOutput { result, dry_run } = context.pipeline.run(call).await?;
    let CallToolResult { content, structured_content, is_error, .. } = result;
    Ok(ToolResult { content, structured_content, is_error: is_error == Some(true), dry_run })
}

/// The call that a model means, so that a client can pass on any tool use as it came.
fn named(surface: &Surface, id: String, arguments: Value) -> Result<Call, Refusal> {
    if id == "find_tools" && surface.view.tool(&id).is_none() {
        return Err(Refusal::Unknown(
            "find_tools is not called here. Post its arguments to /v1/find.".into(),
        ));
    }
    if !surface.wraps(&id) {
        let id = surface.aliased(&id).map(str::to_owned).unwrap_or(id);
        return Ok(Call { id, arguments, ..Call::default() });
    }
    surface.unwrapped(&id, serde_json::from_value(unquoted(arguments)).unwrap_or_default())
}
