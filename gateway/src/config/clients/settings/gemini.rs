//! Gemini CLI's lists of servers, its file of disabled ones, and its policies.

use std::path::PathBuf;

use serde_json::Value;
use toolcrib_catalog::text::escaped;

use super::source::{
    ClientSettings, FileScope, SettingsSource, documents, fields, files_with_extension, is_working_directory,
    items, strings, system_folder,
};
use crate::config::Decision;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard;
use crate::paths;

pub struct GeminiSettings {
    layers: Vec<Value>,
    enablement: Vec<Value>,
    /// The rules of its policies, from the lowest priority to the highest.
    rules: Vec<Value>,
    /// The root and the settings of each project in which the user's own file applies.
    projects: Vec<(PathBuf, Value)>,
}

impl GeminiSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        let system = system_folder(
            "/etc/gemini-cli",
            "/Library/Application Support/GeminiCli",
            r"C:\ProgramData\gemini-cli",
        );
        let settings =
            paths::from_env("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or(system.join("settings.json"));
        let defaults = paths::from_env("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
            .unwrap_or(settings.with_file_name("system-defaults.json"));
        let layers = [source.layers()?, documents([defaults, settings])?].concat();

        // The user's policies win over a project's, and an administrator's over both.
        let mut rules = Vec::new();
        for folder in source.beside("policies").into_iter().rev().chain([system.join("policies")]) {
            let files = documents(files_with_extension(&folder, "toml"))?;
            let mut tier: Vec<_> = files.iter().flat_map(|file| items(&file["rule"])).cloned().collect();
            tier.sort_by_key(|rule| (rule["priority"].as_i64(), decision(rule)));
            rules.extend(tier);
        }
        let enablement = documents(source.beside("mcp-server-enablement.json"))?;
        let projects = if matches!(source.scope, FileScope::User) { projects(source) } else { Vec::new() };
        Ok(Self { layers, enablement, rules, projects })
    }

    fn apply_policies(&self, server: &mut ClientServer) {
        let mut ordered = Vec::new();
        for rule in &self.rules {
            let Some(decision) = decision(rule) else { continue };
            let globs = covered_tools(rule, &server.name);
            let conditions = ["argsPattern", "toolAnnotations", "modes", "subagent", "interactive"];
            if conditions.iter().all(|key| rule.get(key).is_none()) {
                ordered.extend(globs.into_iter().map(|glob| (decision, glob)));
            } else if decision != Decision::Allow && !globs.is_empty() {
                server.keep_with_client(
                    "a policy of its client guards it under conditions that toolcrib cannot check",
                );
                server.add_rules(Decision::Confirm, globs);
            }
        }
        server.add_ordered_rules(&ordered);
    }
}

impl ClientSettings for GeminiSettings {
    fn apply(&self, server: &mut ClientServer) {
        let id = normalized(&server.name);
        for layer in &self.layers {
            if let Some(setting) = blocking_setting(layer, &id) {
                server.block(setting);
            }
            for tool in strings(&layer["tools"]["exclude"]) {
                server.add_rules(Decision::Deny, qualified_globs(tool, &server.name));
            }
        }
        if self.enablement.iter().any(|states| states[&id]["enabled"] == false) {
            server.switch_off();
        }
        for (root, _) in
            self.projects.iter().filter(|(_, settings)| blocking_setting(settings, &id).is_some())
        {
            server.switch_off_in(&escaped(&root.to_string_lossy()), is_working_directory(root));
        }
        self.apply_policies(server);
    }
}

/// The trusted folders, and the working directory.
fn projects(source: &SettingsSource) -> Vec<(PathBuf, Value)> {
    // Gemini CLI does not start where one of these files is broken.
    let trusted = documents(source.beside("trustedFolders.json")).unwrap_or_default();
    let roots =
        trusted.iter().flat_map(fields).map(|(root, _)| PathBuf::from(root)).chain(std::env::current_dir());
    let with_settings = |root: PathBuf| {
        let file = root.join(".gemini/settings.json");
        let is_a_projects = !paths::same_file(&file, source.path) && !paths::same_file(&root, &paths::home());
        Some((root, documents(is_a_projects.then_some(file)).ok()?.pop()?))
    };
    roots.filter_map(with_settings).collect()
}

fn blocking_setting(settings: &Value, id: &str) -> Option<&'static str> {
    let is_in = |list: &Value| strings(list).any(|name| normalized(name) == id);
    // An empty list restricts nothing.
    let leaves_out = |list: &Value| strings(list).next().is_some() && !is_in(list);
    if settings["admin"]["mcp"]["enabled"] == false {
        Some("`admin.mcp.enabled`")
    } else if is_in(&settings["mcp"]["excluded"]) || is_in(&settings["excludeMCPServers"]) {
        Some("`mcp.excluded`")
    } else if leaves_out(&settings["mcp"]["allowed"]) || leaves_out(&settings["allowMCPServers"]) {
        Some("`mcp.allowed`")
    } else {
        None
    }
}

fn normalized(name: &str) -> String {
    name.trim().to_lowercase()
}

fn decision(rule: &Value) -> Option<Decision> {
    match rule["decision"].as_str()? {
        "allow" => Some(Decision::Allow),
        "ask_user" => Some(Decision::Confirm),
        "deny" => Some(Decision::Deny),
        _ => None,
    }
}

/// The globs of a server's tools that a rule is about.
fn covered_tools(rule: &Value, server: &str) -> Vec<String> {
    let tools: Vec<_> = rule["toolName"].as_str().into_iter().chain(strings(&rule["toolName"])).collect();
    match rule["mcpName"].as_str() {
        Some(name) if name != "*" && name != server => Vec::new(),
        Some(_) if tools.is_empty() => vec!["*".to_owned()],
        Some(_) => tools.into_iter().map(wildcard::to_glob).collect(),
        None => tools.into_iter().flat_map(|tool| qualified_globs(tool, server)).collect(),
    }
}

/// It has named a tool both `SERVER__TOOL` and `mcp_SERVER_TOOL`.
fn qualified_globs(pattern: &str, server: &str) -> Vec<String> {
    let prefixes = [format!("{server}__"), format!("mcp_{server}_")];
    prefixes.iter().flat_map(|prefix| wildcard::tool_globs(pattern, prefix)).collect()
}
