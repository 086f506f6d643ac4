//! A tool whose action another offers besides its own: "Create or update a page."

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;

pub(super) fn judge(narrow: &JudgedTool, wide: &JudgedTool, system: SharedSystem) -> Option<Verdict> {
    let action = narrow.job.action;
    let is_named = wide.profile.name.iter().any(|word| word == "or");
    // A tool that manages things has them in its enum, which `enum_value` reads.
    let offered = wide.job.action != "manage"
        && (wide.job.action != action || is_named)
        && wide.profile.alternatives.contains(&action);
    let fits = matches!(system, SharedSystem::Generic(_)) || wide.profile.is_called_like(narrow.profile);
    if !(offered && fits && narrow.job.object == wide.job.object && narrow.profile.alternatives.is_empty()) {
        return None;
    }
    let reason = format!("{} offers the action \"{action}\" too", wide.id());
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
