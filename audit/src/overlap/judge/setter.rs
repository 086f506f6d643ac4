//! A tool that sets one field, under a tool that updates the whole record.

use toolcrib_catalog::text;

use super::verdict::{Verdict, by_system};
use crate::overlap::findings::Relation;
use crate::overlap::job::Job;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::singular;

pub(super) fn judge(narrow: &JudgedTool, wide: &JudgedTool, system: SharedSystem) -> Option<Verdict> {
    if narrow.job.action != "update"
        || !wide.profile.accepts(narrow.profile)
        || !wide.needs_no_more_than(narrow)
    {
        return None;
    }
    let is_record = |job: &&Job| job.action == "update" && job.beyond(&narrow.job).is_empty();
    let record = wide.modes.iter().map(|mode| &mode.job).chain([&wide.job]).find(is_record)?;
    let named = narrow.job.beyond(record);
    let field = narrow.profile.required().find(|field| {
        let is_named = text::words(&field.name).iter().any(|word| named.contains(&singular(word).as_str()));
        is_named && wide.profile.parameter(&field.key).is_some_and(|same| !same.required)
    })?;
    let reason = format!(
        "{} sets {}, which is an optional parameter of {}",
        narrow.id(),
        text::quoted(&field.name),
        wide.id()
    );
    Some(Verdict::new(Relation::Subsumed, by_system(system), reason))
}
