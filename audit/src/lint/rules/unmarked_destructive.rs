use toolcrib_catalog::verbs::destructive_verb;

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "unmarked-destructive",
    severity: Severity::Warning,
    summary: "A tool looks destructive and no annotation says so",
    why: "Hosts read annotations to decide when to ask the user first. A tool that deletes and has no \
          `destructiveHint` looks the same to them as any other that nobody annotated. A tool looks \
          destructive when the verb of its name is one such as delete, drop, purge or revoke; if the name has \
          no known verb, the first word of the description decides.",
    before: r#"{"name": "drop_table"}"#,
    after: r#"{"name": "drop_table", "annotations": {"readOnlyHint": false, "destructiveHint": true}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    let hints = subject.tool.hints();
    if hints.destructive.is_some() || hints.read_only == Some(true) {
        return Vec::new();
    }
    let fault = |verb| {
        Fault::new(format!("it can {verb} something, but has no destructiveHint"))
            .within("/annotations")
            .fix(r#"add "destructiveHint": true to its annotations"#)
    };
    destructive_verb(subject.tool).map(fault).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn only_a_hint_about_destruction_settles_it() {
        let count = |hints| findings(&RULE, json!({"name": "delete", "annotations": hints})).len();
        assert_eq!(count(json!({"title": "Delete", "readOnlyHint": false})), 1);
        assert_eq!(count(json!({"destructiveHint": false})), 0);
    }
}
