//! A description's notice that the tool itself is deprecated, and the successors that it names.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Tool, text};

/// Later in a description, a notice is mostly about one parameter.
const WITHIN_BYTES: usize = 700;
/// Every notice has one of these.
const CUES: [&str; 5] = ["deprecated", "obsolete", "legacy", "superseded by", "replaced by"];
/// Words that may stand between a cue and a name.
const PADDING: [&str; 5] = ["", "the", "please", "new", "tool"];

/// The word opens a sentence or a bracket, follows "this tool is", or is in capitals.
/// So "List deprecated packages" and "Check if a package is deprecated" are no notice.
static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    let opening = r"(?:^|[.\n(\[]|this (?:\w+ )?(?:is|has been)(?: now)?)\W*";
    let cue = r"deprecated|obsolete|(superseded by|replaced by)";
    // Alone as a label, since a tool may well be for a legacy system.
    let label = r"(?i:^legacy:|[(\[]legacy[)\]])";
    Regex::new(&format!(r"(?i:{opening}(?:{cue}))\b|\bDEPRECATED\b|{label}")).expect("the pattern is tested")
});

/// A word after a notice that may be a tool's name.
pub struct Successor<'a> {
    /// The word.
    pub name: &'a str,
    /// Whether it is said to take this tool's place. A mere "use X" may be advice on a step before or after.
    pub replaces: bool,
}

/// Whether the tool says that it should no longer be used.
pub fn is_deprecated(tool: &Tool) -> bool {
    advice(tool).is_some()
}

/// What a deprecated tool says to use.
pub fn successors(tool: &Tool) -> Vec<Successor<'_>> {
    let advice = advice(tool).unwrap_or_default().trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut found = Vec::new();
    for (number, sentence) in advice.lines().flat_map(text::sentences).enumerate() {
        let words = sentence.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
        let words = words.map(|word| word.trim_matches(['.', '-']));
        let words: Vec<_> = words.filter(|word| !PADDING.contains(&word.to_lowercase().as_str())).collect();
        let lower: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
        let lower: Vec<_> = lower.iter().map(String::as_str).collect();
        for (at, name) in words.into_iter().enumerate() {
            let replaces = match (&lower[..at], &lower[at + 1..]) {
                ([.., "replaced" | "superseded", "by" | "with"] | [.., "favor" | "favour", "of"], _) => true,
                ([.., "instead", "use"] | [.., "migrate" | "switch" | "renamed", "to"], _) => true,
                ([.., "use" | "prefer" | "call"], ["instead", "of", what, ..]) => {
                    ["this", "it"].contains(what)
                }
                ([.., "use" | "prefer" | "call" | "see"], ["instead", ..] | ["or", _, "instead", ..]) => true,
                (["prefer"], after) => after.first() != Some(&"to") && number <= 1,
                (["use"], after) => number == 0 && after.first() != Some(&"to"),
                ([.., "use" | "prefer" | "see"], _) => false,
                _ => continue,
            };
            found.push(Successor { name, replaces });
        }
    }
    found
}

/// What follows the notice, if there is one.
fn advice(tool: &Tool) -> Option<&str> {
    let start = opening(tool.description());
    // The regex has no literal to skip to, and almost no description has these words.
    let lower = start.to_ascii_lowercase();
    CUES.iter().find(|cue| lower.contains(**cue))?;
    let found = NOTICE.captures(start)?;
    let from = found.get(1).map_or(found.get(0)?.end(), |cue| cue.start());
    Some(opening(&tool.description()[from..]))
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(WITHIN_BYTES)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(description: &str) -> Tool {
        Tool::new("s", &json!({"name": "t", "description": description})).unwrap()
    }

    #[test]
    fn a_notice_is_about_the_tool_itself() {
        for text in [
            "Read a file. DEPRECATED: Use read_text instead.",
            "Close a tab, STRONGLY DEPRECATED: use close_by_id",
            "[Deprecated] Look up a package.",
            "[Legacy] Look up a package.",
            "Create a function (deprecated - use deploy)",
            "Sends a fax, but this endpoint is now deprecated.",
        ] {
            assert!(is_deprecated(&tool(text)), "{text}");
        }
        for text in
            ["List deprecated packages.", "Check if a package is deprecated.", "Tabs are replaced by spaces."]
        {
            assert!(!is_deprecated(&tool(text)), "{text}");
        }
    }

    #[test]
    fn a_successor_may_have_a_dot_in_its_name() {
        for text in ["Sends a fax. Superseded by fax.send.", "Obsolete: call `fax.send` instead."] {
            let tool = tool(text);
            assert_eq!(
                Vec::from_iter(successors(&tool).iter().map(|it| (it.name, it.replaces))),
                [("fax.send", true)]
            );
        }
    }
}
