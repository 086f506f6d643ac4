//! The lines of JSON between the parent and the child.
//!
//! They take turns. The parent sends a [`Start`] or one [`Reply`], and the child sends events until it is idle or
//! has ended. A script's course therefore depends only on those lines, and can be replayed from them.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub code: String,
    /// Milliseconds since 1970.
    pub now: u64,
    /// For `Math.random`.
    pub seed: u32,
    /// Whether only to compile it.
    pub dry_run: bool,
}

/// The end of the request with this number.
#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub number: usize,
    pub now: u64,
    pub kind: ReplyKind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ReplyKind {
    Json,
    Text,
    Error,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    Call(CallRequest),
    Timer { number: usize, milliseconds: u32 },
    Log(String),
    Idle,
    Returned(Returned),
    Threw(Thrown),
    OutOfMemory,
}

#[derive(Deserialize)]
pub(super) struct CallRequest {
    pub number: usize,
    pub id: String,
    /// As JSON.
    pub arguments: String,
}

#[derive(Deserialize)]
pub(super) struct Returned {
    pub text: Option<String>,
    /// Whether it is empty or has `undefined` in it, as when the script read a field that does not exist.
    pub has_gaps: bool,
    /// Whether a timer that was left would have led to a call.
    pub has_lost_calls: bool,
}

#[derive(Deserialize)]
pub(super) struct Thrown {
    pub stage: Stage,
    pub message: String,
    pub line: Option<usize>,
}

/// Where an error came from.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    Compiling,
    Calling,
    /// The script used a name that does not exist.
    Naming,
    Running,
}

impl CallRequest {
    pub fn digest(&self) -> String {
        blake3::hash(format!("{}\n{}", self.id, self.arguments).as_bytes()).to_string()
    }
}

/// Milliseconds since 1970.
pub(super) fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
