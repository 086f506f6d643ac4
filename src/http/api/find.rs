//! `/v1/find`

use axum::Json;
use axum::extract::Query;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_catalog::export::Dialect;
use toolcrib_index::{MAX_QUERY_CHARS, MIN_MAX_TOKENS, QueryError, Style};

use super::native::{Format, Loaded};
use super::{Code, Context, Error};
use crate::mcp::{self, Surface};
use crate::report::search::{self, Search};
use crate::service::Found;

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
pub(super) struct Answer {
    #[serde(flatten)]
    search: Search,
    #[serde(flatten)]
    loaded: Option<Loaded>,
}

pub(super) async fn post(context: Context, Json(params): Json<Params>) -> Result<Answer, Error> {
    find(context, params).await
}

pub(super) async fn get(context: Context, Query(params): Query<Params>) -> Result<Answer, Error> {
    find(context, params).await
}

async fn find(context: Context, params: Params) -> Result<Answer, Error> {
    let Params { query, server, max_tokens, offset, format, dialect, call_id, explain } = params;
    let call_id = call_id.filter(|id| !id.is_empty());
    if let Some(mistake) = mismatch(format, dialect.is_some(), call_id.is_some()) {
        return Err(Error::new(Code::BadRequest, mistake));
    }
    let dialect = format.dialect(dialect)?;
    let query = if format == Format::Text { query } else { with_id(&context, query).await? };
    // A client passes these on as the model wrote them, so they are read as `find_tools` reads them.
    let arguments = json!({"query": query, "server": server, "max_tokens": max_tokens, "offset": offset});
    let request = mcp::find_request(&rmcp::model::object(arguments), format.style())
        .map_err(|error| Error::new(Code::BadRequest, format!("Cannot search: {error:#}.")))?;
    let found = if explain {
        context.service().find(&context.caller, request).await
    } else {
        context.pipeline.usage.find(&context.caller, request).await
    };
    let Found { answer, view, index } = found.map_err(cannot_search)?;

    let mut search = Search::new(&index, &answer);
    if explain {
        let whole = view.derive("catalog tokens", |view| Ok(search::catalog_tokens(view.catalog()))).await?;
        tokio::task::block_in_place(|| search.explain(&index, &query, &answer, *whole));
    }
    if format.style() == Style::Signatures {
        return Ok(Answer { search, loaded: None });
    }
    let loaded = Loaded::new(&Surface::of(context.service(), view), &answer, format, dialect, call_id);
    search.answer.clone_from(&loaded.note);
    Ok(Answer { search, loaded: Some(loaded) })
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
async fn with_id(context: &Context, query: String) -> anyhow::Result<String> {
    let view = context.service().view(&context.caller.scope).await?;
    Ok(view.names().id(query.trim()).map(str::to_owned).unwrap_or(query))
}

fn cannot_search(error: anyhow::Error) -> Error {
    let code = match error.downcast_ref() {
        Some(QueryError::Model(_)) => return error.into(),
        Some(_) => Code::BadRequest,
        // The server that was asked for has no list.
        None => Code::Unavailable,
    };
    Error::new(code, format!("Cannot search: {error:#}."))
}
