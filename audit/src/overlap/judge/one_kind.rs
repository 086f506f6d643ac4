//! A tool for one kind of thing, under one for all kinds: `search_files` under `search_all`, or `get_locale`,
//! which "gets the locale setting", under `get_settings`.

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::job::Job;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::verbs;
use crate::overlap::words::among;

/// The jobs that a tool for all kinds would have.
pub(in crate::overlap) fn jobs_for_all(judged: &JudgedTool) -> Vec<Job> {
    let job = |action, object: &[&str]| {
        Job::new(action, object.iter().map(|&word| word.to_owned()).collect(), false)
    };
    match (judged.job.action, judged.profile.category.as_deref()) {
        ("search", _) => vec![job("search", &["all"]), job("search", &[])],
        ("get" | "list", Some(category)) => vec![job("list", &[category])],
        ("update", Some(category)) => vec![job("update", &[category])],
        _ => Vec::new(),
    }
}

pub(super) fn judge(one: &JudgedTool, all: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let kind = one.job.beyond(&all.job);
    if kind.is_empty() || !jobs_for_all(one).iter().any(|job| job.is_like(&all.job)) {
        return None;
    }
    let is_called_alike = one.profile.is_called_like(all.profile);
    let reason = if all.job.action == "search" {
        // It names this kind among others, and is not merely called "search".
        let names_kind = all.profile.enumerates && kind.iter().all(|word| all.profile.opening.has(word));
        (names_kind && is_called_alike)
            .then(|| format!("{} searches those too, by its first sentence", all.id()))?
    } else {
        let category = one.profile.category.as_ref()?;
        let takes_rest =
            all.profile.required().all(|it| it.key == *category || one.profile.parameter(&it.key).is_some());
        let fits = if verbs::reads(all.job.action) { is_called_alike } else { all.job.many && takes_rest };
        let is_kind_of_it =
            !one.job.object.contains(category) && !kind.iter().any(|word| among("by with", word));
        (fits && is_kind_of_it)
            .then(|| format!("{} calls that a {category}, and {} has them all", one.id(), all.id()))?
    };
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
