//! "Deprecated: use X."

use super::{CERTAIN, LIKELY, Verdict};
use crate::overlap::subject::Subject;
use crate::overlap::system::Link;
use crate::overlap::{Relation, deprecation};

/// The words that follow "use" and its like in a notice of deprecation, which may be tools' names.
pub(in crate::overlap) fn successors<'a>(subject: &Subject<'a>) -> impl Iterator<Item = &'a str> {
    let advice = deprecation::notice(subject.profile.tool).unwrap_or_default();
    let words = advice.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    let words = words.filter(|&word| !word.is_empty() && word != "the");
    let points = |word: &str| ["use", "prefer", "by", "of"].iter().any(|cue| word.eq_ignore_ascii_case(cue));
    words.clone().zip(words.skip(1)).filter(move |(before, _)| points(before)).map(|(_, name)| name)
}

/// Whether `old` says to use `new`.
pub(super) fn names(old: &Subject, new: &Subject) -> bool {
    old.shares_server(new) && successors(old).any(|name| name == new.profile.tool.name())
}

pub(super) fn judge(old: &Subject, new: &Subject, _: Link) -> Option<Verdict> {
    if !names(old, new) {
        return None;
    }
    let does_more =
        new.profile.parameters.iter().any(|parameter| old.profile.parameter(&parameter.key).is_none());
    let relation = if does_more { Relation::Subsumed } else { Relation::Duplicate };
    let confidence = if new.profile.accepts(old.profile) { CERTAIN } else { LIKELY };
    Some(Verdict::new(
        relation,
        confidence,
        format!("{} is deprecated, and says to use {}", old.id(), new.id()),
    ))
}
