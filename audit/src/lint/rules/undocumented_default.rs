use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use toolcrib_catalog::text;
use toolcrib_catalog::verbs::edits;

use crate::lint::prose::pattern;
use crate::lint::subject::Parameter;
use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "undocumented-default",
    severity: Severity::Note,
    summary: "An optional setting does not say what happens without it",
    why: "A model that cannot see a default either sets every option or assumes the wrong one, and takes a \
          first page for the whole result. Reported for optional top-level counts, and for enums that \
          choose an order, format or mode, when neither the schema nor the prose gives a default. Filters \
          and the fields of an update are left alone: leaving those out has an obvious meaning.",
    before: r#"{"name": "list_posts", "inputSchema": {"type": "object", "properties": {
  "order": {"enum": ["newest", "oldest"]}}}}"#,
    after: r#"{"name": "list_posts", "inputSchema": {"type": "object", "properties": {
  "order": {"enum": ["newest", "oldest"], "default": "newest"}}}}"#,
    default: true,
    check: Check::Tool(check),
};

/// Words in the name of a choice that has some value even when none is given.
const SETTINGS: &[&str] =
    &["direction", "encoding", "format", "method", "mode", "order", "sort", "strategy", "unit", "units"];

static STATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"default|\b(omit|omitted|unset|absent|otherwise|unless|unspecified|required|(if|when) not|leave)\b",
    )
});

fn check(subject: &Subject) -> Vec<Fault> {
    let silent = |parameter: &&Parameter| {
        !parameter.required
            && (parameter.is_count() || is_setting(parameter))
            && parameter.keyword("default").is_none_or(|default| default.is_null())
            && !STATED.is_match(parameter.description)
    };
    let silent: Vec<_> = subject.top_level().filter(silent).collect();
    if silent.is_empty() || edits(&subject.words) {
        return Vec::new();
    }
    let states_defaults = STATED.is_match(subject.tool.description());
    let covered = if states_defaults { subject.description_names() } else { HashSet::new() };
    let fault = |parameter| {
        Fault::new("it is optional, and nothing says what its default is")
            .at(parameter)
            .fix(r#"add "default" to its schema"#)
    };
    silent.into_iter().filter(|parameter| !covered.contains(&text::fold(parameter.name))).map(fault).collect()
}

fn is_setting(parameter: &Parameter) -> bool {
    parameter.has(&["enum"]) && parameter.words.iter().any(|word| SETTINGS.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn filters_edits_and_prose_defaults_are_fine() {
        let count = |name, properties| findings(&RULE, tool_with(name, properties)).len();
        assert_eq!(count("list", json!({"limit": {"type": "integer"}})), 1);
        assert_eq!(count("list", json!({"limit": {"type": "integer", "description": "Defaults to 20."}})), 0);
        assert_eq!(count("list", json!({"colour": {"enum": ["red", "blue"]}})), 0);
        assert_eq!(count("update_view", json!({"sort": {"enum": ["up", "down"]}})), 0);
    }
}
