//! The `[lock]` table of `toolcrib.toml`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::lock_ignore::Ignore;

/// How the catalog is held to its lock.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct LockSettings {
    /// Whether new and changed tools are withheld; by default `false`.
    pub strict: bool,
    /// Paths in a definition that may change without notice, each alone or as `{ path, tools }`.
    pub ignore: Ignore,
}
