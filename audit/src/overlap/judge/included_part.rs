//! A tool that gets or checks one part of a record, under one that can include that part in the whole.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::among;

const CHECKS: &str = "analyze check validate verify";

pub(super) fn judge(part: &JudgedTool, whole: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let is_of_one_record = whole.generic_system.is_none()
        && whole.profile.required().next().is_some()
        && part.profile.is_called_like(whole.profile);
    // A part that has pages or filters of its own is too large to be included whole.
    let is_small = part.profile.parameters.iter().all(|it| whole.profile.parameter(&it.key).is_some());
    let checks = part.job.action == whole.job.action && among(CHECKS, whole.job.action);
    let gets = whole.job.action == "get" && among("get list", part.job.action);
    if !(gets || checks) || !is_of_one_record || !is_small {
        return None;
    }
    let wanted = part.job.beyond(&whole.job);
    part.head.as_ref().filter(|head| wanted.contains(&head.as_str()))?;
    let offers = |switch: &&Parameter| {
        switch.includes_parts()
            && wanted.iter().all(|word| switch.offers.has(word))
            && (!switch.is_flag || switch.words.len() == wanted.len() + 1)
    };
    let is_named_after = !whole.job.object.is_empty() && whole.job.beyond(&part.job).is_empty();
    // A check reports on all that it says it looks at. A record may only be said to have a part.
    let covered = if checks { &whole.profile.prose } else { &whole.profile.includes };
    let how = match whole.profile.parameters.iter().find(offers) {
        Some(switch) => format!("with {}", text::quoted(&switch.name)),
        None if is_named_after && wanted.iter().all(|word| covered.has(word)) => {
            "by its description".to_owned()
        }
        None => return None,
    };
    let reason = format!("{} includes that in its result, {how}", whole.id());
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
