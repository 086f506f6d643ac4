//! A tool that is one value of another's enum.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict, by_system};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::{JudgedTool, Mode};
use crate::overlap::shared_system::SharedSystem;

pub(super) fn judge(narrow: &JudgedTool, wide: &JudgedTool, system: SharedSystem) -> Option<Verdict> {
    let mode = wide.modes.iter().find(|mode| mode.job.is_like(&narrow.job))?;
    if narrow.profile.parameter(&mode.selector.key).is_some() && narrow.job == wide.job {
        return None;
    }
    // A tool with modes of its own is covered only if each of them is.
    let is_offered = |own: &Mode| wide.modes.iter().any(|other| other.value == own.value);
    if !narrow.modes.iter().filter(|own| own.selector.required).all(is_offered) {
        return None;
    }
    let fits = wide.profile.accepts(narrow.profile) && wide.needs_no_more_than(narrow);
    // Providers of a common system name their parameters as they like.
    if !fits && !matches!(system, SharedSystem::Generic(_)) {
        return None;
    }
    let whole = fits && narrow.profile.tool.has_schema() && (mode.job.many || !narrow.job.many);
    let confidence = if whole && mode.selector.required { by_system(system) } else { LIKELY };
    let (selector, value) = (text::quoted(&mode.selector.name), text::quoted(mode.value));
    let reason = format!("{} does the same with {selector} set to {value}", wide.id());
    let mut verdict = Verdict::new(Relation::Subsumed, confidence, reason);
    verdict.reasons.extend(whole.then(|| format!("it takes all that {} requires", narrow.id())));
    Some(verdict)
}
