//! The `[scripts]` table.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Seconds;

/// Whether and for how long a model's scripts run.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptSettings {
    /// `false` removes `run_script`, and stops learning the shapes of results.
    pub enabled: bool,
    /// The seconds that one script may take, apart from waiting for a person; by default 120.
    pub timeout: Seconds,
}

impl Default for ScriptSettings {
    fn default() -> Self {
        Self { enabled: true, timeout: Seconds(Duration::from_secs(120)) }
    }
}
