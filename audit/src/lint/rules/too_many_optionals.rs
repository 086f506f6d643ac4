use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "too-many-optionals",
    severity: Severity::Note,
    summary: "A tool has more than 12 optional parameters",
    why: "Each optional parameter is a decision that a model can get wrong, and models tend to fill in \
          those that they are shown. Only top-level parameters are counted.",
    before: r#"{"name": "find_flights", "inputSchema": {"type": "object", "properties": {
  "from": {}, "to": {}, "day": {}, "airline": {}, "cabin": {}, "stops": {}, "bags": {},
  "meal": {}, "seat": {}, "wifi": {}, "currency": {}, "locale": {}, "trace": {}}}}"#,
    after: r#"{"name": "find_flights", "inputSchema": {"type": "object", "required": ["from", "to", "day"], "properties": {
  "from": {}, "to": {}, "day": {}, "cabin": {}, "stops": {}}}}"#,
    default: true,
    check: Check::Tool(check),
};

const MAX_OPTIONAL: usize = 12;

fn check(subject: &Subject) -> Vec<Fault> {
    let optional = subject.top_level().filter(|parameter| !parameter.required).count();
    if optional <= MAX_OPTIONAL {
        return Vec::new();
    }
    let fix = "drop those that are rarely needed, or split the tool by task";
    vec![
        Fault::new(format!("it has {optional} optional parameters"))
            .within("/inputSchema/properties")
            .fix(fix),
    ]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn required_parameters_do_not_count() {
        let mut tool = tool_with("t", (0..13).map(|n| (format!("p{n}"), json!({}))).collect());
        assert_eq!(findings(&RULE, tool.clone())[0].message, "it has 13 optional parameters");
        tool["inputSchema"]["required"] = json!(["p0"]);
        assert_eq!(findings(&RULE, tool), []);
    }
}
