use serde_json::{Value, json};
use toolcrib_catalog::Tool;

use super::*;
use crate::overlap::Relation;

fn gaps_as(relation: Relation, ours: &Value, theirs: &Value) -> String {
    let tool = |schema| Tool::new("s", &json!({"name": "t", "inputSchema": schema})).unwrap();
    let gaps = between(&tool(ours), &tool(theirs), Some(relation));
    Vec::from_iter(gaps.iter().map(Gap::to_string)).join("; ")
}

fn gaps(ours: &Value, theirs: &Value) -> String {
    gaps_as(Relation::Duplicate, ours, theirs)
}

fn taking(x: &Value) -> Value {
    json!({"type": "object", "properties": {"x": x}})
}

fn requiring(names: &[&str]) -> Value {
    let properties: Value = names.iter().map(|&name| (name, json!({"type": "string"}))).collect();
    json!({"type": "object", "properties": properties, "required": names})
}

#[test]
fn a_wider_schema_accepts_a_narrower_and_not_the_reverse() {
    let pairs = json!([
        [{"enum": ["a"]}, {"enum": ["b", "a"]}],
        [{"const": "a"}, {"type": "string"}],
        [{"enum": ["a", "b"]}, {"oneOf": [{"const": "a"}, {"const": "b"}, {"const": "c"}]}],
        [{"enum": [1, 5]}, {"type": "integer", "maximum": 5}],
        [{"type": "integer"}, {"type": "number"}],
        [{"type": "string"}, {"type": ["string", "null"]}],
        [{"type": "string"}, {"anyOf": [{"type": "string"}, {"type": "integer"}]}],
        [{"type": "string"}, {}],
        [{"type": "string"}, {"type": "array", "items": {"type": "string"}}],
        [{"type": "number", "maximum": 10}, {"type": "number", "maximum": 100}],
        [{"type": "number", "maximum": 10}, {"type": "number"}],
        [{"type": "number", "minimum": 0}, {"type": "number"}],
        [{"type": "number", "exclusiveMinimum": 0}, {"type": "number", "minimum": 0}],
        [{"type": "string", "maxLength": 5}, {"type": "string", "maxLength": 9}],
        [{"type": "string", "pattern": "^a"}, {"type": "string"}],
        [{"allOf": [{"type": "string"}, {"minLength": 4}]}, {"type": "string"}],
        [{"type": "array", "maxItems": 2}, {"type": "array"}],
        [{"type": "array", "items": {"enum": ["a"]}}, {"type": "array", "items": {"enum": ["a", "b"]}}],
        [{"type": "object", "properties": {"a": {}}}, {"type": "object"}],
    ]);
    for pair in pairs.as_array().unwrap() {
        let (narrow, wide) = (taking(&pair[0]), taking(&pair[1]));
        assert_eq!(gaps(&narrow, &wide), "", "{pair}");
        assert_eq!(gaps(&wide, &narrow), "takes fewer values of \"x\"", "{pair}");
    }
}

#[test]
fn what_generators_add_is_no_gap() {
    let pairs = json!([
        [{"type": "string"}, {"anyOf": [{"type": "string"}, {"type": "null"}], "default": null}],
        [{"type": "string"}, {"type": "string", "minLength": 1, "format": "uri", "title": "X"}],
        [{"type": "integer"}, {"type": "integer", "exclusiveMinimum": 0, "maximum": 9_007_199_254_740_991_u64}],
    ]);
    for pair in pairs.as_array().unwrap() {
        let (one, other) = (taking(&pair[0]), taking(&pair[1]));
        assert_eq!(gaps(&one, &other) + &gaps(&other, &one), "", "{pair}");
    }
}

#[test]
fn another_default_or_unit_changes_what_a_call_means() {
    let pairs = json!([
        [{"type": "boolean", "default": false}, {"type": "boolean", "default": true}],
        [{"description": "The wait, in seconds"}, {"description": "The wait (ms)"}],
    ]);
    for pair in pairs.as_array().unwrap() {
        assert_eq!(gaps(&taking(&pair[0]), &taking(&pair[1])), "has another default or unit for \"x\"");
    }
}

#[test]
fn fields_are_followed_through_lists_and_recursive_references() {
    let tree = |leaf: &str| {
        let children = json!({"type": "array", "items": {"$ref": "#/$defs/node"}});
        let node = json!({"type": "object", "properties": {"children": children, leaf: {}}});
        json!({"type": "object", "properties": {"x": children}, "$defs": {"node": node}})
    };
    assert_eq!(gaps(&tree("pageSize"), &tree("page_size")), "");
    assert!(gaps(&tree("size"), &tree("name")).ends_with("lacks \"x.size\""));
}

#[test]
fn a_replacement_may_require_only_the_choice_of_its_job() {
    assert_eq!(gaps(&requiring(&["id"]), &requiring(&["id", "team"])), "requires \"team\"");
    assert_eq!(gaps(&requiring(&["id"]), &requiring(&["id", "action"])), "requires \"action\"");
    assert_eq!(gaps_as(Relation::Subsumed, &requiring(&["id"]), &requiring(&["id", "action"])), "");
}

#[test]
fn only_an_abbreviation_is_the_same_parameter() {
    assert_eq!(gaps(&requiring(&["q"]), &requiring(&["query"])), "");
    assert_eq!(gaps(&requiring(&["user"]), &requiring(&["user_id"])), "lacks \"user\"; requires \"user_id\"");
}

#[test]
fn a_schema_without_end_is_a_gap() {
    let endless = json!({"anyOf": [{"$ref": "#/properties/x"}, {"$ref": "#/properties/x"}]});
    assert_eq!(gaps(&taking(&json!({})), &taking(&endless)), "takes fewer values of \"x\"");
}
