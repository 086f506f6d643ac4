//! Many MCP servers behind two functions: [`Gateway::find`] and [`Gateway::call`].
//!
//! A [`Gateway`] reads a config, starts its servers when they are needed, indexes their tools, and runs each call
//! through policy, approval and redaction. It knows nothing of a terminal or of serving HTTP.
//! `examples/embed.rs` shows it inside another program, and `ARCHITECTURE.md` maps its modules.

pub mod access;
pub mod call;
pub mod config;
pub mod context;
pub mod files;
mod gateway;
mod memo;
pub mod paths;
pub mod protocol;
pub mod random;
pub mod registry;
mod relay;
mod remedy;
pub mod results;
pub mod script;
pub mod search;
pub mod secrets;
pub mod shapes;
pub mod snapshots;
pub mod store;
pub mod tls;
pub mod untrusted;
pub mod upstream;
pub mod usage;

pub use call::{Call, CallOutput, Refusal};
pub use context::Context;
pub use gateway::{Gateway, GatewayFiles};
pub use relay::{Notices, Relay, ResourceSubscription};
