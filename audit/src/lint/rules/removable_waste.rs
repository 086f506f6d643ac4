use toolcrib_catalog::tokens;

use crate::lint::{Check, Fault, Rule, Severity, Subject};
use crate::references;
use crate::simplify::{self, Waste};

pub static RULE: Rule = Rule {
    name: "removable-waste",
    severity: Severity::Note,
    summary: "A definition has waste that `--fix` removes",
    why: "Generators write titles that respell a name, long unions with null, `$defs` that repeat each other, \
          keywords that have no effect and a docstring's indentation. All are paid for on every request. Without \
          them the tool accepts the same arguments. Unused `$defs` are left to their own rule.",
    before: r#"{"name": "tag", "inputSchema": {"title": "tagArguments", "type": "object", "properties": {
  "note": {"title": "Note", "anyOf": [{"type": "string"}, {"type": "null"}], "default": null}}}}"#,
    after: r#"{"name": "tag", "inputSchema": {"type": "object", "properties": {
  "note": {"type": ["string", "null"]}}}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    let (tool, after) = (subject.tool, simplify::run(subject.tool, subject.sent, &Waste::ALL));
    let kinds = Vec::from_iter(after.removed.iter().filter(|kind| **kind != Waste::UnusedDefs));
    if kinds.is_empty() {
        return Vec::new();
    }
    let mut before = subject.sent.clone();
    references::remove_unused(&mut before);
    let saved = |old: &str, new: &str| {
        if old == new { 0 } else { tokens::count(old).saturating_sub(tokens::count(new)) }
    };
    let saving =
        saved(tool.description(), &after.description) + saved(&before.to_string(), &after.schema.to_string());
    let place = if kinds == [&Waste::Indentation] { "/description" } else { "/inputSchema" };
    let names = Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(", ");
    let fix = "see the change with --diff, and make it in the server or with --fix";
    vec![Fault::new(format!("it has {names}")).within(place).fix(fix).saving(saving)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn unused_definitions_are_neither_named_nor_counted() {
        let found = |schema| findings(&RULE, json!({"name": "t", "inputSchema": schema}));
        let unused = json!({"A": {"title": "A"}});
        assert_eq!(found(json!({"$defs": unused})), []);
        assert_eq!(found(json!({"title": "T", "$defs": unused})), found(json!({"title": "T"})));
        assert_eq!(found(json!({"title": "T"}))[0].message, "it has generated titles");
    }
}
