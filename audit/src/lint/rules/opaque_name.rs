use toolcrib_catalog::text;

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "opaque-name",
    severity: Severity::Warning,
    summary: "A name does not say what the tool does",
    why: "The name is the first thing that a model matches a task against, and often the only thing that a \
          user sees when asked to approve a call. A name is opaque when it is made only of numbers, codes, \
          fragments of one or two letters, and fillers such as `tool`, `op` and `proc`. A short word that \
          the description uses too is not a fragment.",
    before: r#"{"name": "proc_x2", "description": "Close an accounting period."}"#,
    after: r#"{"name": "close_period", "description": "Close an accounting period."}"#,
    default: true,
    check: Check::Tool(check),
};

/// Words that would fit any tool.
const FILLERS: &[&str] = &[
    "action",
    "api",
    "bar",
    "call",
    "cmd",
    "data",
    "do",
    "exec",
    "fn",
    "foo",
    "func",
    "function",
    "handle",
    "handler",
    "helper",
    "main",
    "method",
    "misc",
    "my",
    "op",
    "operation",
    "proc",
    "process",
    "stuff",
    "temp",
    "thing",
    "tmp",
    "tool",
    "util",
];

fn check(subject: &Subject) -> Vec<Fault> {
    let says_something = |word: &String| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let code = stem.chars().filter(char::is_ascii_digit).count() > 2;
        if code || stem.is_empty() || FILLERS.contains(&stem) {
            return false;
        }
        stem.len() > 2 || !stem.is_ascii() || text::words(subject.tool.description()).contains(word)
    };
    if subject.words.iter().any(says_something) {
        return Vec::new();
    }
    let message =
        format!("the name {} has no word that says what it does", text::quoted(subject.tool.name()));
    vec![Fault::new(message).fix("name it with a verb and a noun, as in create_invoice")]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn one_real_word_is_enough() {
        let opaque =
            |name: &&str| !findings(&RULE, json!({"name": name, "description": "Open a PR."})).is_empty();
        assert!(["tool_17", "zqOp3", "do_stuff", "a3f9c27e"].iter().all(opaque));
        assert!(!["search", "hget", "do_refund", "pr", "截屏"].iter().any(opaque));
    }
}
