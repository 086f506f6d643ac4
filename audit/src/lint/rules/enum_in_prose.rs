use std::collections::{HashMap, HashSet};

use serde_json::Value;
use toolcrib_catalog::{schema, text};

use crate::lint::subject::Parameter;
use crate::lint::{Check, Fault, Rule, Severity, Subject, docstring, listed};

pub static RULE: Rule = Rule {
    name: "enum-in-prose",
    severity: Severity::Warning,
    summary: "A free string lists its values only in prose",
    why: "A model treats prose as advice and an `enum` as a constraint: given prose, it invents near misses \
          such as `in progress` for `in_progress`, and nothing checks them before the call. A \
          parameter without a description is looked up under `Args:` in the tool's. Lists of \
          examples or of the tool's own parameters, and strings that hold several values, are not reported.",
    before: r#"{"name": "move_ticket", "inputSchema": {"type": "object", "properties": {
  "status": {"type": "string", "description": "One of: todo, in_progress, done."}}}}"#,
    after: r#"{"name": "move_ticket", "inputSchema": {"type": "object", "properties": {
  "status": {"type": "string", "enum": ["todo", "in_progress", "done"]}}}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    let names = subject.parameters.iter().map(|parameter| parameter.name).collect();
    let entries = HashMap::<_, _>::from_iter(docstring::entries(subject.tool.description()));
    let bare = subject.top_level().filter(|parameter| parameter.description.is_empty());
    let documented = bare.filter_map(|parameter| Some((parameter, entries.get(parameter.name)?.as_str())));
    let described = subject.described().map(|parameter| (parameter, parameter.description));
    described.chain(documented).filter_map(|(parameter, prose)| fault(parameter, prose, &names)).collect()
}

fn fault(parameter: &Parameter, prose: &str, names: &HashSet<&str>) -> Option<Fault> {
    let several = !parameter.is("string");
    let forms = if several { &parameter.items } else { &parameter.forms };
    let string = forms.iter().any(|form| schema::types(form).any(|name| name == "string"));
    // Beside an address, a list says what may be found there.
    let is_address =
        parameter.words.last().is_some_and(|word| ["path", "uri", "url"].contains(&word.as_str()));
    if !string || is_address || parameter.constrained() {
        return None;
    }
    let values = listed::values(prose, several)?;
    // "Give either manifest or filename" is about which parameter to use.
    if values.iter().all(|value| names.contains(value.as_str())) {
        return None;
    }
    // A default outside the list shows that the list is not the whole of it.
    let default = parameter.keyword("default").and_then(|default| default.as_str());
    if default.is_some_and(|default| !default.is_empty() && !values.iter().any(|value| value == default)) {
        return None;
    }
    let message = format!("it takes any string, but its description lists {}", text::some_of(&values, 4));
    let place = if several { " to its items" } else { "" };
    let nullable =
        forms.iter().any(|form| form["nullable"] == true || schema::types(form).any(|name| name == "null"));
    let unset = default.filter(|default| default.is_empty()).map(Value::from);
    let values: Value =
        values.into_iter().map(Value::from).chain(unset).chain(nullable.then_some(Value::Null)).collect();
    // An enum would also forbid the other types of a union.
    let is_text =
        forms.iter().flat_map(|form| schema::types(form)).all(|name| name == "string" || name == "null");
    let is_own =
        |schema: &&Value| is_text && parameter.own_schema().is_some() && schema.get("$ref").is_none();
    let fault = Fault::new(message).at(parameter).fix(format!("add \"enum\": {values}{place}"));
    Some(fault.adding(forms.first().copied().filter(is_own), "enum", values))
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
    fn a_choice_of_parameters_is_no_enum() {
        let file = json!({"type": "string", "description": "A file to apply (use either text or file)"});
        assert_eq!(findings(&RULE, tool_with("t", json!({"file": file}))).len(), 1);
        assert_eq!(findings(&RULE, tool_with("t", json!({"file": file, "text": {}}))), []);
    }

    #[test]
    fn null_stays_allowed() {
        let mode = json!({"anyOf": [{"type": "string"}, {"type": "null"}], "description": "One of a, b"});
        let found = findings(&RULE, tool_with("t", json!({"mode": mode})));
        assert_eq!(found[0].fix.as_deref(), Some(r#"add "enum": ["a","b",null]"#));
    }

    #[test]
    fn an_enum_in_a_union_counts() {
        let mode = json!({"anyOf": [{"type": "string", "enum": ["a", "b"]}], "description": "One of a, b"});
        assert_eq!(findings(&RULE, tool_with("t", json!({"mode": mode}))), []);
    }
}
