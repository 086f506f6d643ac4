//! A config as the rest of the program sees it: read, expanded and checked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use toolcrib_catalog::Source;

use super::calls::{PolicyRules, ResultSettings};
use super::lock::LockSettings;
use super::server::Server;
use super::{search, tokens};
use crate::paths;
use crate::store::{SharedStore, Store};
use crate::usage::UsageSettings;

/// toolcrib's own file, or any client's.
#[derive(Clone, Default)]
pub struct Config {
    /// The file that it was read from, absolute.
    pub path: PathBuf,
    /// The servers that are switched on, by name.
    pub servers: BTreeMap<String, Server>,
    /// The names of those that are switched off.
    pub disabled: Vec<String>,
    /// Definition files, which can be searched but not called.
    pub sources: Vec<Source>,
    /// A prune plan.
    pub plan: Option<PathBuf>,
    /// A file of overrides.
    pub overrides: Option<PathBuf>,
    /// The tools to list always: the name to list each under (its id, or an alias), and its id.
    pub always: Vec<(String, String)>,
    /// Values that must reach no log, report, cache or model.
    pub secrets: Vec<crate::secrets::Secret>,
    /// The `[policy]` table.
    pub policy: PolicyRules,
    /// The `[results]` table.
    pub results: ResultSettings,
    /// The `[scripts]` table.
    pub scripts: super::ScriptSettings,
    /// The `[lock]` table.
    pub lock: LockSettings,
    /// The `[usage]` table.
    pub usage: UsageSettings,
    /// The `[search]` table.
    pub search: search::SearchSettings,
    /// The file of `search.examples`.
    pub examples: Option<PathBuf>,
    /// `None` keeps state on this machine.
    pub store: Option<SharedStore>,
    /// If there is a table, HTTP needs one of them.
    pub tokens: Option<tokens::Tokens>,
}

impl Config {
    /// The servers that the user set up apart: the live ones, and the sources given as `NAME=PATH`.
    pub fn named_servers(&self) -> impl Iterator<Item = String> {
        self.servers.keys().chain(self.sources.iter().flat_map(|source| &source.server)).cloned()
    }

    /// Whether it was read from a file. A command that was given only sources has an empty one.
    pub fn has_file(&self) -> bool {
        !self.path.as_os_str().is_empty()
    }

    /// Its shared store, or else SQLite in the state folder. Nothing is opened or created until it is used.
    pub fn open_store(&self) -> anyhow::Result<Store> {
        Store::new(self.store.as_ref(), &self.path)
    }

    /// The lock file, which lies beside the config.
    pub fn lock_path(&self) -> PathBuf {
        self.path.with_extension("lock")
    }

    /// Never without a file: a command that was given only sources touches no state.
    pub fn logs_usage(&self) -> bool {
        self.usage.is_enabled() && self.has_file()
    }

    /// Learning keeps queries too, so whoever switched the log off is spared it as well.
    pub fn learns(&self, by_default: bool) -> bool {
        self.logs_usage() && self.search.learn.unwrap_or(by_default)
    }
}

/// The config that is read when a command is given neither a source nor `--config`.
pub fn user_path() -> PathBuf {
    paths::from_env("TOOLCRIB_CONFIG").unwrap_or_else(|| paths::config().join("toolcrib.toml"))
}
