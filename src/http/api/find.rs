//! `/v1/find`

use axum::Json;
use axum::extract::Query;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_catalog::export::Dialect;
use toolcrib_index::{MAX_QUERY_CHARS, MIN_MAX_TOKENS, QueryError, Style};

use super::native::{Format, LoadedTools};
use super::reply::{ApiError, ErrorCode};
use super::route::ApiRequest;
use crate::mcp::{self, ListedTools};
use crate::report::search::{self, Search};
use toolcrib_gateway::search::Found;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object")]
pub(super) struct Params {
    /// One step in a few words, or a tool's id.
    #[schemars(length(min = 1, max = MAX_QUERY_CHARS), example = &"send email")]
    query: String,
    /// Search only this server.
    #[schemars(with = "Option<String>")]
    server: Option<Value>,
    /// The most o200k tokens of the answer: by default 1,000, or 4,000 for an id or for definitions.
    #[schemars(with = "Option<usize>", range(min = MIN_MAX_TOKENS))]
    max_tokens: Option<Value>,
    /// How many results to skip.
    #[schemars(with = "Option<usize>")]
    offset: Option<Value>,
    #[serde(default)]
    format: Format,
    /// How `definitions` writes tools. The default is `mcp`.
    dialect: Option<Dialect>,
    /// The id of the `tool_search_call`. `openai` needs it, and no other format takes it.
    call_id: Option<String>,
    /// Also say why each tool ranks where it does, in fields that are not stable: any version may change them.
    /// Such a search is not logged as usage.
    #[serde(default)]
    explain: bool,
}

/// What a search found.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Answer")]
pub(super) struct FindReply {
    #[serde(flatten)]
    search: Search,
    #[serde(flatten)]
    loaded: Option<LoadedTools>,
}

pub(super) async fn post(api: ApiRequest, Json(params): Json<Params>) -> Result<FindReply, ApiError> {
    find(api, params).await
}

pub(super) async fn get(api: ApiRequest, Query(params): Query<Params>) -> Result<FindReply, ApiError> {
    find(api, params).await
}

async fn find(api: ApiRequest, params: Params) -> Result<FindReply, ApiError> {
    let Params { query, server, max_tokens, offset, format, dialect, call_id, explain } = params;
    let call_id = call_id.filter(|id| !id.is_empty());
    if let Some(mistake) = mismatch(format, dialect.is_some(), call_id.is_some()) {
        return Err(ApiError::new(ErrorCode::BadRequest, mistake));
    }
    let dialect = format.dialect(dialect)?;
    let query = if format == Format::Text { query } else { with_id(&api, query).await? };
    // A client passes these on as the model wrote them, so they are read as `find_tools` reads them.
    let arguments = json!({"query": query, "server": server, "max_tokens": max_tokens, "offset": offset});
    let request = mcp::find_request(&arguments.as_object().cloned().unwrap_or_default(), format.style())
        .map_err(|error| ApiError::new(ErrorCode::BadRequest, format!("Cannot search: {error:#}.")))?;
    let context = api.caller.clone().into();
    let found = if explain {
        api.gateway.find_unlogged(&context, &request).await
    } else {
        api.gateway.find(&context, &request).await
    };
    let Found { answer, view, index } = found.map_err(cannot_search)?;

    let mut search = Search::new(&index, &answer);
    if explain {
        let whole = view.derive("catalog tokens", |view| Ok(search::catalog_tokens(view.catalog()))).await?;
        tokio::task::block_in_place(|| search.explain(&index, &query, &answer, *whole));
    }
    if format.style() == Style::Signatures {
        return Ok(FindReply { search, loaded: None });
    }
    let loaded = LoadedTools::new(&ListedTools::of(&api.gateway, view), &answer, format, dialect, call_id);
    search.answer.clone_from(&loaded.note);
    Ok(FindReply { search, loaded: Some(loaded) })
}

/// Ignored, a field of another format would seem to have been applied.
fn mismatch(format: Format, has_dialect: bool, has_call_id: bool) -> Option<&'static str> {
    match (format, has_call_id) {
        (Format::OpenAi, true) => None,
        (Format::OpenAi, false) => {
            Some("The format \"openai\" needs `call_id`, the id of the tool_search_call.")
        }
        (_, true) => Some("Only the format \"openai\" takes `call_id`. Leave it out, or use that format."),
        (Format::Text, _) if has_dialect => {
            Some("A text answer has no dialect. Leave `dialect` out, or use the format \"definitions\".")
        }
        _ => None,
    }
}

/// A model that loads tools knows them by their exported names, and asks for one by that.
async fn with_id(api: &ApiRequest, query: String) -> anyhow::Result<String> {
    let view = api.gateway.view(&api.caller).await?;
    Ok(view.names().id(query.trim()).map(str::to_owned).unwrap_or(query))
}

fn cannot_search(error: anyhow::Error) -> ApiError {
    let code = match error.downcast_ref() {
        Some(QueryError::Model(_)) => return error.into(),
        Some(_) => ErrorCode::BadRequest,
        // The server that was asked for has no list.
        None => ErrorCode::Unavailable,
    };
    ApiError::new(code, format!("Cannot search: {error:#}."))
}
