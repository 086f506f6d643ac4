//! Codex's approval modes, an administrator's requirements, and other files that switch a server off.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;
use toolcrib_catalog::text::escaped;

use super::source::{
    ClientSettings, SettingsSource, documents, fields, is_working_directory, items, strings, system_folder,
};
use crate::config::Decision;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard::literal;
use crate::config::file::ServerEntry;

pub struct CodexSettings {
    /// Each may have a table for the same server.
    layers: Vec<Value>,
    requirements: Vec<Value>,
    /// The root and the config of each project that the user's file knows.
    projects: Vec<(PathBuf, Value)>,
}

impl CodexSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        let system = system_folder("/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex");
        let mut layers = source.layers()?;
        layers.extend(documents([system.join("managed_config.toml")])?);
        let mut projects = Vec::new();
        for (root, _) in fields(&source.document["projects"]) {
            let file = Path::new(root).join(".codex/config.toml");
            if file != source.path {
                // Codex does not start in a project whose file is broken.
                let configs = documents([file]).unwrap_or_default();
                projects.extend(configs.into_iter().map(|config| (root.into(), config)));
            }
        }
        Ok(Self { layers, requirements: documents([system.join("requirements.toml")])?, projects })
    }
}

impl ClientSettings for CodexSettings {
    fn apply(&self, server: &mut ClientServer) {
        let name = server.name.clone();
        let mut lists = self.requirements.iter().filter_map(|file| file.get("mcp_servers"));
        if lists.any(|list| !has_identity(&list[&name]["identity"], &server.entry)) {
            server.block("requirements.toml");
        }
        let tables = || self.layers.iter().map(|layer| &layer["mcp_servers"][&name]);
        if tables().rev().find_map(|table| table["enabled"].as_bool()) == Some(false) {
            server.switch_off();
        }
        for table in tables() {
            server.add_rules(Decision::Deny, strings(&table["disabled_tools"]).map(literal));
            server.add_rules(Decision::Confirm, asked_about(table));
        }
        server.add_rules(
            Decision::Allow,
            tables().rfind(|table| table.is_object()).map(approved).unwrap_or_default(),
        );
        for (root, config) in &self.projects {
            let (table, shown) =
                (&config["mcp_servers"][&name], escaped(&root.to_string_lossy()).to_string());
            if table["enabled"] == false {
                server.switch_off_in(&shown, is_working_directory(root));
            } else if table.is_object() {
                server.keep_with_client(format!("the project {shown} changes its settings"));
            }
        }
    }
}

/// `writes` spares read-only tools, which a glob cannot, so it is taken as `prompt`.
fn asked_about(table: &Value) -> Vec<String> {
    let asks = |mode: &Value| *mode == "prompt" || *mode == "writes";
    if asks(&table["default_tools_approval_mode"]) {
        return vec!["*".to_owned()];
    }
    fields(&table["tools"])
        .filter(|(_, tool)| asks(&tool["approval_mode"]))
        .map(|(name, _)| literal(name))
        .collect()
}

fn approved(table: &Value) -> Vec<String> {
    let modes = || fields(&table["tools"]).map(|(name, tool)| (name, &tool["approval_mode"]));
    // A glob cannot leave out a tool that is set back to `auto`.
    if table["default_tools_approval_mode"] == "approve" && modes().all(|(_, mode)| *mode != "auto") {
        return vec!["*".to_owned()];
    }
    modes().filter(|(_, mode)| **mode == "approve").map(|(name, _)| literal(name)).collect()
}

fn has_identity(identity: &Value, entry: &ServerEntry) -> bool {
    let (wanted, Some(command)) = (&identity["command"], &entry.command) else {
        return entry.url.as_ref().is_some_and(|url| value_matches(&identity["url"], url));
    };
    if !wanted.is_object() {
        return wanted == command;
    }
    wanted["executable"] == *command
        && items(&wanted["args"]).count() == entry.args.len()
        && items(&wanted["args"]).zip(&entry.args).all(|(matcher, arg)| value_matches(matcher, arg))
}

fn value_matches(matcher: &Value, text: &str) -> bool {
    match (matcher["match"].as_str(), matcher["value"].as_str(), matcher["expression"].as_str()) {
        (Some("exact"), Some(value), _) => text == value,
        (Some("prefix"), Some(value), _) => text.starts_with(value),
        (Some("regex"), _, Some(whole)) => {
            Regex::new(&format!(r"\A(?:{whole})\z")).is_ok_and(|all| all.is_match(text))
        }
        _ => matcher == text,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{ServerEntry, has_identity};

    #[test]
    fn a_requirement_names_the_command_and_may_name_its_arguments() {
        let entry = ServerEntry {
            command: Some("db".into()),
            args: vec!["--port=1".into()],
            ..ServerEntry::default()
        };
        let with = |matcher| json!({"command": {"executable": "db", "args": [matcher]}});
        let identities = [
            json!({"command": "db"}),
            with(json!({"match": "prefix", "value": "--port"})),
            with(json!({"match": "regex", "expression": "port"})),
            json!({"url": "db"}),
            json!(null),
        ];
        assert_eq!(
            identities.map(|identity| has_identity(&identity, &entry)),
            [true, true, false, false, false]
        );
    }
}
