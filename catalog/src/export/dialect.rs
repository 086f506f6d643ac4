//! The formats that tools can be written in.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text;

/// One provider's way of declaring tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// The result of `tools/list`.
    Mcp,
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Chat Completions API.
    OpenAi,
    /// OpenAI's Responses API.
    #[serde(rename = "openai-responses")]
    OpenAiResponses,
    /// Gemini's function declarations.
    Gemini,
}

/// A name that is no dialect's, with those that are.
#[derive(Debug, thiserror::Error)]
#[error("there is no dialect {}; use one of {}", text::quoted(.0), Dialect::ALL.map(Dialect::name).join(", "))]
pub struct UnknownDialect(String);

impl Dialect {
    /// Every dialect.
    pub const ALL: [Self; 5] =
        [Self::Mcp, Self::Anthropic, Self::OpenAi, Self::OpenAiResponses, Self::Gemini];

    /// The name that a user types.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mcp => "mcp",
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::OpenAiResponses => "openai-responses",
            Self::Gemini => "gemini",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|dialect| dialect.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| UnknownDialect(name.to_owned()))
    }
}
