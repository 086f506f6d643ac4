//! `toolcrib.toml` as it is written: nothing is expanded yet. No `Debug`, because values may be secret.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{OAuth, Protocol, syntax};

/// The newest format that this build reads, and the one that it writes.
pub const VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// Checked before anything else, by `parse`.
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub sources: Vec<String>,
    pub plan: Option<String>,
    pub store: Option<String>,
    pub store_prefix: Option<String>,
    pub always: Vec<String>,
    pub aliases: BTreeMap<String, String>,
    pub defaults: Defaults,
    pub servers: BTreeMap<String, Entry>,
    pub policy: super::Rules,
    pub results: super::Results,
    pub lock: super::Pinning,
    pub usage: super::Logging,
    /// Who may use the server over HTTP. With this table, even an empty one, every request needs a token.
    pub tokens: Option<super::tokens::Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Defaults {
    pub start_timeout: Option<Seconds>,
    pub call_timeout: Option<Seconds>,
    pub idle_timeout: Option<Seconds>,
}

/// One `[servers.NAME]` table. Clients' entries are translated into this too.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with `command` or `url`")]
pub struct Entry {
    pub command: Option<String>,
    #[serde(deserialize_with = "scalar_list", skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(deserialize_with = "scalar_table", skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    pub env_file: Option<String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    #[serde(deserialize_with = "scalar_table", skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    pub oauth: Option<OAuth>,
    pub enabled: Option<bool>,
    pub protocol: Option<Protocol>,
    pub start_timeout: Option<Seconds>,
    pub call_timeout: Option<Seconds>,
    pub idle_timeout: Option<Seconds>,
    pub allow: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read_only: Vec<String>,
    pub untrusted: Option<bool>,
}

impl File {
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

impl Entry {
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }
}

/// A timeout, whole or not.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Seconds(pub Duration);

impl Seconds {
    /// Thirty days, so that no deadline overflows.
    pub const MAX: f64 = 2_592_000.0;
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer) {
            Ok(seconds) if (0.0..=Self::MAX).contains(&seconds) => Ok(Self(Duration::from_secs_f64(seconds))),
            _ => Err(serde::de::Error::custom("a timeout is a number of seconds, such as 60, up to 30 days")),
        }
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.subsec_nanos() {
            0 => serializer.serialize_u64(self.0.as_secs()),
            _ => serializer.serialize_f64(self.0.as_secs_f64()),
        }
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
