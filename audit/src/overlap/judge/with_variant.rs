//! A tool under its own variant "with" something more.

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::job::Job;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::{AGREE, SharedSystem};

/// The job before "with" in a name.
pub(in crate::overlap) fn plain_job(judged: &JudgedTool) -> Option<Job> {
    let job = &judged.job;
    let words = &job.object[..job.object.iter().position(|word| word == "with")?];
    Some(Job::new(job.action, words.to_vec(), job.many))
}

pub(super) fn judge(plain: &JudgedTool, variant: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let mut parameters = plain.profile.parameters.iter();
    let covers = plain_job(variant)?.is_like(&plain.job)
        && plain.profile.tool.has_schema()
        && plain.profile.likeness(variant.profile) >= AGREE
        && parameters.all(|parameter| variant.profile.parameter(&parameter.key).is_some());
    let reason =
        || format!("by its name, {} does the same with more, and it has every parameter", variant.id());
    covers.then(|| Verdict::new(Relation::Subsumed, LIKELY, reason()))
}
