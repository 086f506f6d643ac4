//! A tool for one item, under a tool for several.

use toolcrib_catalog::text;

use super::{LIKELY, Verdict};
use crate::overlap::profile::Parameter;
use crate::overlap::subject::Subject;
use crate::overlap::system::Link;
use crate::overlap::words::singular;
use crate::overlap::{Relation, verbs};

/// The list that a tool needs, if its first sentence says that it works on several at once.
pub(in crate::overlap) fn batched<'a>(subject: &Subject<'a>) -> Option<&'a Parameter> {
    let profile = subject.profile;
    profile.required().find(|parameter| parameter.is_list && profile.opening.has("multiple"))
}

/// Never sure: a batch form often lacks the options of the single one.
pub(super) fn judge(single: &Subject, batch: &Subject, _: Link) -> Option<Verdict> {
    if single.job.many || !batch.job.many {
        return None;
    }
    let is_plural = |name: &str| singular(name) != name;
    let takes_several = batch.profile.required().any(|needed| needed.is_list || is_plural(&needed.name));
    let said = batch.profile.mentions.has_any(&["batch", "bulk", "multiple"]);
    let reason = if single.job.is_like(&batch.job)
        && (takes_several || (said && !batch.profile.tool.has_schema()))
    {
        format!("by its name, {} does the same for several at once", batch.id())
    } else {
        let items = batched(batch)?;
        let changes = |subject: &Subject| !verbs::reads(subject.job.action) && subject.job.action != "delete";
        let for_one = single.profile.opening.has("single") && single.job.object.contains(&items.key);
        let mut others = batch.profile.required().filter(|other| other.key != items.key);
        let same_place = others.all(|other| single.profile.parameter(&other.key).is_some());
        if !(for_one && same_place && changes(single) && changes(batch)) {
            return None;
        }
        format!(
            "{} is for a single one, and {} takes a list, {}",
            single.id(),
            batch.id(),
            text::quoted(&items.name)
        )
    };
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
