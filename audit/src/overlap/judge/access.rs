//! Whether two tools with one job need the same account, and reach the same data.

use std::sync::LazyLock;

use regex::RegexSet;
use toolcrib_catalog::text;

use crate::overlap::generic_system::{GenericSystem, WEB};
use crate::overlap::judged_tool::JudgedTool;
use crate::overlap::shared_system::SharedSystem;
use crate::overlap::words::among;

/// Each condition in the words of a reason, and how descriptions say it.
const CONDITIONS: [(&str, &str); 3] = [
    (
        "needs an account or is paid for",
        r"(?:requires?|needs?) (?:[\w-]+ ){0,3}(?:api[ _]key|account|subscription|licen[sc]e|plan)\b|(?:costs?|uses?|consumes?|spends?) (?:[\w-]+ ){0,2}credits?\b|\bpaid (?:plan|tier|account|service|api|feature)|\bbilled\b",
    ),
    ("reaches only what is public", r"\bonly (?:\w+ ){0,3}public\b|\bpublic (?:\w+ ){0,2}only\b"),
    ("works on a host of your own", r"self[ -](?:hosted|managed)|on[ -]prem"),
];
/// Words for a browser or a disk that is not this machine's.
const ELSEWHERE: &[&str] = &["cloud", "hosted", "remote", "sandbox", "container", "ssh", "vm"];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(CONDITIONS.map(|(_, pattern)| format!("(?i-u){pattern}"))).expect("the pattern is tested")
});

/// Why neither can stand in for the other, although they do one job.
pub(super) fn difference(a: &JudgedTool, b: &JudgedTool, system: SharedSystem) -> Option<String> {
    if a.shares_server(b) {
        return None;
    }
    if let (Some(one), Some(other)) = (&a.server.address, &b.server.address)
        && one != other
    {
        return Some(format!("one is at {} and the other at {}", text::quoted(one), text::quoted(other)));
    }
    let either_way = |rule: fn(&JudgedTool, &JudgedTool) -> Option<String>| rule(a, b).or_else(|| rule(b, a));
    let of_provider = match system {
        SharedSystem::Generic(GenericSystem::Web) => either_way(other_service),
        SharedSystem::Generic(_) => either_way(other_machine),
        _ => None,
    };
    of_provider.or_else(|| either_way(stated_condition))
}

/// Whoever searches the web, or puts a name to reading it, is a service with accounts and a reach of its own.
fn other_service(a: &JudgedTool, b: &JudgedTool) -> Option<String> {
    let brands = |judged: &'_ JudgedTool| -> Vec<String> {
        let is_named =
            |word: &&String| judged.profile.name.contains(word) || judged.server.proper_nouns.has(word);
        let names = judged.names().filter(is_named).chain(&judged.profile.proper_nouns);
        names.filter(|name| !among(WEB, name)).cloned().collect()
    };
    let (ours, theirs) = (brands(a), brands(b));
    let is_service = a.server.searches_web || !ours.is_empty();
    let is_shared = ours.iter().any(|name| theirs.contains(name)) || a.server.words == b.server.words;
    (is_service && !is_shared)
        .then(|| format!("{} goes through a service that the other does not use", a.id()))
}

fn other_machine(a: &JudgedTool, b: &JudgedTool) -> Option<String> {
    let place = |judged: &JudgedTool| {
        let is_named = |word: &str| judged.server.words.iter().any(|own| own == word);
        ELSEWHERE.iter().find(|word| judged.profile.prose.has(word) || is_named(word))
    };
    let word = place(a).filter(|_| a.server.words != b.server.words)?;
    Some(format!("{} speaks of \"{word}\", so they may work on different machines", a.id()))
}

fn stated_condition(a: &JudgedTool, b: &JudgedTool) -> Option<String> {
    let [ours, theirs] = [a, b].map(|judged| PATTERNS.matches(judged.profile.tool.description()));
    let condition = ours.into_iter().find(|&condition| !theirs.matched(condition))?;
    Some(format!("only {} says that it {}", a.id(), CONDITIONS[condition].0))
}
