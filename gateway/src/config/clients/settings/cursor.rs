//! Cursor's permissions, and the servers that are switched off in its interface or its CLI.

use serde_json::Value;

use super::editor_state::DisabledServers;
use super::source::{ClientSettings, FileScope, SettingsSource, children, documents, strings};
use crate::config::Decision;
use crate::config::clients::client::applications_folder;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard;

const DISABLED_KEYS: [&str; 2] = ["cursor/disabledMcpServers", "cursor/disabledGlobalMcpServers"];

pub struct CursorSettings {
    permissions: Vec<Value>,
    disabled: DisabledServers,
    /// A list of names for each project.
    disabled_in_cli: Vec<Value>,
    is_of_project: bool,
}

impl CursorSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        let files = ["permissions.json", "cli-config.json", "cli.json"].map(|name| source.beside(name));
        let ids = |list: &Value| strings(list).map(str::to_owned).collect();
        let user_folder = applications_folder().join("Cursor/User");
        let disabled = match source.scope {
            FileScope::Other(_) => DisabledServers::default(),
            _ => DisabledServers::read(&user_folder, source.project(), &DISABLED_KEYS, ids)?,
        };
        let projects = children(&source.folder().join("projects"));
        Ok(Self {
            permissions: documents(files.concat())?,
            disabled,
            disabled_in_cli: documents(projects.iter().map(|project| project.join("mcp-disabled.json")))?,
            is_of_project: source.project().is_some(),
        })
    }
}

impl ClientSettings for CursorSettings {
    fn apply(&self, server: &mut ClientServer) {
        let name = server.name.clone();
        self.disabled.apply(server, |id| {
            if self.is_of_project {
                id.starts_with("project-") && id.ends_with(&format!("-{name}"))
            } else {
                id.strip_prefix("user-").unwrap_or(id) == name
            }
        });
        if self.disabled_in_cli.iter().flat_map(strings).any(|disabled| disabled == name) {
            server
                .keep_with_client("Cursor's CLI has it switched off in a project, and it would be on there");
        }
        let prefix = format!("{name}:");
        for file in &self.permissions {
            let denied = strings(&file["permissions"]["deny"]);
            let denied = denied.filter_map(|rule| rule.strip_prefix("Mcp(")?.strip_suffix(')'));
            server.add_rules(Decision::Deny, denied.flat_map(|rule| wildcard::tool_globs(rule, &prefix)));
            let allowed = strings(&file["mcpAllowlist"]).filter_map(|rule| rule.strip_prefix(&prefix));
            server.add_rules(Decision::Allow, allowed.map(wildcard::to_glob));
        }
    }
}
