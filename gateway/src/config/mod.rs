//! From `toolcrib.toml`, or any client's file, to resolved and valid settings.

mod calls;
pub mod clients;
mod env_file;
pub mod expand;
pub mod file;
mod load;
mod lock;
mod lock_ignore;
#[cfg(test)]
mod reference;
mod resolve;
mod scripts;
mod search;
mod seconds;
mod secret_rules;
pub mod secrets;
pub mod self_launch;
mod server;
mod settings;
mod store;
pub mod syntax;
pub mod tokens;

pub use calls::{Decision, PolicyRules, ResultSettings};
pub use load::{is_toolcribs, read_tokens};
pub use lock::LockSettings;
pub use lock_ignore::Ignore;
pub use scripts::ScriptSettings;
pub use seconds::Seconds;
pub use server::{Access, Endpoint, Launch, OAuth, Protocol, Server};
pub use settings::{Config, user_path};
