//! The definition of `find_tools`, and its arguments.

use anyhow::{Context, bail};
use serde_json::{Map, Value, json};
use toolcrib_catalog::{Catalog, text};
use toolcrib_index::{DEFAULT_MAX_TOKENS, MIN_MAX_TOKENS, Request, Style};

pub const NAME: &str = "find_tools";

/// Agents ignore a search tool unless it says what it covers, but each name is paid for on every request.
const SERVER_LIST_BYTES: usize = 480;

/// `live` are the config's servers, which are named even before their tools are known.
pub fn definition(catalog: &Catalog, live: &[&str], style: Style) -> Value {
    let mut servers = catalog.servers_by_size();
    let unlisted: Vec<_> = live.iter().filter(|server| !servers.contains(server)).collect();
    let tools =
        if unlisted.is_empty() { text::counted(catalog.tools().len(), "tool") } else { "tools".into() };
    servers.extend(unlisted);
    let mut bytes = 0;
    let named = servers.iter().take_while(|server| {
        bytes += server.len() + 2;
        bytes <= SERVER_LIST_BYTES
    });
    let (returns, size) = match style {
        Style::Signatures => ("typed signatures", format!("Default {DEFAULT_MAX_TOKENS}")),
        Style::Definitions => ("JSON definitions", "Answer size".to_owned()),
    };
    let description = format!(
        "Search {tools} that are not listed. Use it whenever you lack a tool, before saying that something cannot be \
         done. Ask for all of a task's steps at once. Returns {returns}. Servers: {}.",
        text::escaped(&text::some_of(&servers, named.count().max(1))),
    );
    let schema = json!({
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "description": "One step a line, in a few English words: action, object, service. Or a tool's id."
            },
            "server": {"type": "string", "description": "Only this server"},
            "max_tokens": {"type": "integer", "minimum": MIN_MAX_TOKENS, "description": size},
            "offset": {"type": "integer", "minimum": 0, "description": "Results to skip"}
        },
        "required": ["query"]
    });
    let annotations = json!({"readOnlyHint": true, "openWorldHint": false});
    json!({"name": NAME, "description": description, "inputSchema": schema, "annotations": annotations})
}

/// Models send `null` and `""` for arguments that they mean to leave out, and numbers as strings.
pub fn request(arguments: &Map<String, Value>, style: Style) -> anyhow::Result<Request> {
    const NAMES: [&str; 4] = ["query", "server", "max_tokens", "offset"];
    if let Some(unknown) = arguments.keys().find(|name| !NAMES.contains(&name.as_str())) {
        bail!("there is no argument {}; the arguments are {}", text::quoted(unknown), NAMES.join(", "));
    }
    let given = |name: &str| arguments.get(name).filter(|value| !value.is_null() && *value != "");
    let string = |name: &str| {
        let read = |value: &Value| {
            value.as_str().map(str::to_owned).with_context(|| format!("`{name}` must be a string"))
        };
        given(name).map(read).transpose()
    };
    let number = |name: &str| {
        let read = |value: &Value| {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
            let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
            whole
                .map(|number| number as usize)
                .with_context(|| format!("`{name}` must be a whole number, 0 or more"))
        };
        given(name).map(read).transpose()
    };
    Ok(Request {
        query: string("query")?.context("`query` is required, such as {\"query\": \"create issue\"}")?,
        server: string("server")?,
        max_tokens: number("max_tokens")?,
        offset: number("offset")?.unwrap_or(0),
        style,
        ..Request::default()
    })
}
