//! Why a call gave no result.

use toolcrib_index::usage::Outcome;

use super::CallOutput;
use super::approve::Question;

/// Each text is a prompt: it says what was wrong, whether anything ran, and what would work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    /// No tool has this id.
    #[error("{0}")]
    Unknown(String),
    /// Policy, or a person, does not allow it.
    #[error("{0}")]
    Denied(String),
    /// The arguments are wrong.
    #[error("{0}")]
    Invalid(String),
    /// A person has to run `toolcrib approve CODE` first.
    #[error("{message}")]
    Unapproved { message: String, code: String },
    /// The client has to put `question` to a person, and repeat the call with the answer and `ticket`.
    #[error("{}", question.text)]
    Ask { question: Question, ticket: String },
    /// The tool is only a definition in a file.
    #[error("{0}")]
    NoServer(String),
    /// It was not sent, because its server or the store cannot be reached.
    #[error("{0}")]
    Unavailable(String),
    /// It was sent, and nothing came back: it may have taken effect.
    #[error("{0}")]
    OutcomeUnknown(String),
}

impl Refusal {
    /// Without the store nothing can be promised about keys or approvals, so the call does not run.
    pub(super) fn store(error: anyhow::Error) -> Self {
        Self::Unavailable(format!(
            "Nothing was run, because toolcrib's store is unavailable: {error:#}. Tell the user."
        ))
    }
}

/// How a call ended, for the usage log. One that asks a person has not: the client repeats it.
pub(super) fn outcome(result: &Result<CallOutput, Refusal>) -> Option<Outcome> {
    Some(match result {
        Ok(output) if output.result.is_error == Some(true) => Outcome::ToolError,
        Ok(_) => Outcome::Ok,
        Err(Refusal::Unknown(_)) => Outcome::UnknownTool,
        Err(Refusal::Denied(_)) => Outcome::Denied,
        Err(Refusal::Invalid(_)) => Outcome::Invalid,
        Err(Refusal::Unapproved { .. }) => Outcome::Unapproved,
        Err(Refusal::Unavailable(_) | Refusal::NoServer(_)) => Outcome::Unavailable,
        Err(Refusal::OutcomeUnknown(_)) => Outcome::NoAnswer,
        Err(Refusal::Ask { .. }) => return None,
    })
}
