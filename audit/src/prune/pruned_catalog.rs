//! The pruned catalog as a file.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use toolcrib_catalog::{Catalog, Tool};

#[derive(Default, Serialize)]
struct Server<'a> {
    server: &'a str,
    tools: Vec<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dropped: Vec<Value>,
    /// So that a tool keeps its id when the one that it clashed with is gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    id_suffixes: Vec<&'a str>,
}

/// A JSON list of servers, each with the definitions that it keeps and the ids that it lost. Reading it gives
/// the same servers and ids.
pub fn catalog_json(pruned: &Catalog) -> serde_json::Result<String> {
    let mut servers = BTreeMap::<&str, Server>::new();
    for tool in pruned.tools() {
        let server = servers.entry(tool.server()).or_default();
        server.tools.push(definition(tool)?);
        server.id_suffixes.extend(tool.id().strip_prefix(&format!("{}__{}~", tool.server(), tool.name())));
    }
    let mut dropped: Vec<_> = pruned.replaced().collect();
    dropped.sort_by_key(|(tool, _)| tool.id());
    for (tool, replacement) in dropped {
        let record = json!({"id": tool.id(), "replacement": pruned.tools()[replacement].id()});
        servers.entry(tool.server()).or_default().dropped.push(record);
    }
    let servers: Vec<_> = servers.into_iter().map(|(server, rest)| Server { server, ..rest }).collect();
    Ok(serde_json::to_string_pretty(&servers)? + "\n")
}

/// Untouched, unless its own `server` field was overridden by `NAME=PATH` and would win when read back.
fn definition(tool: &Tool) -> serde_json::Result<Box<RawValue>> {
    let mut definition = tool.definition();
    if definition["server"].as_str().is_some_and(|own| !own.is_empty() && own != tool.server()) {
        definition["server"] = tool.server().into();
    }
    serde_json::value::to_raw_value(&definition)
}
