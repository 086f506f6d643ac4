//! A tool that sets one field, under a tool that updates the whole record.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict, by_system};
use crate::overlap::findings::Relation;
use crate::overlap::job::Job;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::{among, singular_words};

pub(super) fn judge(narrow: &JudgedTool, wide: &JudgedTool, system: SharedSystem) -> Option<Verdict> {
    if !may_set(narrow) || !wide.profile.accepts(narrow.profile) || !wide.needs_no_more_than(narrow) {
        return None;
    }
    let updates =
        || wide.modes.iter().map(|mode| &mode.job).chain([&wide.job]).filter(|job| job.action == "update");
    let named = updates().find(|record| record.beyond(&narrow.job).is_empty());
    let record = named.or_else(|| updates().find(|record| is_identified(record, narrow)))?;
    let rest = narrow.job.beyond(record);
    let is_optional =
        |field: &&Parameter| wide.profile.parameter(&field.key).is_some_and(|same| !same.required);
    let is_named = |field: &&Parameter| match named {
        Some(_) => {
            field.words.iter().any(|word| rest.contains(&word.as_str()))
                || is_set_by_verb(narrow, wide, field, &rest)
        }
        None => !rest.is_empty() && rest.iter().all(|word| field.words.iter().any(|own| own == word)),
    };
    let Some(field) = narrow.profile.required().filter(is_optional).find(is_named) else {
        return named.and_then(|_| sets_state(narrow, wide, &rest));
    };
    let (field, ours, theirs) = (text::quoted(&field.name), narrow.id(), wide.id());
    let reason = format!("{ours} sets {field}, which is an optional parameter of {theirs}");
    // Under another verb it may do more than set the field, such as tell someone.
    let confidence =
        if narrow.job.action == "update" && named.is_some() { by_system(system) } else { LIKELY };
    Some(Verdict::new(Relation::Subsumed, confidence, reason))
}

/// Adding to a list, or removing from it, is not setting it.
pub(in crate::overlap) fn may_set(judged: &JudgedTool) -> bool {
    judged.job.action == "update"
        || (judged.may_write() && !among("create delete list search", judged.job.action))
}

/// Whether the record that `narrow`'s name leaves out is the one that it needs the id of.
fn is_identified(record: &Job, narrow: &JudgedTool) -> bool {
    narrow.job.action == "update"
        && narrow.profile.required().any(|id| id.identifies() == Some(&record.object[..]))
}

/// Whether `narrow`'s verb means setting `field`: `assign` and `assignee`, or a verb that `wide` says it can do.
fn is_set_by_verb(narrow: &JudgedTool, wide: &JudgedTool, field: &Parameter, rest: &[&str]) -> bool {
    let verb = narrow.job.action;
    let takes_all = narrow.profile.parameters.iter().all(|it| wide.profile.parameter(&it.key).is_some());
    let is_offered =
        verb != "update" && narrow.profile.verb().is_some() && takes_all && wide.profile.prose.has(verb);
    rest.is_empty()
        && (field.key.starts_with(verb)
            || is_offered
            || (verb == "rename" && among("name title", &field.key)))
}

/// `close_order` under `update_order`, whose `state` may be `closed`. `rest` is its name without the record's.
fn sets_state(narrow: &JudgedTool, wide: &JudgedTool, rest: &[&str]) -> Option<Verdict> {
    let verb = match (narrow.profile.verb(), rest) {
        (Some(verb), []) => verb.as_str(),
        (None, [verb]) => *verb,
        _ => return None,
    };
    let is_outcome = |words: &[String]| {
        let stem = words.last().and_then(|word| word.strip_suffix("ed")).unwrap_or_default();
        let root = verb.trim_end_matches('e');
        stem.starts_with(root) && stem.len() <= root.len() + 1
    };
    // A flag goes both ways, and may be an adjective: `active` is for `deactivate` too.
    let is_switch = |field: &Parameter| {
        let mut forms = ["", "un", "de"].into_iter().filter_map(|prefix| verb.strip_prefix(prefix));
        let adjective =
            field.words.last().map_or("", |word| word.trim_end_matches('d').trim_end_matches('e'));
        adjective.len() > 3
            && forms.any(|form| matches!(form.strip_prefix(adjective), Some("" | "e" | "ate")))
    };
    let field = wide.profile.parameters.iter().find(|field| {
        (field.is_flag && (is_outcome(&field.words) || is_switch(field)))
            || field.values.iter().any(|value| is_outcome(&singular_words(value)))
    })?;
    let reason = format!("{} does the same by setting {}", wide.id(), text::quoted(&field.name));
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
