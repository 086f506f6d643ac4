//! Servers and tools that a client switches off somewhere other than in their own entries.

use std::path::Path;

use serde_json::Value;

use super::{Client, Imported, claude};
use crate::config::file::Entry;

/// `folder` holds the file.
pub fn apply(
    client: Client,
    document: &Value,
    folder: &Path,
    servers: &mut [Imported],
) -> Result<(), String> {
    let settings = if client == Client::ClaudeCode { claude::settings(folder)? } else { Vec::new() };
    for server in servers {
        let Imported { name, entry, tie, .. } = server;
        match client {
            Client::GeminiCli => gemini(&document["mcp"], name, entry),
            Client::Opencode => opencode(&document["tools"], name, entry),
            Client::Codex => codex(&document["mcp_servers"][name.as_str()], tie),
            _ => settings.iter().for_each(|settings| claude::apply(settings, server)),
        }
    }
    Ok(())
}

pub fn lists(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|item| item == name))
}

fn gemini(settings: &Value, name: &str, entry: &mut Entry) {
    if lists(&settings["excluded"], name)
        || (settings["allowed"].is_array() && !lists(&settings["allowed"], name))
    {
        entry.enabled = Some(false);
    }
}

/// Its globs are over `SERVER_TOOL`.
fn opencode(tools: &Value, name: &str, entry: &mut Entry) {
    let prefix = format!("{name}_");
    let covers_server = |glob: &str| glob.strip_suffix('*').is_some_and(|start| prefix.starts_with(start));
    for (glob, is_on) in tools.as_object().into_iter().flatten() {
        if covers_server(glob) {
            entry.allow = (*is_on == false).then(Vec::new);
            continue;
        }
        let own = glob.strip_prefix(&prefix).or(glob.strip_prefix("*_"));
        let globs = own.into_iter().chain(glob.starts_with('*').then_some(glob.as_str())).map(str::to_owned);
        match &mut entry.allow {
            _ if *is_on == false => entry.deny.extend(globs),
            Some(allow) => allow.extend(globs),
            None => {}
        }
    }
}

fn codex(raw: &Value, tie: &mut Option<String>) {
    let tools = raw["tools"].as_object().into_iter().flat_map(|tools| tools.values());
    let mut modes = tools.map(|tool| &tool["approval_mode"]).chain([&raw["default_tools_approval_mode"]]);
    if modes.any(|mode| *mode == "prompt" || *mode == "writes") {
        let why = "its client asks before running some of its tools; replace its approval modes with `confirm` under [policy]";
        tie.get_or_insert(why.to_owned());
    }
}
