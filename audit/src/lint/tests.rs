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

#[test]
fn findings_come_in_rule_order_and_are_safe_to_print() {
    let odd =
        |name| tool_with(name, json!({"a\u{1b}[2J\n": {"type": "object"}, "b": {"$ref": "#/properties/b"}}));
    let found = run(&catalog(json!([odd("zip"), odd("add")])), RULES);
    let rank = |finding: &Finding| RULES.iter().position(|rule| rule.name == finding.rule);
    assert!(found.is_sorted_by_key(|finding| (rank(finding), finding.tool == "s__add")));
    assert!(found.iter().any(|finding| finding.parameter.as_deref() == Some("a\\u001b[2J\\u000a")));
    assert!(!found.iter().any(|finding| finding.message.contains(char::is_control)));
}

#[test]
fn a_tool_has_the_same_faults_in_any_dialect() {
    let schema = json!({"type": "object", "properties": {"limit": {"type": "integer"}}});
    let found = |tool: Value, place: &str| {
        let found = run(&catalog(tool.clone()), RULES);
        assert!(found.iter().all(|finding| tool.pointer(&finding.pointer).is_some()), "{found:?}");
        assert_eq!(found.iter().find(|finding| finding.rule == "unbounded-limit").unwrap().pointer, place);
        Vec::from_iter(found.into_iter().map(|finding| Finding { pointer: String::new(), ..finding }))
    };
    let mcp = found(json!({"name": "search", "inputSchema": schema}), "/inputSchema/properties/limit");
    assert_eq!(
        found(json!({"name": "search", "input_schema": schema}), "/input_schema/properties/limit"),
        mcp
    );
    let chat = json!({"type": "function", "function": {"name": "search", "parameters": schema}});
    assert_eq!(found(chat, "/function/parameters/properties/limit"), mcp);
}

#[test]
fn a_rule_is_found_by_its_own_name() {
    for &rule in RULES {
        assert!(std::ptr::eq(Rule::named(&rule.name.to_uppercase().replace('-', "_")).unwrap(), rule));
    }
}

/// The page is prose down to its list of rules, and generated from there on.
#[test]
fn the_manual_matches_the_rules() {
    const HEADING: &str = "## All rules\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (prose, _) = page.split_once(HEADING).unwrap();
    let row = |rule: &&Rule| format!("| `{}` | {} | {} |\n", rule.name, rule.severity, rule.summary);
    let rows: String = RULES.iter().map(row).collect();
    let wanted = format!("{prose}{HEADING}\n| Rule | Severity | Fault |\n|---|---|---|\n{rows}");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(path, wanted).unwrap();
    } else {
        assert!(page == wanted, "docs/rules.md is stale; run the tests with INSTA_UPDATE=always");
    }
}
