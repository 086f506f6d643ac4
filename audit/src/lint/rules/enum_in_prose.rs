use serde_json::json;
use toolcrib_catalog::{schema, text};

use crate::lint::subject::Parameter;
use crate::lint::{Check, Fault, Rule, Severity, Subject, listed};

pub static RULE: Rule = Rule {
    name: "enum-in-prose",
    severity: Severity::Warning,
    summary: "A free string lists its values only in prose",
    why: "A model treats prose as advice and an `enum` as a constraint: given prose, it invents near misses \
          such as `in progress` for `in_progress`, and nothing checks them before the call. Lists of \
          examples, and strings that hold several values, are not reported.",
    before: r#"{"name": "move_ticket", "inputSchema": {"type": "object", "properties": {
  "status": {"type": "string", "description": "One of: todo, in_progress, done."}}}}"#,
    after: r#"{"name": "move_ticket", "inputSchema": {"type": "object", "properties": {
  "status": {"type": "string", "enum": ["todo", "in_progress", "done"]}}}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    subject.described().filter_map(fault).collect()
}

fn fault(parameter: &Parameter) -> Option<Fault> {
    let several = !parameter.is("string");
    let forms = if several { &parameter.items } else { &parameter.forms };
    let string = forms.iter().any(|form| schema::types(form).any(|name| name == "string"));
    if !string || parameter.constrained() {
        return None;
    }
    let values = listed::values(parameter.description, several)?;
    // A default outside the list shows that the list is not the whole of it.
    let default = parameter.keyword("default").and_then(|default| default.as_str()).unwrap_or_default();
    if !default.is_empty() && !values.iter().any(|value| value == default) {
        return None;
    }
    let message = format!("it takes any string, but its description lists {}", text::some_of(&values, 4));
    let place = if several { " to its items" } else { "" };
    Some(Fault::new(message).at(parameter).fix(format!("add \"enum\": {}{place}", json!(values))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn proposes_the_enum_at_any_depth() {
        let tags = json!({"type": "array", "items": {"type": "string"}, "description": "Options: a, b"});
        let found = findings(&RULE, tool_with("t", json!({"filter": {"properties": {"tags": tags}}})));
        assert_eq!(found[0].parameter.as_deref(), Some("filter.tags"));
        assert_eq!(found[0].fix.as_deref(), Some(r#"add "enum": ["a","b"] to its items"#));
    }

    #[test]
    fn an_enum_in_a_union_counts() {
        let mode = json!({"anyOf": [{"type": "string", "enum": ["a", "b"]}], "description": "One of a, b"});
        assert_eq!(findings(&RULE, tool_with("t", json!({"mode": mode}))), []);
    }
}
