//! An entry of the usage log, which a gateway writes and an audit reads. It has no place for a call's arguments or result.

use serde::{Deserialize, Serialize};

use crate::Match;

/// Something that an agent did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// Seconds since 1970.
    pub at: u64,
    /// Tells apart the toolcrib processes that share a log.
    pub process: String,
    /// Who did it.
    pub caller: String,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// A search or a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum EventKind {
    /// A search that was answered.
    Search(SearchEvent),
    /// A call that ended.
    Call {
        /// The tool's id or, if there is no such tool, what the agent wrote.
        id: String,
        /// How it ended.
        outcome: Outcome,
        /// The number of the search that led to it.
        search: Option<u64>,
    },
}

/// A query and its answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchEvent {
    /// Unique within its process.
    pub number: u64,
    /// Redacted and clipped.
    pub query: String,
    /// How many results it skipped.
    pub offset: usize,
    /// How well the catalog answered it.
    pub verdict: Match,
    /// The ids in the answer, in order.
    pub shown: Vec<String>,
    /// The answer's o200k tokens.
    pub tokens: usize,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// With a result.
    Ok,
    /// With an error from the tool.
    ToolError,
    /// Its arguments were wrong.
    Invalid,
    /// No tool has its id.
    UnknownTool,
    /// Policy, the lock or a person refused it.
    Denied,
    /// It waits for a person.
    Unapproved,
    /// Its server could not be reached.
    Unavailable,
    /// It was sent, and nothing came back.
    NoAnswer,
}
