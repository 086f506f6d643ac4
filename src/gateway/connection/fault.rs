//! What can go wrong with an upstream, in words for a person or a model.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ErrorData;
use serde::{Deserialize, Serialize};
use tokio::sync::SetOnce;
use toolcrib_catalog::text;

use crate::secrets;

/// Why a server cannot be used. `cause` and `remedy` are each one plain clause, without a URL's query or
/// password.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub cause: String,
    pub remedy: String,
    pub needs_login: bool,
}

/// Why a call has no result.
#[derive(Debug)]
pub enum CallError {
    /// The request certainly never reached the tool.
    NotSent(Fault),
    /// The connection broke, or the reply was unusable, after it was sent: it may have taken effect.
    Lost(Fault),
    /// This time passed without progress, or is the most that progress can extend a call to. The upstream was told to cancel.
    TimedOut(Duration),
    /// The server answered with a JSON-RPC error, or asked for input, which is not relayed.
    Refused(String),
}

/// The first reason that a connection ended for.
pub type End = Arc<SetOnce<Fault>>;

impl Fault {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into(), needs_login: false }
    }

    pub(super) fn closed() -> Self {
        Self::new("the connection was closed", "try again")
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
pub fn excerpt(words: &str) -> String {
    text::clip(&text::one_line(&secrets::redact(words)), 500)
}

/// A JSON-RPC error as a clause.
pub fn refusal(error: &ErrorData) -> String {
    format!("{} (error {})", excerpt(&error.message), error.code.0)
}
