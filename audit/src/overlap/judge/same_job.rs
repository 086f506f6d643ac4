//! Duplicates whose names come to the same job.

use super::{CERTAIN, LIKELY, SURE, Verdict, job_reason, percent};
use crate::overlap::Relation;
use crate::overlap::commons::Commons;
use crate::overlap::subject::Subject;
use crate::overlap::system::{COPIED, Link};

/// Descriptions that share this much are about the same thing.
const AGREE: f32 = 0.5;

pub(super) fn judge(a: &Subject, b: &Subject, link: Link) -> Option<Verdict> {
    if a.job != b.job {
        return None;
    }
    let likeness = a.profile.likeness(b.profile);
    let called_alike = a.profile.is_called_like(b.profile);
    let same_name = a.profile.name == b.profile.name;
    let unknown_schema = !a.profile.tool.has_schema() || !b.profile.tool.has_schema();
    // A bare verb leaves the object to the description.
    let has_object = !a.job.object.is_empty();
    let confidence = match link {
        // An author who gives two tools two names usually means a difference.
        Link::Server if !same_name => (called_alike && likeness >= AGREE).then_some(LIKELY)?,
        _ if !offer_the_same_modes(a, b) => LIKELY,
        Link::Commons(Commons::Browser) => SURE,
        Link::Commons(Commons::Web) if !has_object && !unknown_schema => SURE,
        Link::Commons(Commons::Disk) if likeness < COPIED => LIKELY,
        _ if likeness >= COPIED && called_alike => CERTAIN,
        _ if likeness >= COPIED && unknown_schema => SURE,
        Link::Server | Link::Product(_) if has_object && likeness >= AGREE => SURE,
        Link::Product(_) if has_object && same_name && called_alike => SURE,
        _ if has_object || likeness >= AGREE => LIKELY,
        _ => return None,
    };
    let mut verdict = Verdict::new(Relation::Duplicate, confidence, job_reason(a));
    if likeness >= AGREE {
        verdict.reasons.push(format!("their descriptions share {} of their words", percent(likeness)));
    }
    if called_alike {
        verdict.reasons.push("each takes all that the other requires".to_owned());
    }
    Some(verdict)
}

/// Under one name, two tools that must be told what to do may still do different things.
fn offer_the_same_modes(a: &Subject, b: &Subject) -> bool {
    let within = |a: &Subject, b: &Subject| {
        let mut further =
            a.modes.iter().filter(|mode| mode.selector.required && mode.job.action != a.job.action);
        further.all(|mode| b.modes.iter().any(|other| other.job == mode.job))
    };
    within(a, b) && within(b, a)
}
