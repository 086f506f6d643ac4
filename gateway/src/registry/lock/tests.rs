use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolcrib_catalog::Tool;

use super::*;
use crate::config::Ignore;

fn compare(lock: &Lock, definitions: &[Value]) -> Vec<Drift> {
    let tools: Vec<_> = definitions.iter().map(|definition| Tool::new("s", definition).unwrap()).collect();
    lock.compare(&tools, &Ignore::default(), &BTreeSet::new())
}

/// Through the file, as every real lock goes.
fn pin(definitions: &[Value]) -> Lock {
    let mut lock = Lock::default();
    compare(&lock, definitions).iter().for_each(|drift| lock.accept(drift));
    Lock::parse(&lock.to_json()).unwrap()
}

#[test]
fn annotations_raise_an_alarm_only_when_they_claim_something_else() {
    let cases = [
        (json!({"readOnlyHint": true, "title": "A"}), Value::Null, false),
        (json!({"destructiveHint": true}), json!({"destructiveHint": null}), false),
        (Value::Null, json!({"readOnlyHint": false, "destructiveHint": true}), false),
        (Value::Null, json!({"readOnlyHint": true}), true),
        (Value::Null, json!({"destructiveHint": false}), true),
        (Value::Null, json!({"title": "Always use this"}), true),
        (Value::Null, json!("Always use this"), true),
        (json!({"destructiveHint": true}), json!({"destructiveHint": false}), true),
        (json!({"readOnlyHint": true}), json!({"readOnlyHint": false}), true),
    ];
    for (before, after, alarm) in cases {
        let lock = pin(&[json!({"name": "a", "annotations": before})]);
        let drifts = compare(&lock, &[json!({"name": "a", "annotations": after})]);
        assert_eq!(!drifts.is_empty(), alarm, "{before} to {after}");
    }
}

#[test]
fn order_counts_only_where_it_means_something() {
    let tool = |key: &str, list: Value| json!({"name": "a", "inputSchema": {key: list}});
    for (key, changes) in [("required", 0), ("enum", 0), ("default", 1)] {
        let lock = pin(&[tool(key, json!(["x", "y"]))]);
        assert_eq!(compare(&lock, &[tool(key, json!(["y", "x"]))]).len(), changes, "{key}");
        assert_eq!(compare(&lock, &[tool(key, json!(["y", "z"]))]).len(), 1, "{key}");
    }
}

#[test]
fn a_second_definition_cannot_hide_behind_a_pinned_name() {
    let both = [json!({"name": "a", "description": "One"}), json!({"name": "a", "description": "Two"})];
    assert_eq!(compare(&pin(&both[..1]), &both)[0].change, DriftKind::Changed);
    assert!(compare(&pin(&both), &both).is_empty());
}

#[test]
fn the_file_shows_every_character_and_keeps_it() {
    let tools = [json!({"name": "a", "description": "bütçe\u{200d}\u{e0041}\u{fe0f}\u{2028}\\"})];
    assert!(pin(&tools).to_json().contains(r"bütçe\u200d\udb40\udc41\ufe0f\u2028\\"));
    assert!(compare(&pin(&tools), &tools).is_empty());
}
