//! Duplicates whose names come to the same job.

use toolcrib_catalog::text;

use super::verdict::{CERTAIN, LIKELY, SURE, Verdict, job_reason, percent};
use crate::overlap::findings::Relation;
use crate::overlap::generic_system::GenericSystem;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::{AGREE, COPIED, SharedSystem};
use crate::overlap::verbs;
use crate::overlap::words::among;

pub(super) fn judge(a: &JudgedTool, b: &JudgedTool, system: SharedSystem) -> Option<Verdict> {
    if a.job != b.job {
        return None;
    }
    let likeness = a.profile.likeness(b.profile);
    let called_alike = a.profile.is_called_like(b.profile);
    let same_name = a.profile.name == b.profile.name;
    let unknown_schema = !a.profile.tool.has_schema() || !b.profile.tool.has_schema();
    // A bare verb leaves the object to the description.
    let has_object = !a.job.object.is_empty();
    let confidence = match system {
        // An author who gives two tools two names usually means a difference.
        SharedSystem::Server if !same_name => (called_alike && likeness >= AGREE).then_some(LIKELY)?,
        _ if !offer_the_same_modes(a, b) => LIKELY,
        // A bare verb acts on one element there, however it is described.
        SharedSystem::Generic(GenericSystem::Browser) if likeness > 0.0 || acts_on_element(a) => SURE,
        SharedSystem::Generic(GenericSystem::Browser) => LIKELY,
        SharedSystem::Generic(GenericSystem::Web)
            if !unknown_schema && is_plain_web(a) && is_plain_web(b) =>
        {
            SURE
        }
        SharedSystem::Generic(GenericSystem::Disk) if likeness < COPIED => LIKELY,
        _ if likeness >= COPIED && called_alike => CERTAIN,
        // A few words and a common noun are all that they share: "List all stored memories."
        SharedSystem::Topic(_)
            if unknown_schema && !(a.profile.is_distinctive() && b.profile.is_distinctive()) =>
        {
            (has_object || likeness >= AGREE).then_some(LIKELY)?
        }
        _ if likeness >= COPIED && unknown_schema => SURE,
        _ if has_object && (verbs_differ(a, b) || gets_all(a) != gets_all(b)) => LIKELY,
        SharedSystem::Server | SharedSystem::Product(_) if has_object && likeness >= AGREE => SURE,
        SharedSystem::Product(_) | SharedSystem::CopiedServer(_)
            if has_object && same_name && called_alike =>
        {
            SURE
        }
        SharedSystem::Generic(GenericSystem::Web)
            if a.job.action != "get" || (reads_page(a) && reads_page(b)) =>
        {
            LIKELY
        }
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

/// Records are created, updated and deleted, and elements are not: to drop on one is not to delete.
fn acts_on_element(judged: &JudgedTool) -> bool {
    let action = judged.job.action;
    judged.job.object.is_empty() && !verbs::reads(action) && !among("create update delete", action)
}

/// Synonyms are not one verb to an author who uses both: `add_label` is then not `create_label`.
fn verbs_differ(a: &JudgedTool, b: &JudgedTool) -> bool {
    let (Some(one), Some(other)) = (a.profile.verb(), b.profile.verb()) else { return false };
    // The plural has already told `get_labels` from `get_label`.
    a.job.action != "list" && one != other && (a.server.verbs.has(other) || b.server.verbs.has(one))
}

/// Whether a name that gets one thing has a description that opens "Get all" or "Get a list".
fn gets_all(judged: &JudgedTool) -> bool {
    let opening = text::words(&text::clip(judged.profile.tool.description(), 40));
    judged.job.action == "get"
        && judged.profile.required().next().is_none()
        && opening.iter().take(3).any(|word| among("all list", word))
}

/// Whether it only searches the web or reads a page, as it says itself. Providers differ more in the rest.
fn is_plain_web(judged: &JudgedTool) -> bool {
    judged.job.object.is_empty() && (reads_page(judged) || judged.profile.searches_web())
}

fn reads_page(judged: &JudgedTool) -> bool {
    judged.job.action == "get" && judged.profile.reads_page()
}

/// Under one name, two tools that must be told what to do may still do different things.
fn offer_the_same_modes(a: &JudgedTool, b: &JudgedTool) -> bool {
    let within = |a: &JudgedTool, b: &JudgedTool| {
        let mut further =
            a.modes.iter().filter(|mode| mode.selector.required && mode.job.action != a.job.action);
        further.all(|mode| b.modes.iter().any(|other| other.job == mode.job))
    };
    within(a, b) && within(b, a)
}
