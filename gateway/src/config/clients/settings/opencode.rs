//! opencode's `tools` and `permission`. Their patterns are over `SERVER_TOOL`, and the last that matches wins.

use serde_json::Value;

use super::source::{ClientSettings, FileScope, SettingsSource, documents, fields, system_folder};
use crate::config::Decision;
use crate::config::clients::entry::timeout;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard;

pub struct OpencodeSettings {
    /// It merges all its files, and the last wins.
    layers: Vec<Value>,
}

impl OpencodeSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        let mut layers = match source.scope {
            FileScope::User => documents(source.client.user_files())?,
            _ => source.layers()?,
        };
        let system = system_folder(
            "/etc/opencode",
            "/Library/Application Support/opencode",
            r"C:\ProgramData\opencode",
        );
        layers.extend(documents([system.join("opencode.json"), system.join("opencode.jsonc")])?);
        Ok(Self { layers })
    }
}

impl ClientSettings for OpencodeSettings {
    fn apply(&self, server: &mut ClientServer) {
        let latest = || self.layers.iter().rev();
        if latest().find_map(|layer| layer["mcp"][&server.name]["enabled"].as_bool()) == Some(false) {
            server.switch_off();
        }
        let milliseconds = latest().find_map(|layer| layer["experimental"]["mcp_timeout"].as_f64());
        server.entry.call_timeout = server.entry.call_timeout.or_else(|| timeout(milliseconds? / 1e3));

        let prefix =
            format!("{}_", server.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"));
        // `permission` wins over the older `tools`, whichever file has it.
        let all = self.layers.iter().flat_map(tool_switches).chain(self.layers.iter().flat_map(permissions));
        let (mut ordered, mut named) = (Vec::new(), Vec::new());
        for (pattern, decision) in all {
            ordered.extend(wildcard::tool_globs(pattern, &prefix).into_iter().map(|glob| (decision, glob)));
        }
        for layer in &self.layers {
            let allowed = permissions(layer).filter(|(_, decision)| *decision == Decision::Allow);
            named.extend(
                allowed.filter_map(|(pattern, _)| pattern.strip_prefix(&prefix)).map(wildcard::to_glob),
            );
            let mut of_agents =
                fields(&layer["agent"]).flat_map(|(_, agent)| tool_switches(agent).chain(permissions(agent)));
            if of_agents
                .any(|(pattern, _)| pattern != "*" && !wildcard::tool_globs(pattern, &prefix).is_empty())
            {
                server.keep_with_client("one of its client's agents has rules of its own for its tools");
            }
        }
        server.add_ordered_rules(&ordered);
        // Switching a tool on, or allowing everything, is opencode's default and no choice about this server.
        server.approvals.allow.retain(|glob| named.contains(glob));
    }
}

fn tool_switches(settings: &Value) -> impl Iterator<Item = (&str, Decision)> {
    let decision = |is_on: &Value| if *is_on == false { Decision::Deny } else { Decision::Allow };
    fields(&settings["tools"]).map(move |(pattern, is_on)| (pattern.as_str(), decision(is_on)))
}

fn permissions(settings: &Value) -> impl Iterator<Item = (&str, Decision)> {
    let permission = &settings["permission"];
    let for_all = permission.is_string().then_some(("*", permission));
    let listed = fields(permission).map(|(pattern, action)| (pattern.as_str(), action));
    for_all.into_iter().chain(listed).filter_map(|(pattern, action)| {
        // An action may depend on a call's input, which for an MCP tool is always `*`.
        match action.as_str().or(action["*"].as_str())? {
            "allow" => Some((pattern, Decision::Allow)),
            "ask" => Some((pattern, Decision::Confirm)),
            "deny" => Some((pattern, Decision::Deny)),
            _ => None,
        }
    })
}
