//! The clients: where each keeps its file, and how to tell whose a file is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::paths::{self, same_file};

/// A program whose MCP servers toolcrib can read and move.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "they are the products' names")]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[serde(rename = "vscode")]
    VsCode,
    Codex,
    Windsurf,
    Zed,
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

/// Claude Code's default, about 28 hours. It also stands for a client whose limit is not known: that client's
/// own timer still runs while it waits for toolcrib.
pub const LONGEST_CALL: Duration = Duration::from_secs(100_000);

impl Client {
    /// In the order in which their files are looked for.
    pub const ALL: [Self; 12] = [
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Cursor,
        Self::VsCode,
        Self::Codex,
        Self::Windsurf,
        Self::Zed,
        Self::GeminiCli,
        Self::Cline,
        Self::Opencode,
        Self::Goose,
        Self::Continue,
    ];

    /// Its name, as its makers write it.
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
    pub fn slug(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude-desktop",
            Self::ClaudeCode => "claude-code",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Codex => "codex",
            Self::Windsurf => "windsurf",
            Self::Zed => "zed",
            Self::GeminiCli => "gemini-cli",
            Self::Cline => "cline",
            Self::Opencode => "opencode",
            Self::Goose => "goose",
            Self::Continue => "continue",
        }
    }

    /// How long it waits for a server to start, if that is longer than toolcrib does.
    pub fn default_start_timeout(self) -> Option<Duration> {
        matches!(self, Self::GeminiCli | Self::Goose).then(|| self.default_call_timeout())
    }

    /// How long it waits for a call, unless it is told otherwise.
    pub fn default_call_timeout(self) -> Duration {
        match self {
            Self::Cline | Self::Opencode | Self::Zed => Duration::from_secs(60),
            Self::Codex | Self::Goose => Duration::from_secs(300),
            Self::GeminiCli => Duration::from_secs(600),
            Self::ClaudeCode
            | Self::ClaudeDesktop
            | Self::Continue
            | Self::Cursor
            | Self::VsCode
            | Self::Windsurf => LONGEST_CALL,
        }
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
        let (xdg, apps) = (xdg_folder(), applications_folder());
        let moved = |variable: &str, usual: PathBuf| paths::from_env(variable).unwrap_or(usual);
        let cline = "settings/cline_mcp_settings.json";
        match self {
            Self::ClaudeDesktop => vec![claude_desktop_file(&apps)],
            Self::ClaudeCode => {
                vec![moved("CLAUDE_CONFIG_DIR", home).join(".claude.json")]
            }
            Self::Cursor => vec![home.join(".cursor/mcp.json")],
            Self::VsCode => vec![apps.join("Code/User/mcp.json"), apps.join("Code - Insiders/User/mcp.json")],
            Self::Codex => {
                vec![moved("CODEX_HOME", home.join(".codex")).join("config.toml")]
            }
            Self::Windsurf => vec![home.join(".codeium/windsurf/mcp_config.json")],
            Self::Zed if cfg!(windows) => vec![apps.join("Zed/settings.json")],
            Self::Zed => vec![xdg.join("zed/settings.json")],
            Self::GeminiCli => vec![moved("GEMINI_CLI_HOME", home).join(".gemini/settings.json")],
            Self::Cline => vec![
                apps.join("Code/User/globalStorage/saoudrizwan.claude-dev").join(cline),
                moved("CLINE_DATA_DIR", moved("CLINE_DIR", home.join(".cline")).join("data")).join(cline),
            ],
            Self::Opencode => {
                let folders = [Some(xdg.join("opencode")), paths::from_env("OPENCODE_CONFIG_DIR")];
                let files = folders
                    .iter()
                    .flatten()
                    .flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
                files.chain(paths::from_env("OPENCODE_CONFIG")).collect()
            }
            Self::Goose => {
                let usual = if cfg!(windows) { apps.join("Block/goose/config") } else { xdg.join("goose") };
                let folder = paths::from_env("GOOSE_PATH_ROOT").map_or(usual, |root| root.join("config"));
                vec![folder.join("config.yaml")]
            }
            Self::Continue => vec![moved("CONTINUE_GLOBAL_DIR", home.join(".continue")).join("config.yaml")],
        }
    }

    /// The client whose user-level file this is.
    pub fn of_user_file(path: &Path) -> Option<Self> {
        let owns = |client: &Self| client.user_files().iter().any(|file| same_file(file, path));
        Self::ALL.into_iter().find(owns)
    }

    /// The client that a document's shape belongs to.
    pub fn of_shape(document: &Value, path: &Path) -> Option<Self> {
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

fn xdg_folder() -> PathBuf {
    paths::from_env("XDG_CONFIG_HOME").unwrap_or_else(|| paths::home().join(".config"))
}

/// Where desktop applications keep their settings.
pub fn applications_folder() -> PathBuf {
    directories::BaseDirs::new().map_or_else(xdg_folder, |dirs| dirs.config_dir().to_owned())
}

/// The packaged build for Windows may have a file of its own, and then ignores the usual one.
fn claude_desktop_file(applications: &Path) -> PathBuf {
    let file = "Claude/claude_desktop_config.json";
    let packages = paths::from_env("LOCALAPPDATA").and_then(|local| local.join("Packages").read_dir().ok());
    let packages = packages.into_iter().flatten().flatten();
    let own = packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    let mut files = own.map(|package| package.path().join("LocalCache/Roaming").join(file));
    files.find(|file| file.is_file()).unwrap_or_else(|| applications.join(file))
}
