//! A ready-made query, under a tool that runs any query on the same records.

use toolcrib_catalog::text;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::parameter::Parameter;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::among;

/// The required parameters that say which records a tool queries, if it takes a query language or a plain filter.
pub(in crate::overlap) fn queried_records<'a>(judged: &JudgedTool<'a>) -> Vec<&'a Parameter> {
    let is_query = |it: &Parameter| it.is_query_language || among("filter query", &it.key);
    let queries = judged.profile.parameters.iter().any(is_query);
    judged.profile.required().filter(|it| queries && !is_query(it)).collect()
}

pub(super) fn judge(canned: &JudgedTool, general: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let language = general.profile.required().find(|it| it.is_query_language)?;
    let records = queried_records(general);
    let is_on_same_records = !records.is_empty()
        && records.iter().all(|it| canned.profile.parameter(&it.key).is_some())
        && !canned.profile.parameters.iter().any(|it| it.is_query_language);
    let only_filters = among("search count", canned.job.action)
        && queried_records(canned).iter().map(|it| &it.key).eq(records.iter().map(|it| &it.key));
    let is_named_after = canned.job.action == general.job.action
        && among("query search", general.job.action)
        && canned.profile.name.starts_with(&general.profile.name);
    (is_on_same_records && (only_filters || is_named_after)).then(|| {
        let reason = format!(
            "{} runs any query on the same records, with {}",
            general.id(),
            text::quoted(&language.name)
        );
        Verdict::new(Relation::Subsumed, LIKELY, reason)
    })
}
