//! The same job on another system.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, POSSIBLE, job_reason};
use crate::overlap::findings::{Pair, Relation};
use crate::overlap::judged_tool::JudgedTool;

/// Descriptions that share less than this are about different things of one name.
const RELATED: f32 = 0.3;
/// Descriptions that share this much read the same.
const ALIKE: f32 = 0.6;

pub(super) fn judge(a: &JudgedTool, b: &JudgedTool) -> Option<Pair> {
    if a.job != b.job || (a.shares_server(b) && a.names().eq(b.names())) {
        return None;
    }
    let likeness = a.profile.likeness(b.profile);
    if likeness < if a.job.object.is_empty() { ALIKE } else { RELATED } {
        return None;
    }
    let mut reasons = vec![job_reason(a)];
    reasons.push(match (system(a, b), system(b, a)) {
        (Some(one), Some(other)) => format!("one speaks of {one}, the other of {other}"),
        _ => "nothing shows that they work on the same system".to_owned(),
    });
    let tells = |a: &JudgedTool, b: &JudgedTool| {
        let mut names = a.names().chain(&a.profile.proper_nouns).chain(&a.prefix);
        names.any(|name| a.profile.mentions.has(name) && !b.profile.mentions.has(name))
    };
    let confusable = likeness >= ALIKE && !tells(a, b) && !tells(b, a);
    reasons.extend(confusable.then(|| "neither name nor description says which system it means".to_owned()));
    let confidence = if likeness >= ALIKE { LIKELY } else { POSSIBLE };
    Some(Pair {
        a: a.position,
        b: b.position,
        relation: Relation::Analog,
        confidence,
        reasons,
        confusable,
        access_differs: false,
    })
}

/// A name for `a`'s system that is not one for `b`'s.
fn system(a: &JudgedTool, b: &JudgedTool) -> Option<String> {
    let mut names = a.names().chain(&a.profile.proper_nouns);
    names
        .find(|&name| !b.names().any(|other| other == name) && !b.profile.mentions.has(name))
        .map(|name| text::quoted(name))
}
