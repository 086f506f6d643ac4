//! What clients say about a server outside its own entry: blocks, approvals and timeouts. One file a client.

mod claude_code;
mod codex;
mod cursor;
mod editor_state;
mod gemini;
mod goose;
mod opencode;
mod read;
mod server_lists;
mod source;
mod vscode;
mod zed;

pub use read::read;
pub use source::{ClientSettings, FileScope, SettingsSource};
