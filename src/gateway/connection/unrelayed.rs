//! What a server offers beside its tools.

use rmcp::model::{
    ClientRequest, ErrorCode, ListPromptsRequest, ListResourceTemplatesRequest, ListResourcesRequest,
    PaginatedRequestParams,
};
use serde_json::json;

use super::Connection;

impl Connection {
    /// Which of "prompts" and "resources" it has. Some SDKs declare both for every server, so it is asked.
    pub async fn unrelayed(&self) -> Vec<&'static str> {
        let Some(info) = self.peer.peer_info() else { return Vec::new() };
        let first = PaginatedRequestParams::default;
        let prompts = ClientRequest::ListPromptsRequest(ListPromptsRequest::with_param(first()));
        let resources = ClientRequest::ListResourcesRequest(ListResourcesRequest::with_param(first()));
        let templates =
            ClientRequest::ListResourceTemplatesRequest(ListResourceTemplatesRequest::with_param(first()));
        let mut kinds = Vec::new();
        if info.capabilities.prompts.is_some() && self.may_have(prompts, "prompts").await {
            kinds.push("prompts");
        }
        if info.capabilities.resources.is_some()
            && (self.may_have(resources, "resources").await
                || self.may_have(templates, "resourceTemplates").await)
        {
            kinds.push("resources");
        }
        kinds
    }

    /// Unless its answer shows that the list under `key` is empty.
    async fn may_have(&self, request: ClientRequest, key: &str) -> bool {
        match self.request(request, self.start_timeout(), None).await {
            Ok(Ok(page)) => {
                let page = json!(page);
                page[key] != json!([]) || page["nextCursor"].is_string()
            }
            Ok(Err(error)) => error.code != ErrorCode::METHOD_NOT_FOUND,
            Err(_) => true,
        }
    }
}
