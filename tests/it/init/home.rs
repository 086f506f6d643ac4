//! A home folder with clients' files in it.

use serde_json::{Value, json};

use crate::support::*;

pub const OWN: &str = "home/.config/toolcrib/toolcrib.toml";
pub const CURSOR: &str = "home/.cursor/mcp.json";
pub const VS_CODE: &str = "home/.config/Code/User/mcp.json";
pub const CODEX: &str = "home/.codex/config.toml";
pub const UNCHECKED: [&str; 3] = ["init", "--write", "--no-check"];

pub fn home() -> Sandbox {
    let mut sandbox = Sandbox::new();
    // What `init` reads and writes depends on many variables, and an empty one counts as unset.
    for (name, _) in std::env::vars().filter(|(name, _)| name != "PATH" && !name.starts_with("TOOLCRIB_")) {
        sandbox = sandbox.env(&name, "");
    }
    let home = sandbox.path("home");
    sandbox.env("HOME", home)
}

/// `toolcrib.toml`, which is empty if it was not written.
pub fn config(sandbox: &Sandbox) -> Value {
    toml_edit::de::from_str(&std::fs::read_to_string(sandbox.path(OWN)).unwrap_or_default()).unwrap()
}

/// Entries whose commands are their names.
pub fn entries(names: &[&str]) -> Value {
    names.iter().map(|name| (*name, json!({"command": name}))).collect()
}

pub fn cursor_servers(sandbox: &Sandbox) -> Vec<String> {
    let file: Value = serde_json::from_str(&sandbox.read(CURSOR)).unwrap();
    file["mcpServers"].as_object().unwrap().keys().cloned().collect()
}

pub const FILES: [(&str, &str); 6] = [
    (
        "home/.config/Claude/claude_desktop_config.json",
        r#"{"mcpServers": {"My Notes": {"command": "absent-notes", "env": {"API_KEY": "hunter2-secret"}}}}"#,
    ),
    (
        "home/.claude.json",
        r#"{"account": "hunter2-account", "mcpServers": {"wiki": {"command": "absent-wiki"}},
 "projects": {"/work/shop": {"mcpServers": {"db": {"command": "absent-db"}}}}}"#,
    ),
    (
        VS_CODE,
        r#"{
  // Mine.
  "servers": {
    // About the wiki.
    "wiki": {
      "command": "absent-other-wiki", // Inside.
      "args": ["docs/**/*.md"],
    },
    /* "gone": {}, */
    "asks": { "command": "absent-asks", "env": { "KEY": "${input:key}" } }, // Beside.
    "here": { "command": "absent-here", "args": ["${workspaceFolder}"] },
  },
}
"#,
    ),
    (
        CODEX,
        r#"model = "m" # Mine.

# About the tracker.
[mcp_servers.tracker]
url = "http://127.0.0.1:1/mcp"
bearer_token_env_var = "TRACKER_TOKEN"
tool_timeout_sec = 120
disabled_tools = ["purge"]

[mcp_servers.docs]
command = "absent-wiki"
enabled_tools = ["read"]

[mcp_servers.idle]
command = "absent-idle"
enabled = false

[mcp_servers.idle.env]
LEVEL = "${literal}"

[profiles.fast]
model = "n"
"#,
    ),
    (
        "home/.config/goose/config.yaml",
        "extensions:\n  dev: {type: builtin}\n  mail: {cmd: absent-mail, timeout: 30}\n",
    ),
    (".mcp.json", r#"{"mcpServers": {"stranger": {"command": "absent-stranger"}}}"#),
];

pub fn furnished() -> Sandbox {
    let sandbox = home().env("TRACKER_TOKEN", "hunter2-token");
    for (name, text) in FILES {
        sandbox.write(name, text);
    }
    sandbox
}
