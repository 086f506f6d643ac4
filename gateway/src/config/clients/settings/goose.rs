//! Goose's `permission.yaml`, which knows a tool as `EXTENSION__TOOL`.

use serde_json::Value;

use super::source::{ClientSettings, SettingsSource, documents, strings};
use crate::config::Decision;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard::literal;

const LISTS: [(&str, Decision); 3] =
    [("always_allow", Decision::Allow), ("ask_before", Decision::Confirm), ("never_allow", Decision::Deny)];

pub struct GooseSettings {
    permissions: Vec<Value>,
}

impl GooseSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        Ok(Self { permissions: documents(source.beside("permission.yaml"))? })
    }
}

impl ClientSettings for GooseSettings {
    fn apply(&self, server: &mut ClientServer) {
        let prefix = format!("{}__", server.name.to_lowercase().replace(char::is_whitespace, ""));
        for (list, decision) in LISTS {
            // The lists beside `user` are a model's guesses.
            let tools = self.permissions.iter().flat_map(|file| strings(&file["user"][list]));
            server.add_rules(decision, tools.filter_map(|tool| tool.strip_prefix(&prefix)).map(literal));
        }
    }
}
