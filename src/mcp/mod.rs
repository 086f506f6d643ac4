//! The MCP face: one rmcp handler for every protocol revision and transport.

mod call_tools;
mod elicit;
mod find_tools;
mod surface;

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use toolcrib_catalog::{Catalog, Tool};
use toolcrib_index::Style;

pub use find_tools::request as find_request;
pub use surface::Surface;

use crate::access::Caller;
use crate::call::{Call, Pipeline, Refusal};

/// Answers MCP requests. It holds no state of a connection's own.
#[derive(Clone)]
pub struct Handler {
    pub pipeline: Arc<Pipeline>,
    /// How `find_tools` writes tools.
    pub style: Style,
}

/// The tools that a model would hold instead of `catalog`, for an audit to price.
pub fn listed_in_place_of(catalog: &Catalog) -> Vec<Tool> {
    let listed = std::iter::once(find_tools::definition(catalog, &[], Style::Signatures))
        .chain(call_tools::definitions());
    listed.filter_map(|tool| Tool::new("listed", &serde_json::json!(tool)).ok()).collect()
}

impl Handler {
    /// Serves one client on stdin and stdout, until it closes them.
    pub async fn serve_stdio(self) -> anyhow::Result<()> {
        match self.serve(rmcp::transport::stdio()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Over HTTP, the guard has said who is asking. On stdio it is the user.
    fn caller(&self, context: &RequestContext<RoleServer>) -> Result<Caller, ErrorData> {
        let Some(request) = context.extensions.get::<Parts>() else {
            return Ok(self.pipeline.user());
        };
        let caller = request.extensions.get().cloned();
        caller.ok_or_else(|| ErrorData::internal_error("the request was not authenticated", None))
    }

    async fn find(&self, caller: &Caller, arguments: &JsonObject) -> CallToolResult {
        let answer =
            async { self.pipeline.usage.find(caller, find_tools::request(arguments, self.style)?).await };
        // Text alone: given structured content too, some hosts show the model only that.
        match answer.await {
            Ok(found) => CallToolResult::success(vec![ContentBlock::text(found.answer.text)]),
            Err(error) => call_tools::failure(&format!("Cannot search: {error:#}.")),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "Most tools are not listed. Search for them with find_tools before each new kind of step.",
            )
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if request.is_some_and(|request| request.cursor.is_some()) {
            return Err(ErrorData::invalid_params("the list has one page; ask again without a cursor", None));
        }
        let scope = self.caller(&context)?.scope;
        let surface = Surface::settled(&self.pipeline.service, &scope).await.map_err(internal)?;
        Ok(ListToolsResult::with_all_items(surface.listed(self.style)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let person = elicit::person(&request, &context);
        let (name, arguments) = (request.name.as_ref(), request.arguments.unwrap_or_default());
        let caller = self.caller(&context)?;
        if name == find_tools::NAME {
            // A client that hangs up frees its place among the requests in flight, so its search must not wait on.
            let found = context.ct.run_until_cancelled(self.find(&caller, &arguments)).await;
            return Ok(found.unwrap_or_else(|| call_tools::failure("The search was cancelled.")).into());
        }
        let surface = Surface::now(&self.pipeline.service, &caller.scope).await.map_err(internal)?;
        let unlisted = || ErrorData::invalid_params(surface.unlisted(name), None);
        let call = surface.call(name, arguments).ok_or_else(unlisted)?;
        let relayed =
            async { call_tools::relay(&self.pipeline, Call { caller, person, ..call? }, &context).await };
        Ok(match relayed.await {
            Ok(result) => result.into(),
            Err(Refusal::Ask { question, ticket }) => {
                CallToolResponse::InputRequired(elicit::input_required(question, ticket))
            }
            Err(refusal) => call_tools::failure(&refusal.to_string()).into(),
        })
    }
}

fn internal(error: anyhow::Error) -> ErrorData {
    ErrorData::internal_error(format!("{error:#}"), None)
}
