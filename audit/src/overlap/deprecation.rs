//! A description's notice that the tool itself is deprecated.

use std::sync::LazyLock;

use regex::Regex;
use toolcrib_catalog::Tool;

/// Later in a description, a notice is mostly about one parameter.
const WITHIN_BYTES: usize = 700;

/// The word opens a sentence or a bracket, follows "this tool is", or is in capitals.
/// So "List deprecated packages" and "Check if a package is deprecated" are no notice.
static NOTICE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let subject = r"this (?:\w+ )?(?:is|has been)(?: now)?";
    Regex::new(&format!(r"(?i:(?:^|[.\n(\[]|{subject})\W*deprecated)\b|\bDEPRECATED\b")).ok()
});

/// What follows the notice, if there is one.
pub(crate) fn notice(tool: &Tool) -> Option<&str> {
    let start = opening(tool.description());
    // The regex has no literal to skip to, and almost no description has the word.
    let pattern = NOTICE.as_ref().filter(|_| start.contains("eprecated") || start.contains("EPRECATED"))?;
    Some(opening(&tool.description()[pattern.find(start)?.end()..]))
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(WITHIN_BYTES)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_notice_is_about_the_tool_itself() {
        let is_notice = |text: &str| {
            notice(&Tool::new("s", &json!({"name": "t", "description": text})).unwrap()).is_some()
        };
        for text in [
            "Read a file. DEPRECATED: Use read_text instead.",
            "Close a tab, STRONGLY DEPRECATED: use close_by_id",
            "[Deprecated] Look up a package.",
            "Create a function (deprecated - use deploy)",
            "Sends a fax, but this endpoint is now deprecated.",
        ] {
            assert!(is_notice(text), "{text}");
        }
        for text in ["List deprecated packages.", "Check if a package is deprecated."] {
            assert!(!is_notice(text), "{text}");
        }
    }
}
