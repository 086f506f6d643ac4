//! The MCP face: one rmcp handler for every protocol revision and transport.

mod find_tools;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use toolcrib_catalog::{Catalog, Tool, text};
use toolcrib_index::Style;

use crate::live::LiveIndex;

/// Answers MCP requests. It holds no state of a connection's own.
#[derive(Clone)]
pub struct Handler {
    /// What it searches.
    pub index: LiveIndex,
    /// How `find_tools` writes tools.
    pub style: Style,
}

/// The tools that a model would hold instead of `catalog`, for an audit to price.
pub fn listed_in_place_of(catalog: &Catalog) -> Vec<Tool> {
    let listed = [find_tools::definition(catalog, Style::Signatures)];
    listed.iter().filter_map(|tool| Tool::new("listed", &serde_json::json!(tool)).ok()).collect()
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
        Ok(ListToolsResult::with_all_items(vec![find_tools::definition(
            self.index.current().catalog(),
            self.style,
        )]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name != find_tools::NAME {
            let message =
                format!("there is no tool {}; this server has find_tools", text::quoted(&request.name));
            return Err(ErrorData::invalid_params(message, None));
        }
        let answer = async {
            let request = find_tools::request(&request.arguments.unwrap_or_default(), self.style)?;
            self.index.find(request).await
        };
        // Text alone: given structured content too, some hosts show the model only that.
        Ok(match answer.await {
            Ok(answer) => CallToolResult::success(vec![ContentBlock::text(answer.text)]),
            Err(error) => {
                CallToolResult::error(vec![ContentBlock::text(format!("Cannot search: {error:#}."))])
            }
        }
        .into())
    }
}
