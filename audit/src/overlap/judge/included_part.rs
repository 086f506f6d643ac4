//! A tool that gets one part of a record, under one that can include that part in the whole.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::among;

pub(super) fn judge(part: &JudgedTool, whole: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let is_of_one_record = whole.generic_system.is_none()
        && whole.profile.required().next().is_some()
        && part.profile.is_called_like(whole.profile);
    // A part that has pages or filters of its own is too large to be included whole.
    let is_small = part.profile.parameters.iter().all(|it| whole.profile.parameter(&it.key).is_some());
    if whole.job.action != "get" || !among("get list", part.job.action) || !is_of_one_record || !is_small {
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
    let how = match whole.profile.parameters.iter().find(offers) {
        Some(switch) => format!("with {}", text::quoted(&switch.name)),
        None if is_named_after && wanted.iter().all(|word| whole.profile.includes.has(word)) => {
            "by its description".to_owned()
        }
        None => return None,
    };
    let reason = format!("{} includes that in its result, {how}", whole.id());
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
