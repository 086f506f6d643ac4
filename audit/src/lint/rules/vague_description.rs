use toolcrib_catalog::text;

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "vague-description",
    severity: Severity::Note,
    summary: "A description is too thin to say when to use the tool",
    why: "A description that repeats the name gives a model nothing to choose by when two tools look alike. \
          It should say when the tool is the right one, what it returns, or what it will not do. Reported \
          when the description adds no word to the names of the tool and its server, apart from fillers and \
          verbs such as get and retrieve.",
    before: r#"{"name": "list_runs", "description": "Lists all runs."}"#,
    after: r#"{"name": "list_runs", "description": "List a branch's CI runs, newest first. Use it to find a failed job's id."}"#,
    default: true,
    check: Check::Tool(check),
};

/// Longer descriptions are not worth splitting: they add something.
const MAX_BYTES: usize = 200;
const FILLERS: &[&str] = &[
    "a",
    "about",
    "all",
    "an",
    "and",
    "by",
    "details",
    "execute",
    "executes",
    "existing",
    "fetch",
    "fetches",
    "for",
    "from",
    "function",
    "get",
    "gets",
    "given",
    "in",
    "information",
    "list",
    "lists",
    "new",
    "of",
    "on",
    "operation",
    "or",
    "perform",
    "performs",
    "retrieve",
    "retrieves",
    "return",
    "returns",
    "run",
    "runs",
    "single",
    "specific",
    "specified",
    "the",
    "this",
    "to",
    "todo",
    "tool",
    "with",
];

fn check(subject: &Subject) -> Vec<Fault> {
    let description = subject.tool.description();
    if description.len() > MAX_BYTES {
        return Vec::new();
    }
    let (words, server) = (text::words(description), text::words(subject.tool.server()));
    let known = |word: &String| {
        FILLERS.contains(&word.as_str())
            || subject
                .words
                .iter()
                .chain(&server)
                .any(|name| name.trim_end_matches('s') == word.trim_end_matches('s'))
    };
    if words.is_empty() || !words.iter().all(known) {
        return Vec::new();
    }
    let message = format!("{} adds nothing to the name", text::quoted(&text::one_line(description)));
    vec![Fault::new(message).within("/description").fix("say when to use it, and what it returns")]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn short_is_not_vague() {
        let count = |text| findings(&RULE, json!({"name": "deleteUser", "description": text})).len();
        assert_eq!(["Deletes a specific user", "TODO"].map(count), [1, 1]);
        assert_eq!(["Delete a user for good", "删除用户", ""].map(count), [0, 0, 0]);
    }
}
