use serde_json::Value;
use toolcrib_catalog::{metaschema, schema, text};

use crate::lint::{Check, Fault, Rule, Severity, Subject};
use crate::references;

pub static RULE: Rule = Rule {
    name: "invalid-schema",
    severity: Severity::Error,
    summary: "A schema is not valid JSON Schema",
    why: "Providers refuse an invalid schema, and clients that validate drop the tool or its whole server. \
          The input and output schemas are checked against the metaschema of the draft that they declare, \
          or 2020-12. Also reported: a root that is not of type `object`, and a local `$ref` that points to \
          nothing.",
    before: r#"{"name": "greet", "inputSchema": {"type": "object", "properties": {
  "name": {"type": "str", "required": true}}}}"#,
    after: r#"{"name": "greet", "inputSchema": {"type": "object", "required": ["name"], "properties": {
  "name": {"type": "string"}}}}"#,
    default: true,
    check: Check::Tool(check),
};

fn check(subject: &Subject) -> Vec<Fault> {
    let fault = |field| {
        let root = Some(&subject.definition[field]).filter(|root| !root.is_null())?;
        if let Some(error) = metaschema::error(root) {
            let (place, value) = (error.instance_path().to_string(), error.instance().to_string());
            let message = format!("{field}{} cannot be {}", text::clip(&place, 120), text::clip(&value, 60));
            return Some(Fault::new(message).within(format!("/{field}{place}")));
        }
        // MCP once demanded an object of both, but now only of the input.
        let (problem, place) =
            dangling(root).or_else(|| not_an_object(root).filter(|_| field == "inputSchema"))?;
        Some(Fault::new(format!("{field}{problem}")).on(place))
    };
    ["inputSchema", "outputSchema"].into_iter().filter_map(fault).collect()
}

fn dangling(root: &Value) -> Option<(String, &Value)> {
    schema::reachable(root).iter().find_map(|node| {
        // Anchors and percent-encoded pointers are legal, but `resolve` does not follow them.
        let to = node.schema["$ref"].as_str().filter(|to| references::is_plain(to))?;
        let message = || format!(" has a $ref to {}, which does not exist", text::quoted(to));
        schema::resolve(root, to).is_none().then(|| (message(), &node.schema["$ref"]))
    })
}

fn not_an_object(root: &Value) -> Option<(String, &Value)> {
    (root["type"] != "object").then(|| (r#" must have "type": "object""#.to_owned(), root))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::RULE;
    use crate::lint::tests::findings;

    fn messages(schema: serde_json::Value) -> Vec<String> {
        findings(&RULE, json!({"name": "t", "inputSchema": schema}))
            .into_iter()
            .map(|found| found.message)
            .collect()
    }

    #[test]
    fn says_where_the_fault_is() {
        let typo = json!({"type": "object", "properties": {"n": {"type": "int"}}});
        assert_eq!(messages(typo), [r#"inputSchema/properties/n/type cannot be "int""#]);
        assert_eq!(messages(json!("none")), [r#"inputSchema cannot be "none""#]);
        assert_eq!(messages(json!({})), [r#"inputSchema must have "type": "object""#]);
        let lost = json!({"type": "object", "properties": {"n": {"$ref": "#/$defs/N"}}});
        assert_eq!(messages(lost), [r##"inputSchema has a $ref to "#/$defs/N", which does not exist"##]);
    }

    #[test]
    fn the_declared_draft_decides() {
        let tuple = |draft| json!({"$schema": draft, "type": "object", "properties": {"p": {"items": [{}]}}});
        assert_eq!(messages(tuple("http://json-schema.org/draft-07/schema#")).len(), 0);
        assert_eq!(messages(tuple("urn:unknown")).len(), 1);
    }
}
