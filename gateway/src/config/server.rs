//! One server of a config: how to reach it, and which of its tools may be used.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use toolcrib_catalog::Globs;

/// One server's resolved settings.
#[derive(Clone)]
pub struct Server {
    /// How it is reached.
    pub launch: Launch,
    /// Which of its tools may be used.
    pub access: Access,
}

/// How to reach a server. A change to more than its timeouts and limits restarts it. No `Debug`: it holds secrets.
#[derive(Clone, PartialEq)]
pub struct Launch {
    /// An error says why it cannot be launched and what would work (an unset variable, an unanswered
    /// `${input:…}`, a built-in extension, the old HTTP+SSE transport and its bridge). It costs only this server.
    pub endpoint: Result<Endpoint, String>,
    /// Which era of MCP to speak to it.
    pub protocol: Protocol,
    /// For the handshake, and for each listing. Default 60 s.
    pub start_timeout: Duration,
    /// For a call, since its start or its last progress. Default 60 s.
    pub call_timeout: Duration,
    /// A connection that is unused for this long is closed, and zero keeps it. `None` leaves it to the gateway.
    pub idle_timeout: Option<Duration>,
    /// Whether all callers use one connection.
    pub is_shared: bool,
    /// The most connections that callers have to themselves at once.
    pub max_connections: usize,
    /// The folders that it is given as its roots, in place of the client's.
    pub roots: Option<Vec<PathBuf>>,
}

impl Launch {
    pub(crate) fn is_child(&self) -> bool {
        matches!(self.endpoint, Ok(Endpoint::Stdio { .. }))
    }

    /// Whether a connection that was made for one would do for the other.
    pub(crate) fn is_reached_like(&self, other: &Self) -> bool {
        (&self.endpoint, self.protocol, self.is_shared, &self.roots)
            == (&other.endpoint, other.protocol, other.is_shared, &other.roots)
    }
}

/// Where a server is.
#[derive(Clone, PartialEq, serde::Serialize)]
#[expect(missing_docs, reason = "the fields are the config's keys, expanded")]
pub enum Endpoint {
    /// A child process.
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String>, cwd: Option<PathBuf> },
    /// A Streamable HTTP server.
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

/// An era of MCP.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// The newest that the server accepts.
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
