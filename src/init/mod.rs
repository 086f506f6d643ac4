//! Moving clients' servers into `toolcrib.toml`, pointing the clients at toolcrib, and undoing both.

mod check;
mod commands;
mod edit;
mod gateway_entry;
mod history;
mod journal;
mod plan;
mod policy_lists;
mod program;
mod report;
mod request;
mod target_config;
mod text_file;
mod toml_table;

pub use commands::{preview, undo, write};
pub use request::InitRequest;
pub use text_file::TextFile;
