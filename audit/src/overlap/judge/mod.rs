//! The verdict on one pair. Each kind of judgement has a file.

mod alternative;
mod analog;
mod batch;
mod deprecated;
mod dispatcher;
mod reworded;
mod same_job;
mod setter;
mod variant;

use toolcrib_catalog::text;
use toolcrib_index::Vectors;

pub(super) use self::batch::batched;
pub(super) use self::deprecated::successors;
pub(super) use self::variant::plain_job;
use super::subject::Subject;
use super::system::{Kinship, Link};
use super::{DROP_CONFIDENCE, Pair, Relation, verbs};

/// The steps of confidence. The first two are enough to drop a tool; the others ask a person to look.
const CERTAIN: f32 = 0.95;
const SURE: f32 = DROP_CONFIDENCE;
const LIKELY: f32 = 0.7;
const POSSIBLE: f32 = 0.55;

struct Verdict {
    relation: Relation,
    confidence: f32,
    reasons: Vec<String>,
}

impl Verdict {
    fn new(relation: Relation, confidence: f32, reason: String) -> Self {
        Self { relation, confidence, reasons: vec![reason] }
    }
}

/// A judgement that the second tool covers the first.
type Covers = fn(&Subject, &Subject, Link) -> Option<Verdict>;

/// How `a` and `b` overlap, if they do. `a` has the lesser id.
pub(super) fn pair<'a>(
    a: &Subject<'a>,
    b: &Subject<'a>,
    kinship: &Kinship<'a>,
    vectors: Option<&Vectors>,
    analogs: bool,
) -> Option<Pair> {
    let succeeded = deprecated::names(a, b) || deprecated::names(b, a);
    let Some(link) = succeeded.then_some(Link::Server).or_else(|| kinship.link(a, b)) else {
        return analogs.then(|| analog::judge(a, b))?;
    };
    let either_way = |covers: Covers| match (covers(a, b, link), covers(b, a, link)) {
        (Some(verdict), None) => Some((a, b, verdict)),
        (None, Some(verdict)) => Some((b, a, verdict)),
        _ => None,
    };
    let rules: [Covers; 6] = [
        deprecated::judge,
        dispatcher::judge,
        setter::judge,
        batch::judge,
        variant::judge,
        alternative::judge,
    ];
    let (a, b, mut verdict) = rules.into_iter().find_map(either_way).or_else(|| {
        let cosine = vectors.map(|vectors| vectors.cosine(a.position, b.position));
        let verdict = same_job::judge(a, b, link).or_else(|| reworded::judge(a, b, cosine))?;
        Some((a, b, verdict))
    })?;
    verdict.reasons.push(link.reason());
    if may_write_unlike(a, b) || may_write_unlike(b, a) {
        verdict.confidence = verdict.confidence.min(LIKELY);
        verdict.reasons.push("but only one is marked read-only".to_owned());
    }
    if let (Some(one), Some(other)) = (&a.profile.route, &b.profile.route)
        && one != other
        && verdict.relation == Relation::Duplicate
        && !succeeded
    {
        verdict.confidence = verdict.confidence.min(LIKELY);
        verdict.reasons.push(format!(
            "but one is {} and the other {}",
            text::quoted(one),
            text::quoted(other)
        ));
    }
    let Verdict { relation, confidence, reasons } = verdict;
    Some(Pair { a: a.position, b: b.position, relation, confidence, reasons, confusable: false })
}

/// Whether only `reader` is marked read-only, and `other`'s annotations or else its action let it write.
fn may_write_unlike(other: &Subject, reader: &Subject) -> bool {
    let hints = other.profile.tool.hints();
    let reads = || hints.destructive != Some(true) && verbs::reads(other.job.action);
    reader.profile.tool.hints().read_only == Some(true) && !hints.read_only.unwrap_or_else(reads)
}

/// The confidence in a tool's place inside a wider one, which is no more than that in their system.
fn by_system(link: Link) -> f32 {
    if matches!(link, Link::Server | Link::Product(_)) { SURE } else { LIKELY }
}

fn percent(share: f32) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A job in words, for a reason.
fn job_reason(subject: &Subject) -> String {
    let job = &subject.job;
    if job.object.is_empty() {
        format!("both names come to the action \"{}\"", job.action)
    } else {
        format!("both names come to the action \"{}\" and the words {}", job.action, job.object.join(", "))
    }
}
