use toolcrib_catalog::verbs::destructive_verb;

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "false-read-only",
    severity: Severity::Error,
    summary: "A tool that looks destructive is marked read-only",
    why: "Hosts run read-only tools without asking the user. Reported when a tool has `readOnlyHint` and \
          looks destructive, by the test of `unmarked-destructive`.",
    before: r#"{"name": "delete_ticket", "annotations": {"readOnlyHint": true}}"#,
    after: r#"{"name": "delete_ticket", "annotations": {"readOnlyHint": false, "destructiveHint": true}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    if subject.tool.hints().read_only != Some(true) {
        return Vec::new();
    }
    let fault = |verb| {
        Fault::new(format!("it can {verb} something, but is marked read-only"))
            .within("/annotations/readOnlyHint")
            .fix(r#"set "readOnlyHint": false and "destructiveHint": true"#)
    };
    destructive_verb(subject.tool).map(fault).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn reading_about_deletion_is_read_only() {
        let count =
            |name| findings(&RULE, json!({"name": name, "annotations": {"readOnlyHint": true}})).len();
        assert_eq!(["purge_queue", "get_purge_status"].map(count), [1, 0]);
    }
}
