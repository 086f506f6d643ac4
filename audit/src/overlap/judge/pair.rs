//! The verdict on one pair: that of the first rule that applies, lowered by what speaks against it.

use toolcrib_catalog::text;
use toolcrib_index::Vectors;

use super::verdict::{LIKELY, POSSIBLE, Verdict};
use super::{
    access, analog, any_kind, batch, canned_query, deprecated, enum_value, fixed_choice, included_part,
    one_kind, parameter_wording, reworded, same_job, second_action, setter, shortcut, stated_effect,
    with_variant, wording,
};
use crate::overlap::findings::{Pair, Relation};
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::{CopyCounts, SharedSystem};
use crate::overlap::verbs;

/// A judgement that the second tool covers the first.
type CoverRule = fn(&JudgedTool, &JudgedTool, SharedSystem) -> Option<Verdict>;

/// How `a` and `b` overlap, if they do. `a` has the lesser id.
pub(in crate::overlap) fn pair<'a>(
    a: &JudgedTool<'a>,
    b: &JudgedTool<'a>,
    copy_counts: &CopyCounts<'a>,
    vectors: Option<&Vectors>,
    analogs: bool,
) -> Option<Pair> {
    let succeeded = deprecated::names(a, b) || deprecated::names(b, a);
    let Some(system) = succeeded.then_some(SharedSystem::Server).or_else(|| copy_counts.shared_system(a, b))
    else {
        return analogs.then(|| analog::judge(a, b))?;
    };
    let either_way = |covers: CoverRule| match (covers(a, b, system), covers(b, a, system)) {
        (Some(verdict), None) => Some((a, b, verdict)),
        (None, Some(verdict)) => Some((b, a, verdict)),
        _ => None,
    };
    let rules: [CoverRule; 12] = [
        deprecated::judge,
        enum_value::judge,
        setter::judge,
        batch::judge,
        with_variant::judge,
        second_action::judge,
        fixed_choice::judge,
        included_part::judge,
        one_kind::judge,
        any_kind::judge,
        canned_query::judge,
        shortcut::judge,
    ];
    let (a, b, mut verdict) = rules.into_iter().find_map(either_way).or_else(|| {
        let cosine = vectors.map(|vectors| vectors.cosine(a.position, b.position));
        let verdict = same_job::judge(a, b, system).or_else(|| reworded::judge(a, b, cosine))?;
        Some((a, b, verdict))
    })?;
    verdict.reasons.push(system.reason());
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
    // An author who names a successor has settled that it does the job.
    if !succeeded && let Some(difference) = other_effect(a, b, verdict.relation, system) {
        verdict.confidence = verdict.confidence.min(POSSIBLE);
        verdict.reasons.push(format!("but {difference}"));
    }
    let other_access = access::difference(a, b, system).filter(|_| !succeeded);
    let access_differs = other_access.is_some();
    if let Some(difference) = other_access {
        verdict.confidence = verdict.confidence.min(LIKELY);
        verdict.reasons.push(format!("but {difference}"));
    }
    let Verdict { relation, confidence, reasons } = verdict;
    Some(Pair {
        a: a.position,
        b: b.position,
        relation,
        confidence,
        reasons,
        confusable: false,
        access_differs,
    })
}

/// How their descriptions say that the same call would have different effects.
fn other_effect(a: &JudgedTool, b: &JudgedTool, relation: Relation, system: SharedSystem) -> Option<String> {
    let stated = a.may_write().then(|| stated_effect::difference(a, b, relation)).flatten();
    // A broader tool is bound to use other words.
    let worded = || wording::difference(a, b, system).or_else(|| parameter_wording::difference(a, b));
    stated.or_else(|| (relation == Relation::Duplicate).then(worded)?)
}

/// Whether only `reader` is marked read-only, and `other`'s annotations or else its action let it write.
fn may_write_unlike(other: &JudgedTool, reader: &JudgedTool) -> bool {
    let hints = other.profile.tool.hints();
    let reads = || hints.destructive != Some(true) && verbs::reads(other.job.action);
    reader.profile.tool.hints().read_only == Some(true) && !hints.read_only.unwrap_or_else(reads)
}
