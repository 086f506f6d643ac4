use std::collections::HashSet;

use serde_json::Value;
use toolcrib_catalog::{text, tokens};

use crate::lint::{Check, Fault, Rule, Severity, Subject};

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

const SECTIONS: [&str; 2] = ["$defs", "definitions"];

fn check(subject: &Subject) -> Vec<Fault> {
    let root = subject.schema;
    if SECTIONS.iter().all(|section| root.get(section).is_none()) {
        return Vec::new();
    }
    let Some(used) = used(root) else { return Vec::new() };
    let all = SECTIONS.iter().filter_map(|section| root[section].as_object()).flatten();
    let unused: Vec<_> = all.filter(|(_, schema)| !used.contains(&std::ptr::from_ref(*schema))).collect();
    if unused.is_empty() {
        return Vec::new();
    }
    let names: Vec<_> = unused.iter().map(|(name, _)| text::clip(name, 40)).collect();
    let json: String = unused.iter().map(|(name, schema)| format!("\"{name}\":{schema},")).collect();
    let message = format!("nothing refers to {}", text::some_of(&names, 3));
    let fix = format!("remove {}", text::counted(names.len(), "unused definition"));
    vec![Fault::new(message).fix(fix).saving(tokens::count(&json))]
}

/// The definitions that `$ref`s lead into, under any keyword. None if a reference is not a plain pointer,
/// since it might then lead to any of them.
fn used(root: &Value) -> Option<HashSet<*const Value>> {
    let outside = root.as_object()?.iter().filter(|(key, _)| !SECTIONS.contains(&key.as_str()));
    let mut pending: Vec<_> = outside.map(|(key, value)| (key.as_str(), value)).collect();
    let mut used = HashSet::new();
    while let Some(entry) = pending.pop() {
        match entry {
            ("$ref" | "$dynamicRef", Value::String(to)) if to != "#" => {
                let mut steps = to.strip_prefix("#/").filter(|_| !to.contains('%'))?.split('/');
                if let (Some(section), Some(name)) = (steps.next(), steps.next())
                    && let Some(target) = root.pointer(&format!("/{section}/{name}"))
                    && used.insert(std::ptr::from_ref(target))
                {
                    pending.push(("", target));
                }
            }
            (_, Value::Object(map)) => pending.extend(map.iter().map(|(key, value)| (key.as_str(), value))),
            (_, Value::Array(items)) => pending.extend(items.iter().map(|item| ("", item))),
            _ => {}
        }
    }
    Some(used)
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
