//! Zed's tool permissions, its default agent profile and its timeout.

use serde_json::Value;

use super::source::{ClientSettings, SettingsSource, fields};
use crate::config::Decision;
use crate::config::clients::entry::timeout;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard::literal;

pub struct ZedSettings {
    /// The last wins.
    layers: Vec<Value>,
}

impl ZedSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        Ok(Self { layers: source.layers()? })
    }
}

impl ClientSettings for ZedSettings {
    fn apply(&self, server: &mut ClientServer) {
        let seconds = self.layers.iter().rev().find_map(|layer| layer["context_server_timeout"].as_f64());
        server.entry.call_timeout = server.entry.call_timeout.or_else(|| timeout(seconds?));
        for layer in &self.layers {
            if layer["disable_ai"] == true {
                server.block("`disable_ai`");
            }
            apply_profile(&layer["agent"], server);
            apply_permissions(&layer["agent"]["tool_permissions"], server);
        }
    }
}

fn apply_profile(agent: &Value, server: &mut ClientServer) {
    let profile = &agent["profiles"][agent["default_profile"].as_str().unwrap_or("write")];
    let tools = &profile["context_servers"][&server.name]["tools"];
    let switched =
        |on: bool| fields(tools).filter(move |(_, is_on)| **is_on == on).map(|(name, _)| literal(name));
    server.add_rules(Decision::Deny, switched(false));
    if profile["enable_all_context_servers"] == false {
        server.allow_only(switched(true).collect());
    }
}

fn apply_permissions(permissions: &Value, server: &mut ClientServer) {
    let prefix = format!("mcp:{}:", server.name);
    let mut ordered =
        Vec::from_iter((permissions["default"] == "deny").then(|| (Decision::Deny, "*".to_owned())));
    for (key, rule) in fields(&permissions["tools"]) {
        let decision = match rule["default"].as_str() {
            Some("allow") => Decision::Allow,
            Some("confirm") => Decision::Confirm,
            Some("deny") => Decision::Deny,
            _ => continue,
        };
        ordered.extend(key.strip_prefix(&prefix).map(|tool| (decision, literal(tool))));
    }
    server.add_ordered_rules(&ordered);
}
