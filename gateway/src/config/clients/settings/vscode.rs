//! VS Code's `chat.mcp` settings, and the servers that are switched off in its interface.

use serde_json::Value;

use super::editor_state::DisabledServers;
use super::server_lists;
use super::source::{ClientSettings, SettingsSource, documents, items};
use crate::config::clients::server::ClientServer;

pub struct VsCodeSettings {
    /// The last wins.
    layers: Vec<Value>,
    disabled: DisabledServers,
    /// How the ids of this file's servers start.
    id_prefix: &'static str,
}

impl VsCodeSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        let user_files = source.user_files();
        let user_folder = user_files.first().and_then(|file| file.parent()).unwrap_or(source.folder());
        Ok(Self {
            layers: documents([user_folder.join("settings.json"), source.folder().join("settings.json")])?,
            disabled: DisabledServers::read(
                user_folder,
                source.project(),
                &["mcp.enablement"],
                disabled_ids,
            )?,
            id_prefix: if source.project().is_some() { "mcp.config.ws" } else { "mcp.config.usrlocal" },
        })
    }

    fn setting(&self, key: &str) -> Option<&Value> {
        self.layers.iter().rev().find_map(|layer| layer.get(key))
    }
}

impl ClientSettings for VsCodeSettings {
    fn apply(&self, server: &mut ClientServer) {
        if self.setting("chat.mcp.access").is_some_and(|access| access == "none") {
            server.block("`chat.mcp.access`");
        } else if self.setting("chat.mcp.enabled").is_some_and(|enabled| enabled == false) {
            server.block("`chat.mcp.enabled`");
        } else if server_lists::denies(self.setting("chat.mcp.deniedServers").into_iter(), server) {
            server.block("`chat.mcp.deniedServers`");
        } else if !server_lists::allows(self.setting("chat.mcp.allowedServers").into_iter(), server) {
            server.block("`chat.mcp.allowedServers`");
        } else if self.setting("chat.mcp.access").is_some_and(|access| access == "registry") {
            // Only the registry knows which of the servers are its own.
            server.block("`chat.mcp.access`, unless it is in the registry");
        }
        let name = server.name.clone();
        self.disabled.apply(server, |id| {
            id.strip_prefix(self.id_prefix)
                .and_then(|id| id.split_once('.'))
                .is_some_and(|(_, own)| own == name)
        });
    }
}

/// From pairs of an id and whether it is on.
fn disabled_ids(pairs: &Value) -> Vec<String> {
    items(pairs)
        .filter(|pair| pair[1] == false)
        .filter_map(|pair| pair[0].as_str())
        .map(str::to_owned)
        .collect()
}
