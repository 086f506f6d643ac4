//! "Deprecated: use X."

use toolcrib_catalog::deprecation;

use super::verdict::{CERTAIN, LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::verbs;

/// Whether `old` says that `new` replaces it, or else points to it for the same action.
fn pointer(old: &JudgedTool, new: &JudgedTool) -> Option<bool> {
    let successors = old.shares_server(new).then(|| deprecation::successors(old.profile.tool))?;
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
