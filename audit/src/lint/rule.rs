//! What a rule is.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use toolcrib_catalog::{Catalog, text};

use super::fault::Fault;
use super::subject::Subject;

/// How much a finding matters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Could be better.
    Note,
    /// A model is likely to misuse the tool.
    Warning,
    /// A request will fail, or the definition misleads whoever approves it.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        [Self::Note, Self::Warning, Self::Error]
            .into_iter()
            .find(|severity| severity.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| format!("{} is not a severity; use note, warning or error", text::quoted(name)))
    }
}

/// A fault that definitions can have, and how to find it.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Rule {
    /// Stable and in kebab-case. It names the fault, not the cure.
    pub name: &'static str,
    /// The severity of its findings.
    pub severity: Severity,
    /// The fault, in one short line.
    pub summary: &'static str,
    /// Why it matters, and what exactly is reported.
    pub why: &'static str,
    /// The JSON of a tool with the fault, or of a list of tools.
    #[serde(skip)]
    pub before: &'static str,
    /// The same, fixed.
    #[serde(skip)]
    pub after: &'static str,
    /// Whether it runs without being asked for.
    #[serde(skip)]
    pub default: bool,
    #[serde(skip)]
    pub(super) check: Check,
}

impl Rule {
    /// The rule's page, in Markdown.
    pub fn explain(&self) -> String {
        let Self { name, severity, summary, why, before, after, .. } = self;
        let off = if self.default { "" } else { " Off by default." };
        format!(
            "## {name}\n\n{summary}. Severity: {severity}.{off}\n\n{why}\n\n\
             ```json\n{before}\n```\n\nInstead:\n\n```json\n{after}\n```\n"
        )
    }
}

/// What a rule needs to see.
#[derive(Clone, Copy, Debug)]
pub(super) enum Check {
    /// One tool at a time.
    Tool(fn(&Subject) -> Vec<Fault>),
    /// All of them. Each fault comes with its tool's position.
    Catalog(fn(&Catalog) -> Vec<(usize, Fault)>),
}
