//! Why a call gave no result.

/// Each text is a prompt: it says what was wrong, whether anything ran, and what would work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    /// No tool has this id.
    #[error("{0}")]
    Unknown(String),
    /// Policy does not allow it.
    #[error("{0}")]
    Denied(String),
    /// The arguments are wrong.
    #[error("{0}")]
    Invalid(String),
    /// It was not sent, because its server cannot be reached.
    #[error("{0}")]
    Unavailable(String),
    /// It was sent, and nothing came back: it may have taken effect.
    #[error("{0}")]
    OutcomeUnknown(String),
}
