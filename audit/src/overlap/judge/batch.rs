//! A tool for one item, under a tool for several.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::generic_system::GenericSystem;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::{AGREE, SharedSystem};
use crate::overlap::words::{among, singular};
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
        _ if is_plural_of(single, batch) || gets_each(single, batch) => {
            format!("by its name, {} does the same for several at once", batch.id())
        }
        Some(items) if is_one_of(single, batch, items) || is_listed_in(single, batch, items) => {
            format!("{} does it for each of a list, {}", batch.id(), text::quoted(&items.name))
        }
        _ => return None,
    };
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}

/// A plural in the name is not enough: `delete_rows` may take a filter, and no rows.
fn is_plural_of(single: &JudgedTool, batch: &JudgedTool) -> bool {
    let profile = batch.profile;
    let is_called_batch = profile.name.iter().any(|word| among(job::BATCH_WORDS, word));
    let takes_several = if profile.tool.has_schema() {
        profile.required().any(is_several)
            || (is_called_batch && profile.parameters.iter().any(|it| it.is_list))
    } else {
        job::BATCH_WORDS.split(' ').any(|word| profile.mentions.has(word))
    };
    let (one, all) = (&single.job, &batch.job);
    // `batch_move`, which "moves several files", leaves the object to its description. What it takes one of is
    // only where it works.
    let is_described =
        |word: &&str| profile.opening.has(word) && profile.parameter(word).is_none_or(|it| it.is_list);
    // `batch_get` "gets several items from tables", and no tables.
    let is_other_thing =
        |noun: &String| noun != "id" && profile.opening.has(noun) && !one.object.contains(noun);
    let is_of_others = |it: &Parameter| is_several(it) && it.words.last().is_some_and(is_other_thing);
    let is_implied = is_called_batch
        && !profile.required().any(is_of_others)
        && one.action == all.action
        && all.beyond(one).is_empty()
        && single.shares_server(batch)
        && one.beyond(all).iter().all(is_described);
    all.many && (one.is_like(all) || is_implied) && takes_several
}

fn is_several(parameter: &Parameter) -> bool {
    parameter.is_list || is_plural(parameter)
}

fn is_plural(parameter: &Parameter) -> bool {
    singular(&parameter.name) != parameter.name
}

/// `get_users` reads as a list, but is none if it needs the `ids` of which `get_user` needs one.
fn gets_each(single: &JudgedTool, batch: &JudgedTool) -> bool {
    let has_singular =
        |it: &Parameter| single.profile.required().any(|one| one.key == it.key && !is_plural(one));
    (single.job.action, batch.job.action) == ("get", "list")
        && single.job.object == batch.job.object
        && single.profile.verb() == batch.profile.verb()
        && batch.profile.required().any(|it| is_plural(it) && has_singular(it))
}

/// Whether they say much the same, and `items` is a list of the one argument in which they differ.
fn is_listed_in(single: &JudgedTool, batch: &JudgedTool, items: &Parameter) -> bool {
    let is_item = |it: &Parameter| !it.is_list && items.words.starts_with(&it.words);
    let takes = |judged: &JudgedTool, it: &Parameter| judged.profile.parameter(&it.key).is_some();
    single.job.action == batch.job.action
        && single.job.beyond(&batch.job).is_empty()
        && single.profile.says_one()
        && single.profile.likeness(batch.profile) >= AGREE
        && single.profile.required().any(is_item)
        && single.profile.required().all(|it| is_item(it) || takes(batch, it))
        && batch.profile.required().all(|it| it.key == items.key || takes(single, it))
}

/// Whether `single` does to one of `items` what `batch` does to all, under another name.
fn is_one_of(single: &JudgedTool, batch: &JudgedTool, items: &Parameter) -> bool {
    let writes = |judged: &JudgedTool| !verbs::reads(judged.job.action) && judged.job.action != "delete";
    if batch.generic_system == Some(GenericSystem::Browser) {
        // A bare verb acts on one element there.
        return single.job.action == batch.job.action && single.job.object.is_empty() && writes(single);
    }
    let (in_item, beside) =
        (|key| items.item_keys.contains(key), |key: &str| batch.profile.parameter(key).is_some());
    let needed = || single.profile.required().map(|needed| &needed.key);
    let is_an_item = needed().any(in_item) && needed().all(|key| in_item(key) || beside(key));
    let for_one = (single.profile.says_one() || is_an_item) && single.job.object.contains(&items.key);
    let mut others = batch.profile.required().filter(|other| other.key != items.key);
    for_one
        && writes(single)
        && writes(batch)
        && others.all(|other| single.profile.parameter(&other.key).is_some())
}
