//! A config as the rest of the program sees it: read, expanded and checked.

mod calls;
pub mod clients;
mod env_file;
pub mod expand;
pub mod file;
mod records;
#[cfg(test)]
mod reference;
mod resolve;
mod search;
mod secret_rules;
pub mod secrets;
pub mod self_launch;
mod store;
pub mod syntax;
pub mod tokens;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use toolcrib_catalog::{Globs, Source};

pub use calls::{Decision, Results, Rules};
pub use records::{Logging, Pinning};
pub use store::SharedStore;

use crate::{paths, sources};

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
    /// The tools to list always: the name to list each under (its id, or an alias), and its id.
    pub always: Vec<(String, String)>,
    /// Values that must reach no log, report, cache or model.
    pub secrets: Vec<crate::secrets::Secret>,
    pub policy: Rules,
    pub results: Results,
    pub lock: Pinning,
    pub usage: Logging,
    pub search: search::Searching,
    /// The file of `search.examples`.
    pub examples: Option<PathBuf>,
    /// `None` keeps state on this machine.
    pub store: Option<SharedStore>,
    /// If there is a table, HTTP needs one of them.
    pub tokens: Option<tokens::Tokens>,
}

#[derive(Clone)]
pub struct Server {
    pub launch: Launch,
    pub access: Access,
}

/// How to reach a server. A change to more than its timeouts restarts it. No `Debug`: it holds secrets.
#[derive(Clone, PartialEq)]
pub struct Launch {
    /// An error says why it cannot be launched and what would work (an unset variable, an unanswered
    /// `${input:…}`, a built-in extension, the old HTTP+SSE transport and its bridge). It costs only this server.
    pub transport: Result<Transport, String>,
    pub protocol: Protocol,
    /// For the handshake, and for each listing. Default 60 s.
    pub start_timeout: Duration,
    /// For a call, since its start or its last progress. Default 60 s.
    pub call_timeout: Duration,
    /// A connection that is unused for this long is closed; `None` (0 in the file) keeps it. Default 30 min.
    pub idle_timeout: Option<Duration>,
}

#[derive(Clone, PartialEq, serde::Serialize)]
pub enum Transport {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String>, cwd: Option<PathBuf> },
    Http { url: String, headers: BTreeMap<String, String>, oauth: OAuth },
}

/// Only for a provider that does not register clients by itself.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct OAuth {
    /// The id that the provider gave you.
    pub client_id: Option<String>,
    /// Its secret, if it has one.
    pub client_secret: Option<String>,
    /// The scopes to ask for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// The loopback port in the registered redirect address; by default any free one.
    pub callback_port: Option<u16>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Auto,
    /// With a handshake: 2025-11-25 and older.
    Legacy,
    /// 2026-07-28 and later.
    Modern,
}

/// Which of a server's tools may be used.
#[derive(Clone, Default)]
pub struct Access {
    /// If given, only these.
    pub allow: Option<Globs>,
    /// Never these.
    pub deny: Globs,
    /// These count as read-only whatever their annotations say.
    pub read_only: Globs,
    /// Its annotations count for nothing, and its results are marked.
    pub untrusted: bool,
}

impl Config {
    /// The servers that the user set up apart: the live ones, and the sources given as `NAME=PATH`.
    pub fn named_servers(&self) -> impl Iterator<Item = String> {
        self.servers.keys().chain(self.sources.iter().flat_map(|source| &source.server)).cloned()
    }

    /// Reads toolcrib's own file or a client's. An error names the file, and quotes no value from it.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let absolute = std::path::absolute(path)?;
        sources::read_file(path, |text| {
            if is_own(&absolute, text)? {
                resolve::config(&file::File::parse(text)?, &absolute)
            } else {
                clients::ClientFile::new(&syntax::document(path, text)?, &absolute)?.into_config()
            }
        })
    }
}

/// Whether this is toolcrib's own file, not a client's.
pub fn is_own(absolute: &Path, text: &str) -> Result<bool, String> {
    Ok(syntax::Syntax::of(absolute, text) == syntax::Syntax::Toml
        && syntax::document(absolute, text)?.get("mcp_servers").is_none()
        && clients::Client::of_user_file(absolute).is_none())
}

/// The config that is read when a command is given neither a source nor `--config`.
pub fn user_path() -> PathBuf {
    paths::from_env("TOOLCRIB_CONFIG").unwrap_or_else(|| paths::config().join("toolcrib.toml"))
}
