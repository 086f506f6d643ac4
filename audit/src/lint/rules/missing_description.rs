use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "missing-description",
    severity: Severity::Warning,
    summary: "A tool has no description",
    why: "A model chooses a tool by its description, and search finds it by the same text. Without one, both \
          have only the name to go on.",
    before: r#"{"name": "add_reaction"}"#,
    after: r#"{"name": "add_reaction", "description": "React to a chat message with an emoji."}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    if subject.tool.description().chars().any(char::is_alphanumeric) {
        return Vec::new();
    }
    vec![
        Fault::new("it has no description")
            .within("/description")
            .fix("say what it does, when to use it and what it returns"),
    ]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn blanks_and_other_types_are_no_description() {
        for description in [json!(" \n"), json!("-"), json!(null), json!(7)] {
            assert_eq!(findings(&RULE, json!({"name": "a", "description": description})).len(), 1);
        }
        assert_eq!(findings(&RULE, json!({"name": "a", "description": "截屏"})), []);
    }
}
