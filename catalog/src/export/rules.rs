//! What each provider refuses, outside strict mode, by its SDK's types and its published errors of mid-2026.

use serde_json::Value;

use super::Dialect;
use crate::{schema, text};

/// Keywords that Gemini is known to refuse. Its SDKs remove some others before they send a schema.
const REFUSED_BY_GEMINI: [&str; 5] =
    ["const", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum", "propertyNames"];

/// Beside the combinators, which Anthropic refuses there too.
pub(super) const REFUSED_AT_OPENAIS_ROOT: [&str; 3] = ["not", "enum", "const"];

/// Which names are legal: ASCII letters, digits and some punctuation.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub punctuation: &'static str,
    /// Whether the first character must be a letter or `_`.
    pub letter_first: bool,
    pub max: usize,
}

impl Pattern {
    fn for_tools(dialect: Dialect) -> Self {
        let (punctuation, letter_first, max) = match dialect {
            Dialect::Mcp => ("_.-", false, 128),
            Dialect::Anthropic => ("_-", false, 128),
            Dialect::OpenAi | Dialect::OpenAiResponses => ("_-", false, 64),
            Dialect::Gemini => ("_.:-", true, 128),
        };
        Self { punctuation, letter_first, max }
    }

    /// The rule for the properties of the root schema, if the dialect has one.
    pub fn for_parameters(dialect: Dialect) -> Option<Self> {
        match dialect {
            Dialect::Anthropic => Some(Self { punctuation: "_.-", letter_first: false, max: 64 }),
            Dialect::Gemini => Some(Self { punctuation: "_", letter_first: true, max: 64 }),
            Dialect::Mcp | Dialect::OpenAi | Dialect::OpenAiResponses => None,
        }
    }

    pub fn allows(self, c: char) -> bool {
        c.is_ascii_alphanumeric() || self.punctuation.contains(c)
    }

    pub fn allows_start(self, name: &str) -> bool {
        !self.letter_first || name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }

    /// What is wrong with a name, as the end of a sentence about it.
    pub fn fault(self, name: &str) -> Option<String> {
        if name.is_empty() {
            Some("is empty".to_owned())
        } else if !name.chars().all(|c| self.allows(c)) {
            Some(format!("has a character outside A-Za-z0-9{}", self.punctuation))
        } else if !self.allows_start(name) {
            Some("does not start with a letter or _".to_owned())
        } else {
            (name.len() > self.max).then(|| format!("is longer than {} characters", self.max))
        }
    }
}

/// Why a provider would refuse a tool's own name or schema, if they were sent as they are. Each reason is
/// a clause that is safe to show and does not name the provider, so equal ones can be merged.
pub fn refusals(name: &str, root: &Value, dialect: Dialect) -> Vec<String> {
    let mut reasons = Vec::new();
    reasons.extend(Pattern::for_tools(dialect).fault(name).map(|fault| format!("the name {fault}")));
    if dialect == Dialect::Anthropic && root["type"] != "object" {
        reasons.push("the schema's root is not of type \"object\"".to_owned());
    }
    if matches!(dialect, Dialect::Anthropic | Dialect::OpenAi | Dialect::OpenAiResponses) {
        let more = REFUSED_AT_OPENAIS_ROOT.iter().filter(|_| dialect != Dialect::Anthropic);
        let found = schema::COMBINATORS.iter().chain(more).filter(|keyword| root.get(keyword).is_some());
        reasons.extend(found.map(|keyword| format!("the schema has {keyword} at its root")));
    }
    if let Some(pattern) = Pattern::for_parameters(dialect) {
        reasons.extend(schema::properties(root).filter_map(|(name, _)| {
            pattern.fault(name).map(|fault| format!("the parameter name {} {fault}", text::quoted(name)))
        }));
    }
    if dialect == Dialect::Gemini {
        reasons.extend(outside_geminis_subset(root));
    }
    reasons
}

fn outside_geminis_subset(root: &Value) -> Vec<String> {
    let nodes = schema::reachable(root);
    let used = |keyword: &&str| nodes.iter().any(|node| node.schema.get(keyword).is_some());
    let keywords = REFUSED_BY_GEMINI.into_iter().filter(used);
    let mut reasons: Vec<_> = keywords.map(|keyword| format!("the schema uses {keyword}")).collect();
    let bare_arrays = nodes.iter().filter(|node| {
        schema::types(node.schema).any(|name| name == "array") && node.schema.get("items").is_none()
    });
    reasons.extend(bare_arrays.map(|node| match node.property {
        Some(name) => format!("the array {} has no items", text::quoted(name)),
        None => "an array has no items".to_owned(),
    }));
    reasons.dedup();
    reasons
}
