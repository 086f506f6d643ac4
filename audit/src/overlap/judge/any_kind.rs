//! A tool for one kind of thing, under one that is told the kind in free text: `list_pods` under
//! `list_resources(kind)`.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::{JudgedTool, PLACEHOLDERS};
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::among;

/// The parameter that tells a tool for things in general which kind is meant.
pub(in crate::overlap) fn kind_parameter<'a>(judged: &JudgedTool<'a>) -> Option<&'a Parameter> {
    let is_general = matches!(&judged.job.object[..], [noun] if among(PLACEHOLDERS, noun));
    let names_kind = |it: &&Parameter| {
        it.values.is_empty() && it.words.last().is_some_and(|word| among("kind type", word))
    };
    judged.profile.required().find(names_kind).filter(|_| is_general)
}

pub(super) fn judge(one: &JudgedTool, any: &JudgedTool, system: SharedSystem) -> Option<Verdict> {
    let kind = kind_parameter(any).filter(|_| system == SharedSystem::Server)?;
    // A server may have things that are not of any of those kinds, and their tools then need other arguments.
    let scope = Vec::from_iter(any.profile.required().filter(|it| it.key != kind.key));
    let covers = one.job.action == any.job.action
        && one.job.object.len() == 1
        && one.job.object != any.job.object
        && !scope.is_empty()
        && scope.iter().all(|it| one.profile.parameter(&it.key).is_some())
        && any.profile.accepts(one.profile);
    let reason = || format!("{} does the same for any {}", any.id(), text::quoted(&kind.name));
    covers.then(|| Verdict::new(Relation::Subsumed, LIKELY, reason()))
}
