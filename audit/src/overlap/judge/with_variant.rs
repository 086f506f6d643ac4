//! A tool under its own variant "with" something more, or its "advanced" one.

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::job::Job;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::{AGREE, SharedSystem};
use crate::overlap::words::among;

const RICHER: &str = "advanced extended enhanced detailed full";
const PLAINER: &str = "simple basic quick";

/// The job before "with" in a name.
pub(in crate::overlap) fn plain_job(judged: &JudgedTool) -> Option<Job> {
    let job = &judged.job;
    let words = &job.object[..job.object.iter().position(|word| word == "with")?];
    Some(Job::new(job.action, words.to_vec(), job.many))
}

/// Whether they differ only in a word that calls `variant` the richer.
fn is_graded(plain: &Job, variant: &Job) -> bool {
    plain.action == variant.action
        && match (&plain.beyond(variant)[..], &variant.beyond(plain)[..]) {
            ([word], []) => among(PLAINER, word),
            ([], [word]) => among(RICHER, word),
            _ => false,
        }
}

pub(super) fn judge(plain: &JudgedTool, variant: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let mut parameters = plain.profile.parameters.iter();
    let covers = (plain_job(variant).is_some_and(|job| job.is_like(&plain.job))
        || is_graded(&plain.job, &variant.job))
        && plain.profile.tool.has_schema()
        && plain.profile.likeness(variant.profile) >= AGREE
        && parameters.all(|parameter| variant.profile.parameter(&parameter.key).is_some());
    let reason =
        || format!("by its name, {} does the same with more, and it has every parameter", variant.id());
    covers.then(|| Verdict::new(Relation::Subsumed, LIKELY, reason()))
}
