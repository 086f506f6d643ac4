//! Claude Code's settings. They guard a tool by the name `mcp__SERVER__TOOL`, which it loses behind toolcrib.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolcrib_catalog::text::escaped;

use super::server_lists;
use super::source::{
    ClientSettings, SettingsSource, documents, fields, files_with_extension, is_working_directory, items,
    strings, system_folder,
};
use crate::config::Decision;
use crate::config::Seconds;
use crate::config::clients::entry::timeout;
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard;
use crate::paths;

const HOOK: &str = "a hook may check calls of its tools by name, and would not see them behind toolcrib";

pub struct ClaudeCodeSettings {
    /// Those of the user, and of the project that the file belongs to. The last wins.
    ordinary: Vec<Value>,
    /// An administrator's.
    managed: Vec<Value>,
    /// Whether an administrator's `managed-mcp.json` replaces this file.
    is_replaced: bool,
    /// The projects that the user's own file knows.
    projects: Vec<Project>,
}

struct Project {
    root: PathBuf,
    /// What the user's own file says of it.
    state: Value,
    settings: Result<Vec<Value>, String>,
}

impl ClaudeCodeSettings {
    pub fn read(source: &SettingsSource) -> Result<Self, String> {
        let (mut ordinary, mut managed) = (Vec::new(), Vec::new());
        let user_files = source.user_files();
        if let Some(root) = source.project() {
            for user in documents(user_files.clone())? {
                let known =
                    fields(&user["projects"]).filter(|(path, _)| paths::same_file(Path::new(path), root));
                ordinary.extend(known.map(|(_, state)| state.clone()));
            }
        }
        let folders = user_files.iter().filter_map(|file| file.parent()).chain([source.folder()]);
        for folder in folders.map(settings_folder) {
            ordinary.extend(settings_in(&folder)?);
            ordinary.extend(plugin_hooks(&folder)?);
            managed.extend(documents([folder.join("remote-settings.json")])?);
        }
        let system = system_folder(
            "/etc/claude-code",
            "/Library/Application Support/ClaudeCode",
            r"C:\Program Files\ClaudeCode",
        );
        managed.extend(documents([system.join("managed-settings.json")])?);
        managed.extend(documents(files_with_extension(&system.join("managed-settings.d"), "json"))?);
        // A file of no known client is read as Claude Code's, but is not replaced.
        let is_replaced = system.join("managed-mcp.json").is_file()
            && (source.path.ends_with(".claude.json") || source.project().is_some());
        let projects = fields(&source.document["projects"]).map(|(root, state)| Project {
            root: root.into(),
            state: state.clone(),
            settings: settings_in(&settings_folder(Path::new(root))),
        });
        Ok(Self { ordinary, managed, is_replaced, projects: projects.collect() })
    }

    /// The setting that forbids the server where `project` applies too, if there is one.
    fn blocking_setting(&self, project: &[Value], server: &ClientServer) -> Option<&'static str> {
        let all = || self.ordinary.iter().chain(project).chain(&self.managed);
        let is_managed_only = self.is_managed("allowManagedMcpServersOnly");
        let allowing: Vec<_> = if is_managed_only { self.managed.iter().collect() } else { all().collect() };
        let only_plugins = |settings: &Value| {
            let kinds = &settings["strictPluginOnlyCustomization"];
            *kinds == true || strings(kinds).any(|kind| kind == "mcp")
        };
        if self.is_replaced {
            Some("managed-mcp.json")
        } else if self.managed.iter().any(only_plugins) {
            Some("`strictPluginOnlyCustomization`")
        } else if server_lists::denies(all().map(|settings| &settings["deniedMcpServers"]), server) {
            Some("`deniedMcpServers`")
        } else if !server_lists::allows(
            allowing.iter().map(|settings| &settings["allowedMcpServers"]),
            server,
        ) {
            Some("`allowedMcpServers`")
        } else {
            None
        }
    }

    fn is_managed(&self, flag: &str) -> bool {
        self.managed.iter().any(|settings| settings[flag] == true)
    }

    /// From a variable, which the settings can set too.
    fn timeout(&self, variable: &str) -> Option<Seconds> {
        let mut values = self.ordinary.iter().chain(&self.managed).map(|settings| &settings["env"][variable]);
        let set = values.rfind(|value| !value.is_null()).map(|value| value.to_string().replace('"', ""));
        let milliseconds: f64 = set.or_else(|| std::env::var(variable).ok())?.trim().parse().ok()?;
        timeout(milliseconds / 1e3)
    }

    /// What a project allows is not carried over, because every project would get it.
    fn apply_project(&self, project: &Project, server: &mut ClientServer) {
        let (shown, is_open) =
            (escaped(&project.root.to_string_lossy()).to_string(), is_working_directory(&project.root));
        if server.project.is_none() && project.state["mcpServers"].get(&server.name).is_some() {
            server.keep_with_client(format!("the project {shown} replaces it, and would get both"));
        }
        if strings(&project.state["disabledMcpServers"]).any(|name| name == server.name) {
            server.switch_off_in(&shown, is_open);
        }
        let all = match &project.settings {
            Ok(all) => all,
            Err(cause) => return server.keep_with_client(cause),
        };
        if self.blocking_setting(all, server).is_some() {
            server.switch_off_in(&shown, is_open);
        }
        for settings in all {
            server.add_rules(Decision::Confirm, rules(settings, "ask", &server.name));
            if has_hook(settings, &server.name) {
                server.keep_with_client(format!("in the project {shown}, {HOOK}"));
            }
            let mut denied = rules(settings, "deny", &server.name);
            denied.retain(|glob| !server.entry.deny.contains(glob));
            if !denied.is_empty() {
                server.keep_with_client(format!(
                    "in the project {shown}, some of its tools are denied; deny them in your own settings too"
                ));
            }
            if is_open {
                server.add_rules(Decision::Deny, denied);
            }
        }
    }
}

