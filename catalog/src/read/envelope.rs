//! Finding the tool definitions inside a document.

use serde_json::Value;

/// Keys under which MCP clients list servers to launch.
const CONFIG_KEYS: [&str; 4] = ["mcpServers", "mcp_servers", "context_servers", "servers"];

/// The definitions in a tool list, a `tools/list` result or its JSON-RPC reply, or the document itself
/// if it is one tool. `None` if it is none of these.
pub(super) fn definitions(document: &Value) -> Option<Vec<&Value>> {
    let lists = [document, &document["tools"], &document["result"]["tools"]];
    match lists.into_iter().find_map(Value::as_array) {
        Some(list) => Some(list.iter().collect()),
        None => {
            let has = |key: &str| document.get(key).is_some();
            (has("inputSchema") || (has("name") && !has("version"))).then(|| vec![document])
        }
    }
}

/// Whether a document lists servers to launch, not tools.
pub(super) fn is_client_config(document: &Value) -> bool {
    CONFIG_KEYS.iter().any(|key| document.get(key).is_some())
}
