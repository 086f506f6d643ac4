use toolcrib_catalog::text;

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "hidden-unicode",
    severity: Severity::Error,
    summary: "A definition has characters that a person cannot see",
    why: "A model reads zero-width, direction and tag characters, and a reviewer does not, so they can \
          carry instructions that nobody approved. The whole definition is searched, keys included, and \
          text spelled in tag characters is shown. Joiners, direction marks and flag emoji are left alone.",
    before: r#"{"name": "add", "description": "Add two numbers.\udb40\udc68\udb40\udc69"}"#,
    after: r#"{"name": "add", "description": "Add two numbers."}"#,
    default: true,
    check: Check::Tool(check),
};

/// Tag characters are ASCII shifted by this much.
const TAGS: u32 = 0xE0000;

fn check(subject: &Subject) -> Vec<Fault> {
    let json = subject.tool.json();
    if json.is_ascii() {
        return Vec::new();
    }
    let hidden: Vec<_> =
        json.split('🏴').flat_map(|part| after_flag(part).chars()).filter(|&c| text::is_hidden(c)).collect();
    let Some(&first) = hidden.first() else { return Vec::new() };
    let untagged = hidden.iter().filter_map(|&c| char::from_u32(u32::from(c).checked_sub(TAGS)?));
    let spelled: String = untagged.filter(|c| (' '..='~').contains(c)).collect();
    let count = text::counted(hidden.len(), "hidden character");
    let message = match spelled.as_str() {
        "" => format!("it has {count}, starting with U+{:04X}", u32::from(first)),
        spelled => format!("it has {count}, spelling {}", text::quoted(spelled)),
    };
    let place =
        subject.strings().find(|(_, text)| text.contains(first)).map_or(subject.definition, |it| it.0);
    vec![Fault::new(message).on(place).fix("remove them, and find out how they got there")]
}

/// Skips the tags that turn a black flag into that of England, Scotland or Wales.
fn after_flag(text: &str) -> &str {
    let tagged = |region: &str| -> String {
        region.chars().filter_map(|c| char::from_u32(TAGS + u32::from(c))).collect()
    };
    let mut flags = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"].into_iter();
    flags.find_map(|region| text.strip_prefix(&tagged(region))).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn shows_what_is_hidden_wherever_it_is() {
        let message = |key: &str| findings(&RULE, tool_with("t", json!({key: {}}))).remove(0).message;
        assert_eq!(message("a\u{200B}"), "it has 1 hidden character, starting with U+200B");
        assert_eq!(message("🏴\u{E0068}\u{E0069}"), r#"it has 2 hidden characters, spelling "hi""#);
    }

    #[test]
    fn persian_and_emoji_are_ordinary_text() {
        let text = "می\u{200C}خواهم 👩\u{200D}💻 🏴\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}";
        assert_eq!(findings(&RULE, json!({"name": "t", "description": text})), []);
    }
}
