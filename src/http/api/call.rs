//! `/v1/call`

use axum::Json;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use toolcrib_catalog::export::Dialect;
use toolcrib_gateway::call::arguments::unquoted;

use super::reply::{ApiError, ErrorCode};
use super::route::ApiRequest;
use crate::mcp::ListedTools;
use crate::report::tool_result::CallReply;
use toolcrib_gateway::call::{Call, Refusal};

pub(super) const ERRORS: &[ErrorCode] = &[
    ErrorCode::UnknownTool,
    ErrorCode::Denied,
    ErrorCode::Unapproved,
    ErrorCode::NoServer,
    ErrorCode::InvalidArguments,
    ErrorCode::OutcomeUnknown,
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

pub(super) async fn post(api: ApiRequest, Json(params): Json<Params>) -> Result<CallReply, ApiError> {
    let Params { id, arguments, dialect, read_only, dry_run, idempotency_key } = params;
    let listed = ListedTools::now(&api.gateway, &api.caller).await?;
    let named = named(&listed, id, arguments)?;
    let call = Call {
        dialects: dialect.map_or_else(|| Dialect::ALL.into(), |dialect| vec![dialect]),
        read_only: read_only || named.read_only,
        dry_run: dry_run || named.dry_run,
        idempotency_key: idempotency_key.filter(|key| !key.is_empty()).or(named.idempotency_key),
        ..named
    };
    let context = api.caller.into();
    let mut output = api.gateway.call(&context, call).await?;
    let dry_run = output.dry_run.take();
    Ok(CallReply::new(api.gateway.first_page(&context, output).await, dry_run))
}

/// The call that a model means, so that a client can pass on any tool use as it came.
fn named(listed: &ListedTools, id: String, arguments: Value) -> Result<Call, Refusal> {
    if id == "find_tools" && listed.view.tool(&id).is_none() {
        return Err(Refusal::Unknown(
            "find_tools is not called here. Post its arguments to /v1/find.".into(),
        ));
    }
    if !listed.wraps(&id) {
        let id = listed.aliased(&id).map(str::to_owned).unwrap_or(id);
        return Ok(Call { id, arguments, ..Call::default() });
    }
    listed.unwrapped(&id, serde_json::from_value(unquoted(arguments)).unwrap_or_default())
}
