//! Duplicates whose names differ only by what the other's description says.

use super::verdict::{POSSIBLE, Verdict, percent};
use crate::overlap::findings::Relation;
use crate::overlap::generic_system::GenericSystem;
use crate::overlap::job::DIRECTIONS;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::words::among;

/// Embeddings this close stand in for shared words.
const CLOSE: f32 = 0.8;

pub(super) fn judge(a: &JudgedTool, b: &JudgedTool, cosine: Option<f32>) -> Option<Verdict> {
    let same_words = a.job.beyond(&b.job).is_empty() && b.job.beyond(&a.job).is_empty();
    if a.job.action != b.job.action || a.job.many != b.job.many || same_words {
        return None;
    }
    if !(is_explained(a, b) && is_explained(b, a)) {
        return None;
    }
    let (one, other) = (a.profile, b.profile);
    let likeness = one.likeness(other);
    let close = cosine.filter(|&cosine| cosine >= CLOSE);
    let alike = if a.shares_server(b) {
        // Siblings share their wording, so all their parameters have to agree as well.
        let same = one.parameters.iter().map(|p| &p.key).eq(other.parameters.iter().map(|p| &p.key));
        same && one.required().count() > 1 && likeness >= 0.7
    } else if a.generic_system == Some(GenericSystem::Browser) {
        // Each server has its own names for a page's elements.
        likeness >= 0.3
    } else {
        one.is_called_like(other) && (likeness >= 0.6 || close.is_some())
    };
    let reason = "the action is the same, and each description has the words of the other's name";
    let mut verdict = alike.then(|| Verdict::new(Relation::Duplicate, POSSIBLE, reason.to_owned()))?;
    verdict.reasons.push(format!("their descriptions share {} of their words", percent(likeness)));
    verdict.reasons.extend(close.map(|cosine| format!("their embeddings have a cosine of {cosine:.2}")));
    Some(verdict)
}

/// Whether `b`'s first sentence or a parameter that it requires has each word that only `a`'s name has.
fn is_explained(a: &JudgedTool, b: &JudgedTool) -> bool {
    let says =
        |word: &str| b.profile.opening.has(word) || b.profile.required().any(|needed| needed.key == word);
    let mut words = a.job.beyond(&b.job).into_iter();
    words.all(|word| says(word) || among(DIRECTIONS, word))
}
