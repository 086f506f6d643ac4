//! The clients: where each keeps its file, and how to tell whose a file is.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;

use crate::config::itself::same_file;
use crate::paths;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    #[serde(rename = "vscode")]
    VsCode,
    Codex,
    Windsurf,
    Zed,
    #[value(alias = "gemini")]
    GeminiCli,
    Cline,
    Opencode,
    Goose,
    Continue,
}

/// What a project may hold, from its root.
pub const PROJECT_FILES: [&str; 8] = [
    ".mcp.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".codex/config.toml",
    ".zed/settings.json",
    ".gemini/settings.json",
    "opencode.json",
    "opencode.jsonc",
];

impl Client {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Codex => "Codex",
            Self::Windsurf => "Windsurf",
            Self::Zed => "Zed",
            Self::GeminiCli => "Gemini CLI",
            Self::Cline => "Cline",
            Self::Opencode => "opencode",
            Self::Goose => "Goose",
            Self::Continue => "Continue",
        }
    }

    /// Its name on the command line.
    pub fn slug(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The keys that lead to the servers in `document`.
    pub fn keys(self, document: &Value) -> &'static [&'static str] {
        match self {
            // Its `settings.json` held them before `mcp.json` did.
            Self::VsCode if document["mcp"]["servers"].is_object() => &["mcp", "servers"],
            Self::VsCode => &["servers"],
            Self::Codex => &["mcp_servers"],
            Self::Zed => &["context_servers"],
            Self::Opencode => &["mcp"],
            Self::Goose => &["extensions"],
            _ => &["mcpServers"],
        }
    }

    /// Where its user-level files would be.
    pub fn user_files(self) -> Vec<PathBuf> {
        let home = paths::home();
        let xdg = paths::from_env("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let apps = directories::BaseDirs::new().map_or(xdg.clone(), |dirs| dirs.config_dir().to_owned());
        let cline = "settings/cline_mcp_settings.json";
        match self {
            Self::ClaudeDesktop => vec![apps.join("Claude/claude_desktop_config.json")],
            Self::ClaudeCode => {
                vec![paths::from_env("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json")]
            }
            Self::Cursor => vec![home.join(".cursor/mcp.json")],
            Self::VsCode => vec![apps.join("Code/User/mcp.json"), apps.join("Code - Insiders/User/mcp.json")],
            Self::Codex => {
                vec![paths::from_env("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml")]
            }
            Self::Windsurf => vec![home.join(".codeium/windsurf/mcp_config.json")],
            Self::Zed if cfg!(windows) => vec![apps.join("Zed/settings.json")],
            Self::Zed => vec![xdg.join("zed/settings.json")],
            Self::GeminiCli => vec![home.join(".gemini/settings.json")],
            Self::Cline => vec![
                apps.join("Code/User/globalStorage/saoudrizwan.claude-dev").join(cline),
                home.join(".cline/data").join(cline),
            ],
            Self::Opencode => vec![xdg.join("opencode/opencode.json"), xdg.join("opencode/opencode.jsonc")],
            Self::Goose if cfg!(windows) => vec![apps.join("Block/goose/config/config.yaml")],
            Self::Goose => vec![xdg.join("goose/config.yaml")],
            Self::Continue => vec![home.join(".continue/config.yaml")],
        }
    }

    /// The client whose user-level file this is.
    pub fn owning(path: &Path) -> Option<Self> {
        let owns = |client: &Self| client.user_files().iter().any(|file| same_file(file, path));
        Self::value_variants().iter().copied().find(owns)
    }

    /// The client that a document's shape belongs to.
    pub fn shaping(document: &Value, path: &Path) -> Option<Self> {
        let has = |key: &str| document[key].is_object();
        Some(match &document["mcpServers"] {
            Value::Array(_) => Self::Continue,
            Value::Object(_) => Self::sharing_a_shape(document, path),
            _ if has("mcp_servers") => Self::Codex,
            _ if has("context_servers") => Self::Zed,
            _ if has("servers") || document["mcp"]["servers"].is_object() => Self::VsCode,
            _ if has("mcp") => Self::Opencode,
            _ if has("extensions") => Self::Goose,
            _ if has("projects") => Self::ClaudeCode,
            _ => return None,
        })
    }

    /// Six clients use `mcpServers`. Their files' names tell them apart, and failing that, their own keys.
    fn sharing_a_shape(document: &Value, path: &Path) -> Self {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let folder = name(path.parent().unwrap_or(path));
        let entries = || document["mcpServers"].as_object().into_iter().flat_map(|entries| entries.values());
        let uses = |keys: &[&str]| entries().any(|entry| keys.iter().any(|key| entry.get(key).is_some()));
        match (folder.trim_start_matches('.'), name(path).as_str()) {
            (_, "claude_desktop_config.json") => Self::ClaudeDesktop,
            (_, ".claude.json" | ".mcp.json") => Self::ClaudeCode,
            (_, "cline_mcp_settings.json") => Self::Cline,
            (_, "mcp_config.json") => Self::Windsurf,
            ("cursor", _) => Self::Cursor,
            ("gemini", _) => Self::GeminiCli,
            _ if document["mcp"].is_object()
                || uses(&["httpUrl", "includeTools", "excludeTools", "trust"]) =>
            {
                Self::GeminiCli
            }
            _ if uses(&["serverUrl"]) => Self::Windsurf,
            _ if entries().any(|entry| entry["type"] == "streamableHttp") => Self::Cline,
            // Its reading is the one that most servers' own instructions assume.
            _ => Self::ClaudeCode,
        }
    }
}
