//! Servers and tools that a client switches off somewhere other than in their own entries.

use std::path::Path;

use serde_json::Value;

use super::{Client, Imported};
use crate::config::file::Entry;
use crate::config::syntax;

/// `folder` holds the file.
pub fn apply(
    client: Client,
    document: &Value,
    folder: &Path,
    servers: &mut [Imported],
) -> Result<(), String> {
    let settings = if client == Client::ClaudeCode { claude_settings(folder)? } else { Vec::new() };
    for Imported { name, entry, tie, .. } in servers {
        match client {
            Client::GeminiCli => gemini(&document["mcp"], name, entry),
            Client::Opencode => opencode(&document["tools"], name, entry),
            _ => settings.iter().for_each(|settings| claude(settings, name, entry, tie)),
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

fn claude_settings(folder: &Path) -> Result<Vec<Value>, String> {
    let moved = crate::paths::from_env("CLAUDE_CONFIG_DIR").filter(|moved| moved == folder);
    let folder = moved.unwrap_or_else(|| folder.join(".claude"));
    let files = ["settings.json", "settings.local.json"].map(|name| folder.join(name));
    let read = |file: &Path| {
        toolcrib_catalog::read_text(file)
            .and_then(|text| syntax::json(&text))
            .map_err(|cause| format!("{} may deny some of its tools, but {cause}", file.display()))
    };
    files.iter().filter(|file| file.is_file()).map(|file| read(file)).collect()
}

fn claude(settings: &Value, name: &str, entry: &mut Entry, tie: &mut Option<String>) {
    if lists(&settings["disabledMcpjsonServers"], name) {
        entry.enabled = Some(false);
    }
    entry.deny.extend(claude_rules(&settings["permissions"]["deny"], name));
    if !claude_rules(&settings["permissions"]["ask"], name).is_empty() {
        let why = "its client asks before running some of its tools; move those rules from `permissions.ask` to \
                   `confirm` under [policy]";
        tie.get_or_insert(why.to_owned());
    }
}

/// The globs of the server's tools that rules such as `mcp__SERVER` and `mcp__SERVER__TOOL` cover.
fn claude_rules(rules: &Value, name: &str) -> Vec<String> {
    let server = format!("mcp__{}", name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"));
    let rests =
        rules.as_array().into_iter().flatten().filter_map(|rule| rule.as_str()?.strip_prefix(&server));
    let globs = rests.filter_map(|rest| if rest.is_empty() { Some("*") } else { rest.strip_prefix("__") });
    globs.map(str::to_owned).collect()
}
