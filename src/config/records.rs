//! The tables of `toolcrib.toml` for what toolcrib records: `[lock]` and `[usage]`.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use toolcrib_audit::lock::Ignore;

use super::Config;

/// How the catalog is held to its lock.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Pinning {
    /// Whether new and changed tools are withheld; by default `false`.
    pub strict: bool,
    /// Paths in a definition that may change without notice, each alone or as `{ path, tools }`.
    pub ignore: Ignore,
}

/// Whether searches and calls are logged, and for how long.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Logging {
    /// `false` stops logging at once.
    enabled: Option<bool>,
    /// How long an entry is kept; by default 30.
    retention_days: Option<NonZeroU16>,
    /// Past this the oldest go; by default 100,000.
    max_entries: Option<NonZeroU32>,
}

impl Logging {
    pub fn retention(self) -> Duration {
        Duration::from_hours(24 * u64::from(self.retention_days.map_or(30, NonZeroU16::get)))
    }

    pub fn max_entries(self) -> usize {
        self.max_entries.map_or(100_000, NonZeroU32::get) as usize
    }
}

impl Config {
    pub fn lock_path(&self) -> PathBuf {
        self.path.with_extension("lock")
    }

    /// Never without a file: a command that was given only sources touches no state.
    pub fn logs_usage(&self) -> bool {
        self.usage.enabled != Some(false) && !self.path.as_os_str().is_empty()
    }

    /// Learning keeps queries too, so whoever switched the log off is spared it as well.
    pub fn learns(&self, by_default: bool) -> bool {
        self.logs_usage() && self.search.learn.unwrap_or(by_default)
    }
}
