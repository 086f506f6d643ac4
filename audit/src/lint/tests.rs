//! What holds for every rule, and the helpers of each rule's own tests.

use serde_json::{Value, json};
use toolcrib_catalog::{Catalog, Tool};

use super::{Finding, RULES, Rule, run};

/// What a rule finds in a definition, or in a list of them.
pub fn findings(rule: &'static Rule, tools: Value) -> Vec<Finding> {
    run(&catalog(tools), &[rule])
}

/// A tool with these optional parameters.
pub fn tool_with(name: &str, properties: Value) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
}

fn catalog(tools: Value) -> Catalog {
    let tools = tools.as_array().cloned().unwrap_or_else(|| vec![tools]);
    let tools = tools.iter().map(|tool| Tool::new(tool["server"].as_str().unwrap_or("s"), tool).unwrap());
    Catalog::new(tools.collect(), &mut Vec::new())
}

#[test]
fn each_example_has_its_fault_and_each_fix_does_not() {
    for &rule in RULES {
        let found = |example| findings(rule, serde_json::from_str(example).expect(rule.name));
        assert_ne!(found(rule.before), [], "{}", rule.name);
        assert_eq!(found(rule.after), [], "{}", rule.name);
    }
}
