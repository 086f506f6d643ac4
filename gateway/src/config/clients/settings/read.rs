//! Choosing the reader for a client.

use super::source::{ClientSettings, SettingsSource};
use super::{claude_code, codex, cursor, gemini, goose, opencode, vscode, zed};
use crate::config::clients::client::Client;

/// `None` for a client that says everything in a server's own entry. A file that cannot be read is an error,
/// because it may forbid something.
pub fn read(source: &SettingsSource) -> Result<Option<Box<dyn ClientSettings>>, String> {
    Ok(Some(match source.client {
        Client::ClaudeCode => Box::new(claude_code::ClaudeCodeSettings::read(source)?),
        Client::Codex => Box::new(codex::CodexSettings::read(source)?),
        Client::Cursor => Box::new(cursor::CursorSettings::read(source)?),
        Client::GeminiCli => Box::new(gemini::GeminiSettings::read(source)?),
        Client::Goose => Box::new(goose::GooseSettings::read(source)?),
        Client::Opencode => Box::new(opencode::OpencodeSettings::read(source)?),
        Client::VsCode => Box::new(vscode::VsCodeSettings::read(source)?),
        Client::Zed => Box::new(zed::ZedSettings::read(source)?),
        Client::ClaudeDesktop | Client::Cline | Client::Continue | Client::Windsurf => return Ok(None),
    }))
}
