//! The MCP face: one rmcp handler for every protocol revision and transport.

mod call_tools;
mod elicit;
mod find_tools;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use toolcrib_catalog::{Catalog, Tool, text};
use toolcrib_index::Style;

use crate::call::{Call, Pipeline, Refusal};

/// Most clients list once, so tools to list always are worth a wait, within the five seconds that some allow.
const WAIT_FOR_ALWAYS: Duration = Duration::from_secs(4);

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

    fn listed(&self) -> Vec<rmcp::model::Tool> {
        let (gateway, index) = (self.pipeline.service.gateway(), self.pipeline.service.index());
        let live: Vec<_> = gateway.upstreams.keys().map(String::as_str).collect();
        let mut tools = vec![find_tools::definition(index.catalog(), &live, self.style)];
        if !live.is_empty() {
            let always = gateway.loaded.config.always.iter();
            tools.extend(call_tools::definitions());
            tools
                .extend(always.filter_map(|(name, id)| call_tools::listed_always(index.catalog(), name, id)));
        }
        tools
    }

    async fn find(&self, caller: &str, arguments: &JsonObject) -> CallToolResult {
        let answer =
            async { self.pipeline.usage.find(caller, find_tools::request(arguments, self.style)?).await };
        // Text alone: given structured content too, some hosts show the model only that.
        match answer.await {
            Ok(answer) => CallToolResult::success(vec![ContentBlock::text(answer.text)]),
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
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if request.is_some_and(|request| request.cursor.is_some()) {
            return Err(ErrorData::invalid_params("the list has one page; ask again without a cursor", None));
        }
        for (_, id) in &self.pipeline.service.gateway().loaded.config.always {
            self.pipeline.service.wait_for_id(id, WAIT_FOR_ALWAYS).await;
        }
        Ok(ListToolsResult::with_all_items(self.listed()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let person = elicit::person(&request, &context);
        let (name, arguments) = (request.name.as_ref(), request.arguments.unwrap_or_default());
        let gateway = self.pipeline.service.gateway();
        let always = gateway.loaded.config.always.iter().find(|(listed, _)| listed == name);
        // Everyone who can reach this process runs as the user of its config.
        let caller = self.pipeline.store.owner().to_owned();
        let call = match (name, always) {
            (find_tools::NAME, _) => return Ok(self.find(&caller, &arguments).await.into()),
            (call_tools::READ | call_tools::ANY, _) if !gateway.upstreams.is_empty() => {
                call_tools::request(name, arguments)
            }
            (_, Some((_, id))) => {
                let id = self
                    .pipeline
                    .service
                    .index()
                    .catalog()
                    .replacement(id)
                    .map_or(id.as_str(), Tool::id)
                    .to_owned();
                Ok(Call { id, arguments: arguments.into(), ..Call::default() })
            }
            _ => {
                let listed: Vec<_> = self.listed().into_iter().map(|tool| tool.name).collect();
                let found = if gateway.upstreams.is_empty() {
                    ""
                } else {
                    "; a tool that was found goes through call_tool"
                };
                let message = format!(
                    "there is no tool {}; this server has {}{found}",
                    text::quoted(name),
                    text::some_of(&listed, 10)
                );
                return Err(ErrorData::invalid_params(message, None));
            }
        };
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
