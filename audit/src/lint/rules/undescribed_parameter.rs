use toolcrib_catalog::{schema, text};

use crate::lint::subject::Parameter;
use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "undescribed-parameter",
    severity: Severity::Warning,
    summary: "A free-form parameter has no description",
    why: "With no description, enum, pattern, format or example, a model has to guess what goes in a \
          parameter. Reported for top-level open objects, untyped values, and strings whose name is cryptic \
          or implies a syntax, such as `filter` or `since`. A parameter that the tool's description \
          mentions is left alone.",
    before: r#"{"name": "find_orders", "inputSchema": {"type": "object", "properties": {
  "filter": {"type": "string"}}}}"#,
    after: r#"{"name": "find_orders", "inputSchema": {"type": "object", "properties": {
  "filter": {"type": "string", "description": "A SQL condition, such as total > 100."}}}}"#,
    default: true,
    check: Check::Tool(check),
};

/// Last words of a name that imply a syntax or a set of values without saying which, or imply nothing.
const UNCLEAR: &[&str] = &[
    "action",
    "args",
    "category",
    "code",
    "config",
    "data",
    "date",
    "duration",
    "expression",
    "fields",
    "filter",
    "format",
    "input",
    "interval",
    "kind",
    "language",
    "level",
    "locale",
    "location",
    "method",
    "mode",
    "options",
    "order",
    "params",
    "payload",
    "period",
    "priority",
    "provider",
    "range",
    "region",
    "scope",
    "since",
    "sort",
    "source",
    "spec",
    "state",
    "status",
    "target",
    "time",
    "type",
    "until",
    "value",
];
/// Names that are clear although they are short.
const SHORT: &[&str] = &["id", "key", "sql", "tag", "uri", "url"];

fn check(subject: &Subject) -> Vec<Fault> {
    let bare: Vec<_> =
        subject.top_level().filter_map(|parameter| Some((parameter, free_form(parameter)?))).collect();
    if bare.is_empty() {
        return Vec::new();
    }
    let mentioned = subject.description_names();
    let unexplained =
        bare.into_iter().filter(|(parameter, _)| !mentioned.contains(&text::fold(parameter.name)));
    let fault = |(parameter, kind)| {
        Fault::new(format!("it takes any {kind} and has no description"))
            .at(parameter)
            .fix("describe what it holds, with an example")
    };
    unexplained.map(fault).collect()
}

/// What an undescribed parameter accepts without constraint, if anything.
fn free_form(parameter: &Parameter) -> Option<&'static str> {
    let shaped = parameter.forms.iter().any(|form| schema::properties(form).next().is_some());
    let shown = parameter.keyword("default").is_some_and(|value| !value.is_null() && value != "");
    if shaped || shown || !parameter.description.is_empty() || parameter.constrained() {
        return None;
    }
    if parameter.has(&["examples", "example"]) || parameter.forms.contains(&&false.into()) {
        None
    } else if parameter.is("string") {
        let unclear = parameter.words.last().is_some_and(|word| UNCLEAR.contains(&word.as_str()));
        let cryptic = parameter.name.len() <= 3 && !SHORT.contains(&text::fold(parameter.name).as_str());
        (unclear || cryptic).then_some("string")
    } else if parameter.is("object") {
        parameter.keyword("additionalProperties").is_none_or(|others| others != false).then_some("object")
    } else {
        (!parameter.has(&["type", "$ref"])).then_some("value")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn only_what_must_be_guessed_is_reported() {
        let mut tool = tool_with(
            "t",
            json!({
                "opts": {"type": "object"}, "any": {}, "p1": {"type": "string"}, "none": {"type": "object", "additionalProperties": false}, "flag": {"type": "boolean"}, "userId": {"type": "string"},
                "day": {"type": "string", "format": "date"}, "sort": {"type": "string"},
            }),
        );
        tool["description"] = json!("Args: sort: a column.");
        let found: Vec<_> = findings(&RULE, tool).into_iter().filter_map(|found| found.parameter).collect();
        assert_eq!(found, ["opts", "any", "p1"]);
    }
}
