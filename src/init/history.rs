//! The record of what earlier runs did, as it is stored.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::policy_lists::PolicyRule;
use toolcrib_gateway::config::clients::Client;
use toolcrib_gateway::files;
use toolcrib_gateway::paths::{self, same_file};

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// The oldest first.
    pub changes: Vec<Change>,
    pub created: Vec<AddedServer>,
    #[serde(default)]
    pub rules: Vec<AddedRule>,
}

/// What one run did for one client's file.
#[derive(Serialize, Deserialize)]
pub struct Change {
    pub client: Client,
    pub file: PathBuf,
    pub config: PathBuf,
    /// Each server's name in the client's file, and in toolcrib's.
    pub moved: Vec<(String, String)>,
    /// None if the user was only shown a snippet.
    pub edit: Option<FileEdit>,
}

#[derive(Serialize, Deserialize)]
pub struct FileEdit {
    pub backup: PathBuf,
    /// The hash of what was written.
    pub written: String,
    pub keys: Vec<String>,
    /// The name of toolcrib's entry, if this run added it.
    pub added: Option<String>,
}

/// A server that was added to a `toolcrib.toml`.
#[derive(Serialize, Deserialize)]
pub struct AddedServer {
    pub config: PathBuf,
    pub name: String,
    pub hash: String,
}

/// A rule that was added to the `[policy]` of a `toolcrib.toml`.
#[derive(Serialize, Deserialize)]
pub struct AddedRule {
    pub config: PathBuf,
    pub rule: PolicyRule,
}

impl History {
    pub fn read() -> anyhow::Result<Self> {
        let path = folder().join("journal.json");
        let parse = |text: &str| {
            serde_json::from_str(text).map_err(|error| format!("{error}; delete it to start afresh"))
        };
        if path.exists() { files::read_file(&path, parse) } else { Ok(Self::default()) }
    }

    pub fn rules_in(&self, config: &Path) -> Vec<PolicyRule> {
        self.rules
            .iter()
            .filter(|added| same_file(&added.config, config))
            .map(|added| added.rule.clone())
            .collect()
    }

    /// The name in `config` that an earlier run gave this server of `file`.
    pub fn earlier(&self, file: &Path, config: &Path, name: &str) -> Option<&str> {
        let changes =
            self.changes.iter().filter(|old| same_file(&old.file, file) && same_file(&old.config, config));
        changes.flat_map(|old| &old.moved).rfind(|(from, _)| from == name).map(|(_, to)| to.as_str())
    }
}

pub fn folder() -> PathBuf {
    paths::state_folder("init")
}
