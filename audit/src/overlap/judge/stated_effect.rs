//! What a description says of how far a change goes: for good or not, for real or not, and so on.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use toolcrib_catalog::text;

use crate::overlap::findings::Relation;
use crate::overlap::judged_tool::JudgedTool;

/// Each effect in the words of a reason, and how descriptions say it. Of two that match at one place the first
/// counts, so that "not reversible" is permanent.
const EFFECTS: [(&str, &str); 8] = [
    (
        "is permanent",
        r"permanent|irre(?:versibl|coverabl|vocabl)|unrecoverabl|for good\b|forever|hard.delet|purg(?:e|ing)|no undo|(?:cannot|can.t|not|non|never)\W(?:be )?(?:undone|restor|recover|revers)",
    ),
    (
        "can be undone",
        r"trash|recycle bin|soft.delet|reversibl|recoverabl|restorabl|temporar|archiv(?:es|ing)\b|can (?:\w+ ){0,2}(?:undo|restor|recover|revers)",
    ),
    ("is only a trial", r"dry.run|simulat|only (?:a )?preview|in (?:a|the) sandbox\b|test mode|as a draft"),
    ("overwrites", r"overwrit|replac\w+ (?:\w+ )?existing"),
    ("appends", r"append"),
    ("reaches what is inside", r"recursive|cascad"),
    ("is forced", r"forc(?:e|ibl)"),
    ("notifies someone", r"notif(?:y|ies)"),
];

/// One group for each effect.
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let groups = EFFECTS.map(|(_, pattern)| format!("({pattern})"));
    Regex::new(&format!(r"(?-u:\b)(?:{})", groups.join("|").replace(r"\b", r"(?-u:\b)")))
        .expect("the pattern is tested")
});

/// An effect that only one of them states. A broader `b` may have more.
pub(super) fn difference(a: &JudgedTool, b: &JudgedTool, relation: Relation) -> Option<String> {
    let (ours, theirs) = (effects(a), effects(b));
    let only_ours = ours.difference(&theirs).next().map(|effect| (a, effect));
    let only_theirs = theirs.difference(&ours).next().map(|effect| (b, effect));
    let counts = relation == Relation::Duplicate || a.job.action == "delete";
    let (tool, effect) = only_ours.or(only_theirs.filter(|_| counts))?;
    Some(format!("only {} says that it {effect}", tool.id()))
}

/// The effects that it always has. One that a parameter or a value names is the caller's choice.
fn effects(judged: &JudgedTool) -> BTreeSet<&'static str> {
    let parameters = judged.profile.parameters.iter();
    let choices = parameters.flat_map(|parameter| parameter.values.iter().chain([&parameter.name]));
    let choices: Vec<_> = choices.flat_map(|choice| text::words(choice)).collect();
    &effects_in(judged.profile.tool.description()) - &effects_in(&choices.join(" "))
}

pub(super) fn effects_in(prose: &str) -> BTreeSet<&'static str> {
    let prose = prose.to_lowercase();
    let found = PATTERN.captures_iter(&prose);
    let places = found.filter_map(|groups| groups.iter().skip(1).position(|group| group.is_some()));
    places.map(|place| EFFECTS[place].0).collect()
}
