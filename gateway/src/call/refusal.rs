//! Why a call gave no result.

use serde_json::Value;
use toolcrib_catalog::Tool;
use toolcrib_catalog::signature::{Signature, one_liner};
use toolcrib_index::usage::Outcome;

use super::arguments::Problems;
use crate::protocol::RpcError;

const SIGNATURE_TOKENS: usize = 500;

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
    #[allow(missing_docs)]
    Unapproved { message: String, code: String },
    /// The client has to put this elicitation to a person, and repeat the call with the answer and `ticket`.
    #[error("The call needs the user's approval.")]
    #[allow(missing_docs)]
    Ask { elicitation: Value, ticket: String },
    /// The server turned it away with an error that is meant for the client, not for the model.
    #[error("{0}")]
    ForClient(RpcError),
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
    /// For arguments that break the tool's schema.
    pub fn invalid(tool: &Tool, problems: &Problems) -> Self {
        Self::Invalid(format!(
            "{} was not run. Fix these and call it again:\n{problems}\n\n{}",
            tool.id(),
            signature(tool)
        ))
    }

    /// For a call that may only read.
    pub fn not_read_only(tool: &Tool) -> Self {
        Self::Denied(format!("{} is not known to be read-only, so it was not run. Use call_tool.", tool.id()))
    }

    /// Without the store nothing can be promised about keys or approvals, so the call does not run.
    pub(crate) fn store(error: anyhow::Error) -> Self {
        Self::Unavailable(format!(
            "Nothing was run, because toolcrib's store is unavailable: {error:#}. Tell the user."
        ))
    }

    pub(super) fn denied(id: &str, why: &str) -> Self {
        Self::Denied(format!(
            "{} cannot be called: {why}. Do not work around that; tell the user if the task needs it.",
            toolcrib_catalog::text::quoted(id)
        ))
    }

    /// How the call ended, for the usage log. One that the client will repeat has not.
    pub(super) fn outcome(&self) -> Option<Outcome> {
        Some(match self {
            Self::Unknown(_) => Outcome::UnknownTool,
            Self::Denied(_) => Outcome::Denied,
            Self::Invalid(_) => Outcome::Invalid,
            Self::Unapproved { .. } => Outcome::Unapproved,
            Self::Unavailable(_) | Self::NoServer(_) => Outcome::Unavailable,
            Self::OutcomeUnknown(_) => Outcome::NoAnswer,
            Self::Ask { .. } | Self::ForClient(_) => return None,
        })
    }
}

/// A tool as a refusal shows it.
pub(super) fn signature(tool: &Tool) -> String {
    Signature::new(tool).within(SIGNATURE_TOKENS).map_or_else(|| one_liner(tool), |(text, _)| text)
}
