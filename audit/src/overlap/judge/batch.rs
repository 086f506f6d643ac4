//! A tool for one item, under a tool for several.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::generic_system::GenericSystem;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::tool_profile::Parameter;
use crate::overlap::words::singular;
use crate::overlap::{job, verbs};

/// The list that a tool needs, if its first sentence says that it works on several at once.
pub(in crate::overlap) fn batched<'a>(judged: &JudgedTool<'a>) -> Option<&'a Parameter> {
    let profile = judged.profile;
    profile.required().find(|parameter| parameter.is_list && profile.says_several())
}

/// Never sure: a batch form often lacks the options of the single one.
pub(super) fn judge(single: &JudgedTool, batch: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let reason = match batched(batch) {
        _ if single.job.many || batched(single).is_some() => return None,
        _ if is_plural_of(single, batch) => {
            format!("by its name, {} does the same for several at once", batch.id())
        }
        Some(items) if is_one_of(single, batch, items) => {
            format!("{} does it for each of a list, {}", batch.id(), text::quoted(&items.name))
        }
        _ => return None,
    };
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}

/// A plural in the name is not enough: `delete_rows` may take a filter, and no rows.
fn is_plural_of(single: &JudgedTool, batch: &JudgedTool) -> bool {
    let profile = batch.profile;
    let takes_several = if profile.tool.has_schema() {
        profile.required().any(|needed| needed.is_list || singular(&needed.name) != needed.name)
    } else {
        job::BATCH_WORDS.split(' ').any(|word| profile.mentions.has(word))
    };
    batch.job.many && single.job.is_like(&batch.job) && takes_several
}

/// Whether `single` does to one of `items` what `batch` does to all, under another name.
fn is_one_of(single: &JudgedTool, batch: &JudgedTool, items: &Parameter) -> bool {
    let writes = |judged: &JudgedTool| !verbs::reads(judged.job.action) && judged.job.action != "delete";
    if batch.generic_system == Some(GenericSystem::Browser) {
        // A bare verb acts on one element there.
        return single.job.action == batch.job.action && single.job.object.is_empty() && writes(single);
    }
    let for_one = single.profile.says_one() && single.job.object.contains(&items.key);
    let mut others = batch.profile.required().filter(|other| other.key != items.key);
    for_one
        && writes(single)
        && writes(batch)
        && others.all(|other| single.profile.parameter(&other.key).is_some())
}
