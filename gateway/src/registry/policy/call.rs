//! The decision on one call: that on its tool, made stricter by what its arguments ask for.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolcrib_catalog::{Tool, text};

use super::arguments;
use super::rules::Policy;
use crate::config::Decision;

/// What may happen to a call, and why.
pub struct CallDecision {
    /// Whether it runs, waits for a person, or is refused.
    pub decision: Decision,
    /// Why, for a message.
    pub reason: String,
    /// What a person would have to allow always for it to run unasked. Empty if they must be asked each time.
    pub concerns: Vec<Concern>,
    /// Whether its arguments ask for something destructive, whatever the config makes of that.
    pub has_destructive_arguments: bool,
}

/// One cause of asking a person.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// The tool itself.
    Tool,
    /// Something destructive in the arguments, such as `SQL DROP`.
    Argument(String),
}

impl std::fmt::Display for Concern {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Tool => out.write_str("calls with no destructive action or SQL in their arguments"),
            Self::Argument(part) => write!(out, "calls with {part}"),
        }
    }
}

impl Policy {
    /// What may happen to a call of a tool that has its [`Self::hints`], with the arguments that would be sent.
    pub fn decide_call(&self, tool: &Tool, arguments: &Map<String, Value>) -> CallDecision {
        let (mut decision, mut reason) = self.decide(tool);
        let mut concerns = Vec::from_iter((decision == Decision::Confirm).then_some(Concern::Tool));
        let rules = || self.configs.iter().map(|config| &config.policy);

        let parts = Vec::from_iter(arguments::destructive_parts(tool, arguments));
        let has_destructive_arguments = !parts.is_empty();
        let on_parts = rules().filter(|rules| !rules.allow.grants(tool)).map(|rules| rules.destructive).max();
        if let Some(on_parts) = on_parts.filter(|&it| has_destructive_arguments && it != Decision::Allow) {
            if on_parts >= decision {
                (decision, reason) = (on_parts, format!("its arguments hold {}", text::some_of(&parts, 5)));
            }
            concerns.extend(parts.into_iter().map(Concern::Argument));
        }
        if tool.requires_user_interaction() || rules().any(|rules| rules.confirm.matches(tool)) {
            concerns.clear();
        }
        CallDecision { decision, reason, concerns, has_destructive_arguments }
    }
}
