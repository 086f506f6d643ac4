//! The `[usage]` table of `toolcrib.toml`.

use std::num::{NonZeroU16, NonZeroU32};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

/// Whether searches and calls are logged, and for how long.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct UsageSettings {
    /// `false` stops logging at once.
    enabled: Option<bool>,
    /// How long an entry is kept; by default 30.
    retention_days: Option<NonZeroU16>,
    /// Past this the oldest go; by default 100,000.
    max_entries: Option<NonZeroU32>,
}

impl UsageSettings {
    pub(crate) fn is_enabled(self) -> bool {
        self.enabled != Some(false)
    }

    pub(crate) fn retention(self) -> Duration {
        Duration::from_hours(24 * u64::from(self.retention_days.map_or(30, NonZeroU16::get)))
    }

    pub(super) fn max_entries(self) -> usize {
        self.max_entries.map_or(100_000, NonZeroU32::get) as usize
    }
}
