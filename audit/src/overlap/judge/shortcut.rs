//! "A shortcut for X."

use std::sync::LazyLock;

use regex::Regex;

use super::verdict::{LIKELY, Verdict};
use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let kind = "alias|shortcut|shorthand|wrapper|(?:simpler|simplified) (?:version|form)";
    Regex::new(&format!(r"(?i-u)\b(?:{kind}) (?:for|of|to|around|over) (?:the )?[`']?([\w-]+)"))
        .expect("the pattern is tested")
});

/// The name of the tool that this one says it stands for.
pub(in crate::overlap) fn shortcut_target<'a>(judged: &JudgedTool<'a>) -> Option<&'a str> {
    Some(PATTERN.captures(judged.profile.tool.description())?.get(1)?.as_str())
}

pub(super) fn judge(short: &JudgedTool, long: &JudgedTool, _: SharedSystem) -> Option<Verdict> {
    let is_named = short.shares_server(long) && shortcut_target(short) == Some(long.profile.tool.name());
    let reason = || format!("{} says that it stands for {}", short.id(), long.id());
    is_named.then(|| Verdict::new(Relation::Subsumed, LIKELY, reason()))
}
