use toolcrib_catalog::export::{Dialect, refusals};

use crate::lint::{Check, Fault, Rule, Severity, Subject};

pub static RULE: Rule = Rule {
    name: "gemini-refusal",
    severity: Severity::Warning,
    summary: "Gemini will refuse the name or the schema",
    why: "Gemini's `parameters` field takes a subset of JSON Schema, and one refused definition fails the whole \
          request. Ordinary schemas often step outside that subset, so this is a rule of its own: ignore it \
          if you do not use Gemini, or if your client rewrites schemas.",
    before: r#"{"name": "tag", "inputSchema": {"type": "object", "properties": {
  "tags": {"type": "array"}}}}"#,
    after: r#"{"name": "tag", "inputSchema": {"type": "object", "properties": {
  "tags": {"type": "array", "items": {"type": "string"}}}}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    let fix = "change the definition, or send it through `toolcrib export --to gemini`";
    refusals(subject.tool.name(), subject.sent, Dialect::Gemini)
        .into_iter()
        .map(|reason| Fault::new(&reason).within_refused(&reason).fix(fix))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::{findings, tool_with};

    #[test]
    fn a_name_that_others_take_may_still_be_refused() {
        assert_eq!(findings(&RULE, tool_with("3d_render", json!({}))).len(), 1);
        assert_eq!(findings(&RULE, tool_with("render.3d", json!({}))), []);
    }
}
