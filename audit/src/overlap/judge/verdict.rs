//! What a rule says of a pair: a relation, a step of confidence and reasons.

use crate::overlap::findings::{DROP_CONFIDENCE, Relation};
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;

/// The steps of confidence. The first two are enough to drop a tool; the others ask a person to look.
pub(super) const CERTAIN: f32 = 0.95;
pub(super) const SURE: f32 = DROP_CONFIDENCE;
pub(super) const LIKELY: f32 = 0.7;
pub(super) const POSSIBLE: f32 = 0.55;

pub(super) struct Verdict {
    pub relation: Relation,
    pub confidence: f32,
    pub reasons: Vec<String>,
}

impl Verdict {
    pub(super) fn new(relation: Relation, confidence: f32, reason: String) -> Self {
        Self { relation, confidence, reasons: vec![reason] }
    }
}

/// The confidence in a tool's place inside a wider one, which is no more than that in their system.
pub(super) fn by_system(system: SharedSystem) -> f32 {
    if matches!(system, SharedSystem::Server | SharedSystem::Product(_)) { SURE } else { LIKELY }
}

pub(super) fn percent(share: f32) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A job in words, for a reason.
pub(super) fn job_reason(judged: &JudgedTool) -> String {
    let job = &judged.job;
    if job.object.is_empty() {
        format!("both names come to the action \"{}\"", job.action)
    } else {
        format!("both names come to the action \"{}\" and the words {}", job.action, job.object.join(", "))
    }
}
