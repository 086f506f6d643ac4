use serde_json::Value;
use toolcrib_catalog::{schema, text};

use crate::lint::{Check, Fault, Rule, Severity, Subject};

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
        let problem = against_metaschema(root).or_else(|| dangling(root));
        // MCP once demanded an object of both, but now only of the input.
        let problem = problem.or_else(|| not_an_object(root).filter(|_| field == "inputSchema"))?;
        Some(Fault::new(format!("{field}{problem}")))
    };
    ["inputSchema", "outputSchema"].into_iter().filter_map(fault).collect()
}

fn against_metaschema(root: &Value) -> Option<String> {
    // Choosing the draft here means that an unknown `$schema` is never looked up.
    let declared = root["$schema"].as_str().unwrap_or_default();
    let validate = match declared {
        _ if declared.contains("draft-04") => jsonschema::draft4::meta::validate,
        _ if declared.contains("draft-06") => jsonschema::draft6::meta::validate,
        _ if declared.contains("draft-07") => jsonschema::draft7::meta::validate,
        _ if declared.contains("2019-09") => jsonschema::draft201909::meta::validate,
        _ => jsonschema::draft202012::meta::validate,
    };
    let error = validate(root).err()?;
    let place = text::clip(&error.instance_path().to_string(), 120);
    Some(format!("{place} cannot be {}", text::clip(&error.instance().to_string(), 60)))
}

fn dangling(root: &Value) -> Option<String> {
    let nodes = schema::reachable(root);
    let mut references = nodes.iter().filter_map(|node| node.schema["$ref"].as_str());
    // Anchors and percent-encoded pointers are legal, but `resolve` does not follow them.
    let lost = references
        .find(|to| to.starts_with("#/") && !to.contains('%') && schema::resolve(root, to).is_none())?;
    Some(format!(" has a $ref to {}, which does not exist", text::quoted(lost)))
}

fn not_an_object(root: &Value) -> Option<String> {
    (root["type"] != "object").then(|| r#" must have "type": "object""#.to_owned())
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
