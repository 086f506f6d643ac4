//! "Deprecated: use X."

use toolcrib_catalog::text;

use super::verdict::{CERTAIN, LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::among;
use crate::overlap::{deprecation, verbs};

/// Words that may stand between a cue and a name.
const PADDING: &str = "the please new tool";

/// A word after a notice of deprecation that may be a tool's name.
pub(in crate::overlap) struct Successor<'a> {
    pub name: &'a str,
    /// Whether it is said to take this tool's place. A mere "use X" may be advice on a step before or after.
    replaces: bool,
}

pub(in crate::overlap) fn successors<'a>(judged: &JudgedTool<'a>) -> Vec<Successor<'a>> {
    let Some(advice) = deprecation::notice(judged.profile.tool) else { return Vec::new() };
    let advice = advice.trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut found = Vec::new();
    for (number, sentence) in advice.lines().flat_map(text::sentences).enumerate() {
        let words = sentence.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        let is_padding = |word: &str| word.is_empty() || among(PADDING, &word.to_lowercase());
        let words: Vec<_> = words.filter(|word| !is_padding(word)).collect();
        let lower: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let lower: Vec<_> = lower.iter().map(String::as_str).collect();
        for (at, name) in words.into_iter().enumerate() {
            let replaces = match (&lower[..at], &lower[at + 1..]) {
                ([.., "replaced" | "superseded", "by" | "with"] | [.., "favor" | "favour", "of"], _) => true,
                ([.., "instead", "use"], _) => true,
                ([.., "use" | "prefer"], ["instead", "of", what, ..]) => among("this it", what),
                ([.., "use" | "prefer"], ["instead", ..] | ["or", _, "instead", ..]) => true,
                (["use" | "prefer"], after) => number == 0 && after.first() != Some(&"to"),
                ([.., "use" | "prefer"], _) => false,
                _ => continue,
            };
            found.push(Successor { name, replaces });
        }
    }
    found
}

/// Whether `old` says that `new` replaces it, or else points to it for the same action.
fn pointer(old: &JudgedTool, new: &JudgedTool) -> Option<bool> {
    let successors = old.shares_server(new).then(|| successors(old))?;
    let named = successors.iter().filter(|successor| successor.name == new.profile.tool.name());
    let replaces = named.map(|successor| successor.replaces).max()?;
    (replaces || (action(old).is_some() && action(old) == action(new))).then_some(replaces)
}

/// The action that a tool states. Its job has one even if it states none.
fn action(judged: &JudgedTool) -> Option<&'static str> {
    judged.profile.verb().and_then(|verb| verbs::action(verb)).or(judged.profile.action)
}

/// Whether `old` says to use `new`.
pub(super) fn names(old: &JudgedTool, new: &JudgedTool) -> bool {
    pointer(old, new).is_some()
}

pub(super) fn judge(old: &JudgedTool, new: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let replaces = pointer(old, new)?;
    let does_more =
        new.profile.parameters.iter().any(|parameter| old.profile.parameter(&parameter.key).is_none());
    let relation = if does_more { Relation::Subsumed } else { Relation::Duplicate };
    let one_writes = action(old).zip(action(new)).is_some_and(|(a, b)| verbs::reads(a) != verbs::reads(b));
    let sure = replaces && !one_writes && new.profile.accepts(old.profile);
    let reason = format!("{} is deprecated, and says to use {}", old.id(), new.id());
    Some(Verdict::new(relation, if sure { CERTAIN } else { LIKELY }, reason))
}
