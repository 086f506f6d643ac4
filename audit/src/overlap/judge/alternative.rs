//! A tool whose action another offers besides its own: "Create or update a page."

use super::{LIKELY, Verdict};
use crate::overlap::Relation;
use crate::overlap::subject::Subject;
use crate::overlap::system::Link;

pub(super) fn judge(narrow: &Subject, wide: &Subject, link: Link) -> Option<Verdict> {
    let action = narrow.job.action;
    // A tool that manages things has them in its enum, which the dispatcher's rule reads.
    let offered =
        ![action, "manage"].contains(&wide.job.action) && wide.profile.alternatives.contains(&action);
    let fits = matches!(link, Link::Commons(_)) || wide.profile.is_called_like(narrow.profile);
    if !(offered && fits && narrow.job.object == wide.job.object && narrow.profile.alternatives.is_empty()) {
        return None;
    }
    let reason = format!("the first sentence of {} offers the action \"{action}\" too", wide.id());
    Some(Verdict::new(Relation::Subsumed, LIKELY, reason))
}