impl ClientSettings for ClaudeCodeSettings {
    fn apply(&self, server: &mut ClientServer) {
        if let Some(setting) = self.blocking_setting(&[], server) {
            server.block(setting);
        }
        for settings in self.ordinary.iter().chain(&self.managed) {
            let lists = [&settings["disabledMcpjsonServers"], &settings["disabledMcpServers"]];
            if lists.into_iter().flat_map(strings).any(|name| name == server.name) {
                server.switch_off();
            }
            server.add_rules(Decision::Deny, rules(settings, "deny", &server.name));
            server.add_rules(Decision::Confirm, rules(settings, "ask", &server.name));
            if has_hook(settings, &server.name) {
                server.keep_with_client(HOOK);
            }
        }
        let ordinary = self.ordinary.iter().filter(|_| !self.is_managed("allowManagedPermissionRulesOnly"));
        for settings in ordinary.chain(&self.managed) {
            server.add_rules(Decision::Allow, rules(settings, "allow", &server.name));
        }
        for project in &self.projects {
            if server.project.as_ref().is_none_or(|root| *root == project.root) {
                self.apply_project(project, server);
            }
        }
        let entry = &mut server.entry;
        entry.start_timeout = entry.start_timeout.or_else(|| self.timeout("MCP_TIMEOUT"));
        entry.call_timeout = entry.call_timeout.or_else(|| self.timeout("MCP_TOOL_TIMEOUT"));
    }
}

/// Where the settings are that go with the servers of a file in `folder`.
fn settings_folder(folder: &Path) -> PathBuf {
    let moved = paths::from_env("CLAUDE_CONFIG_DIR").filter(|moved| paths::same_file(moved, folder));
    moved.unwrap_or_else(|| folder.join(".claude"))
}

fn settings_in(folder: &Path) -> Result<Vec<Value>, String> {
    documents([folder.join("settings.json"), folder.join("settings.local.json")])
}

/// A plugin's file of hooks has the shape of settings, but nothing else in it counts.
fn plugin_hooks(folder: &Path) -> Result<Vec<Value>, String> {
    let lists = documents([folder.join("plugins/installed_plugins.json")])?;
    let installed =
        lists.iter().flat_map(|list| fields(&list["plugins"])).flat_map(|(_, copies)| items(copies));
    let roots = installed.filter_map(|plugin| plugin["installPath"].as_str());
    let files = documents(roots.map(|root| Path::new(root).join("hooks/hooks.json")))?;
    Ok(files.iter().map(|file| serde_json::json!({"hooks": file["hooks"]})).collect())
}

fn has_hook(settings: &Value, name: &str) -> bool {
    let hooks = ["PreToolUse", "PermissionRequest", "PostToolUse"].map(|event| &settings["hooks"][event]);
    let mut matchers = hooks.into_iter().flat_map(items).filter_map(|hook| hook["matcher"].as_str());
    matchers.any(|matcher| singles_out(matcher, &prefix(name)))
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_".contains(c)
}

/// How the names of a server's tools start.
fn prefix(name: &str) -> String {
    format!("mcp__{}__", name.replace(|c| !is_plain(c), "_"))
}

/// Whether a hook's regular expression may match names with this prefix, judging by its literal start.
/// One for every MCP tool runs for toolcrib's too.
fn singles_out(matcher: &str, prefix: &str) -> bool {
    matcher.match_indices("mcp__").any(|(at, _)| {
        let choice =
            matcher[at..].split(['|', ',']).next().unwrap_or_default().trim_end_matches([')', '$', ' ']);
        let (start, pattern) = choice.split_at(choice.find(|c| !is_plain(c)).unwrap_or(choice.len()));
        let is_for_all = start == "mcp__" && pattern.chars().all(|c| ".*+_".contains(c));
        start.starts_with(prefix) || (prefix.starts_with(start) && !pattern.is_empty() && !is_for_all)
    })
}

/// The globs of the server's tools that a list of rules covers: `mcp__SERVER`, or a pattern of whole names.
fn rules(settings: &Value, list: &str, name: &str) -> Vec<String> {
    let prefix = prefix(name);
    let globs = strings(&settings["permissions"][list]).flat_map(|rule| {
        if prefix.strip_suffix("__") == Some(rule) {
            vec!["*".to_owned()]
        } else if list == "allow" && !rule.starts_with(&prefix) {
            // Only a rule that names the server can allow anything.
            Vec::new()
        } else {
            wildcard::tool_globs(rule, &prefix)
        }
    });
    globs.collect()
}

#[cfg(test)]
mod tests {
    use super::singles_out;

    #[test]
    fn a_hook_counts_if_it_may_be_for_this_server_and_is_not_for_all() {
        for matcher in
            ["mcp__db__.*", "Bash|mcp__db__drop", "^mcp__d.*$", "mcp__.*__write.*", "mcp__(a|db)__.*"]
        {
            assert!(singles_out(matcher, "mcp__db__"), "{matcher}");
        }
        for matcher in ["", "*", "Bash", "mcp__.*", "Edit|mcp__.*__.*", "mcp__dbx__.*", "mcp__db"] {
            assert!(!singles_out(matcher, "mcp__db__"), "{matcher}");
        }
    }
}
