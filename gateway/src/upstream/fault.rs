//! What can go wrong with an upstream, in words for a person or a model.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::SetOnce;
use toolcrib_catalog::text;

use crate::protocol::RpcError;
use crate::secrets;

/// Why a server cannot be used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    /// One plain clause, without a URL's query or password.
    pub cause: String,
    /// What would work, likewise.
    pub remedy: String,
    /// Whether `toolcrib login` would end it.
    pub needs_login: bool,
    /// Whether it quotes nothing of the server's or of the config's, so that any caller may read it.
    #[serde(default)]
    pub is_public: bool,
}

/// Why a request has no result.
#[derive(Debug)]
pub enum RequestError {
    /// It certainly never reached the server's handler.
    NotSent(Fault),
    /// The connection broke, or the reply was unusable, after it was sent: it may have taken effect.
    Lost(Fault),
    /// This time passed without progress, or is the most that progress can extend a request to. The server was
    /// told to cancel.
    TimedOut(Duration),
    /// The server answered with an error.
    Refused(RpcError),
}

/// The first reason that a connection ended for.
pub(super) type EndReason = Arc<SetOnce<Fault>>;

impl Fault {
    pub(crate) fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into(), needs_login: false, is_public: false }
    }

    pub(super) fn closed() -> Self {
        Self::new("the connection was closed", "try again")
    }

    pub(super) fn at_capacity(most: usize) -> Self {
        let cause = format!("it has one connection for each caller, and has reached its limit of {most}");
        let remedy = "wait until one is idle, or raise its `max_connections`, or set `shared = true` if it keeps no state";
        Self { is_public: true, ..Self::new(cause, remedy) }
    }

    /// The server broke the protocol.
    pub(super) fn misbehaved(cause: impl Into<String>) -> Self {
        Self::new(cause, "update the server, or report this to its maker")
    }

    pub(super) fn slow(task: &str, limit: Duration) -> Self {
        Self::new(
            format!("it did not {task} within {} s", limit.as_secs_f64()),
            "check that it is a working MCP server, or raise its `start_timeout`",
        )
    }
}

/// Other people's text, fit to be part of a clause. Secrets go first: a clipped one would not be found.
pub(super) fn excerpt(words: &str) -> String {
    text::clip(&text::one_line(&secrets::redact(words)), 500)
}

/// Whether an error of this code comes from the request's handler, which may have done part of its work.
pub(super) fn is_from_handler(code: i64) -> bool {
    [RpcError::INVALID_PARAMS, RpcError::INTERNAL_ERROR].contains(&code)
}

/// What became of a request whose session has ended, going by what the server `said`. The protocol has no code
/// for a request that is turned away for its session, so servers say it in words.
pub(super) fn in_lost_session(code: Option<i64>, said: &str, fault: Fault) -> RequestError {
    let words = text::words(&text::clip(said, 1_000)).join(" ");
    let blames_session =
        ["session", "not initialized", "protocol version"].iter().any(|it| words.contains(it));
    if blames_session && !code.is_some_and(is_from_handler) {
        RequestError::NotSent(fault)
    } else {
        RequestError::Lost(fault)
    }
}

/// A JSON-RPC error as a clause.
pub(super) fn refusal(error: &RpcError) -> String {
    format!("{} (error {})", excerpt(&error.message), error.code)
}
