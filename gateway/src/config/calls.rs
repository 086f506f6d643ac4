//! The tables of `toolcrib.toml` that govern calls: `[policy]` and `[results]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolcrib_catalog::{Globs, Tool};

/// Enough for a page's footer and some text.
const MIN_RESULT_TOKENS: usize = 500;

/// What may happen to a call, from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// It runs.
    Allow,
    /// It waits for a person.
    Confirm,
    /// It is refused.
    Deny,
}

impl std::fmt::Display for Decision {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(["allow", "confirm", "deny"][*self as usize])
    }
}

/// Decisions by glob, and for the tools that no glob matches, by kind.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyRules {
    /// Globs: these run without approval.
    #[schemars(with = "Vec<String>")]
    pub allow: Globs,
    /// Globs: a person approves each call. It wins over `allow`.
    #[schemars(with = "Vec<String>")]
    pub confirm: Globs,
    /// Globs: these are neither found nor callable. It wins over both.
    #[schemars(with = "Vec<String>")]
    pub deny: Globs,
    /// For a read-only tool that no glob matches; by default `allow`.
    pub read_only: Decision,
    /// For a destructive one; by default `confirm`.
    pub destructive: Decision,
    /// For any other; by default `allow`.
    pub other: Decision,
}

impl Default for PolicyRules {
    fn default() -> Self {
        let (allow, confirm, deny) = Default::default();
        Self {
            allow,
            confirm,
            deny,
            read_only: Decision::Allow,
            destructive: Decision::Confirm,
            other: Decision::Allow,
        }
    }
}

/// How much of a result a model gets at once.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResultSettings {
    /// The o200k tokens of text on a page: at least 500, and by default 8,000.
    #[schemars(with = "usize")]
    max_tokens: Budget,
    /// The same for some tools, as `"glob" = tokens`. The longest glob that matches wins.
    #[serde(deserialize_with = "by_glob")]
    #[schemars(with = "BTreeMap<String, usize>")]
    tools: Vec<(Globs, Budget)>,
    /// Secrets beside those found in the servers' settings.
    pub redact: Vec<String>,
    /// Values in the servers' settings that only look like secrets, and are never masked.
    pub not_secret: Vec<String>,
}

impl Default for ResultSettings {
    fn default() -> Self {
        Self { max_tokens: Budget(8_000), tools: Vec::new(), redact: Vec::new(), not_secret: Vec::new() }
    }
}

impl ResultSettings {
    /// The longest glob that matches is taken as the most specific.
    pub fn max_tokens(&self, tool: Option<&Tool>) -> usize {
        self.tools
            .iter()
            .find(|(globs, _)| tool.is_some_and(|tool| globs.matches(tool)))
            .map_or(self.max_tokens, |(_, budget)| *budget)
            .0
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "usize")]
struct Budget(usize);

impl TryFrom<usize> for Budget {
    type Error = String;

    fn try_from(tokens: usize) -> Result<Self, String> {
        (tokens >= MIN_RESULT_TOKENS)
            .then_some(Self(tokens))
            .ok_or(format!("a result needs at least {MIN_RESULT_TOKENS} tokens"))
    }
}

fn by_glob<'de, D: serde::Deserializer<'de>>(table: D) -> Result<Vec<(Globs, Budget)>, D::Error> {
    let mut budgets = Vec::from_iter(BTreeMap::<String, Budget>::deserialize(table)?);
    budgets.sort_by_key(|(glob, _)| std::cmp::Reverse(glob.len()));
    let compile = |(glob, budget)| Ok((Globs::new(&[glob]).map_err(serde::de::Error::custom)?, budget));
    budgets.into_iter().map(compile).collect()
}
