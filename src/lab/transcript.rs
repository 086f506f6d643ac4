//! What happened in one trial.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::llm::Billed;

#[derive(Clone, Serialize, Deserialize)]
pub struct Transcript {
    /// Of all that the trial depended on.
    pub(super) key: String,
    /// The task's.
    pub(super) id: String,
    pub(super) variant: String,
    pub(super) model: String,
    /// Why the task was not done.
    pub(super) failure: Option<String>,
    /// Whether the conversation became more than the model could read.
    pub(super) was_too_long: bool,
    /// The calls of the catalog's tools, without the searches.
    pub(super) calls: Vec<MadeCall>,
    /// The tools that searches showed.
    pub(super) found: Vec<String>,
    pub(super) billed: Billed,
    pub(super) turns: Value,
}

/// As `eval --calls` reads it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MadeCall {
    /// A tool's id, or else what the model wrote.
    pub name: String,
    pub arguments: Value,
    pub error: bool,
}

impl Transcript {
    pub(super) fn succeeded(&self) -> bool {
        self.failure.is_none()
    }

    pub(super) fn had_error(&self) -> bool {
        self.calls.iter().any(|call| call.error)
    }

    /// A line for `eval --calls`.
    pub(super) fn recording(&self) -> Value {
        serde_json::json!({"id": self.id, "calls": self.calls})
    }
}
