use toolcrib_catalog::{text, tokens};

use crate::lint::{Check, Fault, Rule, Severity, Subject};
use crate::references;

pub static RULE: Rule = Rule {
    name: "unused-defs",
    severity: Severity::Warning,
    summary: "A schema carries `$defs` that nothing refers to",
    why: "Generators often copy all of an API's types into each tool. Those that no parameter reaches are \
          sent on every request and tell the model nothing. The saving is their size as minified JSON.",
    before: r#"{"name": "ping", "inputSchema": {"type": "object", "$defs": {"User": {"type": "object"}}}}"#,
    after: r#"{"name": "ping", "inputSchema": {"type": "object"}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    let (root, unused) = (subject.schema, references::unused(subject.schema));
    let Some(&(section, _)) = unused.first() else { return Vec::new() };
    let names: Vec<_> = unused.iter().map(|(_, name)| text::clip(name, 40)).collect();
    let json: String =
        unused.iter().map(|(section, name)| format!("\"{name}\":{},", root[section][name])).collect();
    let message = format!("nothing refers to {}", text::some_of(&names, 3));
    let fix = format!("remove {}", text::counted(names.len(), "unused definition"));
    vec![Fault::new(message).on(&root[section]).fix(fix).saving(tokens::count(&json))]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    #[test]
    fn follows_chains_loops_and_pointers_into_a_definition() {
        let defs = json!({
            "A": {"properties": {"x": {"$ref": "#/$defs/B"}}}, "B": {"not": {"$ref": "#/$defs/A"}},
            "C": {"$ref": "#/$defs/D"}, "D": {"$ref": "#/$defs/C"},
        });
        let tool =
            |to| json!({"name": "t", "inputSchema": {"properties": {"p": {"$ref": to}}, "$defs": defs}});
        let found = findings(&RULE, tool("#/$defs/A/properties/x"));
        assert_eq!(found[0].message, "nothing refers to C, D");
        assert!(found[0].saving_o200k_tokens > Some(10));
        assert_eq!(findings(&RULE, tool("#anchor")), []);
    }
}
