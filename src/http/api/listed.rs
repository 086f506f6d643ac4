//! `/v1/listed`

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolcrib_catalog::Tool;
use toolcrib_gateway::search::most_used_tools;
use toolcrib_gateway::upstream::ListKind;

use super::reply::ApiError;
use super::route::ApiRequest;
use crate::mcp::ListedTools;

/// What an MCP client holds without searching, beside toolcrib's own tools.
#[derive(Serialize, JsonSchema)]
pub(super) struct Listed {
    tools: Vec<DirectTool>,
    prompts: Vec<ListedItem>,
    /// Templates too.
    resources: Vec<ListedItem>,
}

/// A tool that is listed directly.
#[derive(Serialize, JsonSchema)]
struct DirectTool {
    /// What it is listed as.
    name: String,
    id: String,
    server: String,
    /// If it is listed for its use, and so only on stdio: its calls. Null if the config lists it.
    calls: Option<usize>,
}

/// A prompt or a resource, as its server last listed it.
#[derive(Serialize, JsonSchema)]
struct ListedItem {
    server: String,
    /// The name, URI or template that a client asks for it by.
    name: String,
    /// What a person would call it, if that is something else.
    title: Option<String>,
    description: Option<String>,
}

pub(super) async fn get(api: ApiRequest, (): ()) -> Result<Listed, ApiError> {
    let (gateway, caller) = (&api.gateway, &api.caller);
    let listed = ListedTools::of(gateway, gateway.view(caller).await?);
    let direct = |name: &str, tool: &Tool, calls| {
        let [name, id, server] = [name, tool.id(), tool.server()].map(str::to_owned);
        DirectTool { name, id, server, calls }
    };
    let mut tools = Vec::from_iter(listed.direct().into_iter().map(|(name, tool)| direct(name, tool, None)));
    // They tell of the user's own calls.
    if caller.is_user {
        let catalog = listed.view.catalog();
        let used =
            tokio::task::block_in_place(|| most_used_tools(&gateway.registry(), catalog, gateway.store()));
        let used =
            used.iter().filter_map(|used| Some(direct(&used.name, catalog.get(&used.id)?, Some(used.calls))));
        tools.extend(used);
    }
    let (prompts, mut resources) =
        (items(&api, ListKind::Prompts).await, items(&api, ListKind::Resources).await);
    resources.extend(items(&api, ListKind::Templates).await);
    Ok(Listed { tools, prompts, resources })
}

async fn items(api: &ApiRequest, kind: ListKind) -> Vec<ListedItem> {
    let item = |(server, item): (String, Value)| {
        let text = |key: &str| item[key].as_str().map(str::to_owned);
        ListedItem {
            server,
            name: text(kind.name_key()).unwrap_or_default(),
            title: text("title").or(text("name").filter(|_| kind != ListKind::Prompts)),
            description: text("description"),
        }
    };
    api.gateway.relay().last_list(&api.caller, kind).await.into_iter().map(item).collect()
}
