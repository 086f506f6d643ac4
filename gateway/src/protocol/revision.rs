//! The protocol's revisions, and the `_meta` keys in which a modern one carries what a handshake used to.

use serde_json::{Value, json};

/// The revision without a handshake, in which each request stands alone.
pub const MODERN: &str = "2026-07-28";
/// The revisions with a handshake, newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// In a request: its revision.
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// In a request: what its client can do.
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
/// In a request: its client's name and version.
pub const CLIENT_INFO_KEY: &str = "io.modelcontextprotocol/clientInfo";
/// In a request: the least severe log message to send. Without it, none is sent.
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
/// In a result: its server's name and version.
pub const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";
/// In a notification: the id of the `subscriptions/listen` that asked for it.
pub const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
/// In any message of the legacy kind of task: which task it belongs to.
pub const RELATED_TASK_KEY: &str = "io.modelcontextprotocol/related-task";

/// Every revision that toolcrib speaks, newest first.
pub fn supported() -> Vec<&'static str> {
    std::iter::once(MODERN).chain(LEGACY).collect()
}

/// How toolcrib introduces itself, to clients and to servers.
pub fn implementation() -> Value {
    json!({"name": "toolcrib", "version": env!("CARGO_PKG_VERSION")})
}
