//! `toolcrib.toml` as it is written: nothing is expanded yet. No `Debug`, because values may be secret.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::seconds::Seconds;
use super::{OAuth, Protocol, syntax};

/// The newest format that this build reads, and the one that it writes.
pub const VERSION: i64 = 1;

/// A `toolcrib.toml` as it is written, before its variables are expanded.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// The format of this file: 1.
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// Definition files or folders, or `NAME=PATH`. Their tools can be found, but not called.
    pub sources: Vec<String>,
    /// A plan from `toolcrib prune`. The tools that it drops are left out.
    pub plan: Option<String>,
    /// A file of [overrides](overrides.md), which change tools' definitions.
    pub overrides: Option<String>,
    /// A `redis://` or `rediss://` address, for [replicas](operations.md#replicas) to share. By default, state is in a local
    /// file.
    pub store: Option<String>,
    /// The name of this deployment in that store; by default `toolcrib`.
    pub store_prefix: Option<String>,
    /// The ids of tools to list beside `find_tools`.
    pub always: Vec<String>,
    /// More tools to list, as `name = "id"`. A name is 1 to 128 ASCII letters, digits, `_`, `-` and `.`.
    pub aliases: BTreeMap<String, String>,
    /// Limits for the servers that set none. Timeouts are in seconds, up to 30 days.
    pub defaults: Defaults,
    /// A live server, with either `command` or `url`. The name `toolcrib` is reserved.
    pub servers: BTreeMap<String, ServerEntry>,
    /// Your own words and examples for [search](evaluation.md).
    pub search: super::search::SearchSettings,
    /// Which calls run, which need a person's approval, and which are refused. See [policy](calls.md#policy).
    pub policy: super::PolicyRules,
    /// What a model gets of a result. See [large results](results.md).
    pub results: super::ResultSettings,
    /// The limits of [scripts](scripts.md).
    pub scripts: super::ScriptSettings,
    /// How the catalog is held to its [lock](trust.md#pinning-definitions).
    pub lock: super::LockSettings,
    /// The [log](usage.md) of searches and calls.
    pub usage: crate::usage::UsageSettings,
    /// Who may use the server over HTTP. With this table, even an empty one, every request needs a token.
    pub tokens: Option<super::tokens::Tokens>,
}

/// The `[defaults]` table.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Defaults {
    /// For the handshake, and for each listing; by default 60.
    pub start_timeout: Option<Seconds>,
    /// For a call, since its start or its last progress; by default 60. Progress extends it to ten times that at most.
    pub call_timeout: Option<Seconds>,
    /// For an unused connection, or 0 to keep it open. By default a server that was called lives as long as a client
    /// on stdio does, and for 1,800 seconds after its last call over HTTP.
    pub idle_timeout: Option<Seconds>,
    /// The most children or sessions of one server that callers over HTTP have at once; by default 32.
    pub max_connections: Option<NonZeroU16>,
}

/// One `[servers.NAME]` table. Clients' entries are translated into this too.
// The init journal holds hashes of this as JSON, so a new key must be skipped while it is unset.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table with `command` or `url`")]
pub struct ServerEntry {
    /// The program to start. A relative path with a slash starts from `cwd`, or else from this file.
    pub command: Option<String>,
    /// Its arguments.
    #[serde(deserialize_with = "scalar_list", skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its environment variables.
    #[serde(deserialize_with = "scalar_table", skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// A file of `NAME=value` lines. `env` wins over it.
    pub env_file: Option<String>,
    /// Its working directory; by default toolcrib's.
    pub cwd: Option<String>,
    /// The address of a Streamable HTTP server.
    pub url: Option<String>,
    /// Sent with each request to `url`.
    #[serde(deserialize_with = "scalar_table", skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// For a provider that does not register clients itself. See [logging in](gateway.md#logging-in-with-oauth).
    pub oauth: Option<OAuth>,
    /// `false` switches it off.
    pub enabled: Option<bool>,
    /// `legacy` is 2025-11-25 and older, and `modern` is anything later; by default `auto`.
    pub protocol: Option<Protocol>,
    /// As in `[defaults]`.
    pub start_timeout: Option<Seconds>,
    /// As in `[defaults]`.
    pub call_timeout: Option<Seconds>,
    /// As in `[defaults]`.
    pub idle_timeout: Option<Seconds>,
    /// As in `[defaults]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_connections: Option<NonZeroU16>,
    /// `true` puts all callers on one connection. Without it, each token gets its own child or session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<bool>,
    /// The folders that it is given as its roots. Without it, it gets those of the user's client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roots: Option<Vec<String>>,
    /// Globs: only these tools, prompts and resources. An empty list allows none.
    pub allow: Option<Vec<String>>,
    /// Globs: never these, even if allowed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
    /// Globs: these count as read-only, whatever their annotations say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read_only: Vec<String>,
    /// Its annotations count for nothing, and its results are [marked](trust.md#untrusted-servers).
    pub untrusted: Option<bool>,
}

impl File {
    /// An error gives the cause and the line.
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = syntax::toml(text)?;
        // A newer file may have keys that this build does not know, and its version is the better message.
        match document.get("version").and_then(toml_edit::Item::as_integer).unwrap_or(VERSION) {
            VERSION => syntax::from_toml(document),
            newer if newer > VERSION => Err(format!(
                "it is version {newer}, and this toolcrib reads version {VERSION}; upgrade toolcrib"
            )),
            other => Err(format!("there is no version {other}; write `version = {VERSION}`")),
        }
    }
}

impl ServerEntry {
    /// Whether it is switched on.
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }
}

/// People write `PORT = 3000`. A fraction needs its quotes, or `3.10` would become `3.1`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "this value must be text; put it in quotes")]
enum Scalar {
    Text(String),
    Whole(i64),
    Flag(bool),
}

impl From<Scalar> for String {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Text(text) => text,
            Scalar::Whole(number) => number.to_string(),
            Scalar::Flag(flag) => flag.to_string(),
        }
    }
}

fn scalar_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::<Scalar>::deserialize(deserializer)?.into_iter().map(String::from).collect())
}

fn scalar_table<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let table = BTreeMap::<String, Scalar>::deserialize(deserializer)?;
    Ok(table.into_iter().map(|(key, value)| (key, value.into())).collect())
}
