use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value, json};
use toolcrib_catalog::Tool;

use super::run::{Simplified, Waste, run};

fn simplify(description: &str, schema: &Value) -> Simplified {
    let definition = json!({"name": "move_ticket", "description": description, "inputSchema": schema});
    run(&Tool::new("s", &definition).unwrap(), schema, &Waste::ALL)
}

#[test]
fn a_schema_from_pydantic_keeps_only_what_it_means() {
    let none = json!({"type": "null"});
    let place = |title| json!({"title": title, "type": "object", "properties": {"city": {"title": "City"}}});
    let schema = json!({
        "title": "move_ticketArguments", "type": "object", "required": ["title"],
        "$defs": {"Status": {"title": "Status", "type": "string", "enum": ["a"]}, "From": place("From"), "To": place("To"), "Old": {}},
        "properties": {
            "title": {"title": "Title", "anyOf": [{"type": "string"}, none], "default": null},
            "due_in": {"title": "Due in (days)", "anyOf": [{"type": "integer", "minimum": 1}, none], "default": null},
            "status": {"anyOf": [{"$ref": "#/$defs/Status"}, none], "default": {"title": "Status"}},
            "from": {"$ref": "#/$defs/From"}, "to": {"$ref": "#/$defs/To"},
        },
    });
    let wanted = json!({
        "type": "object", "required": ["title"],
        "$defs": {
            "From": {"type": "object", "properties": {"city": {}}}, "To": {"type": "object", "properties": {"city": {}}},
        },
        "properties": {
            "title": {"type": ["string", "null"], "default": null},
            "due_in": {"title": "Due in (days)", "type": ["integer", "null"], "minimum": 1},
            "status": {"type": ["string", "null"], "enum": ["a", null], "default": {"title": "Status"}},
            "from": {"$ref": "#/$defs/From"}, "to": {"$ref": "#/$defs/To"},
        },
    });
    let simplified = simplify("\n    Move it.\n\n    Args:\n        to: Where.\n    ", &schema);
    assert_eq!(simplified.schema, wanted);
    assert_eq!(simplified.description, "Move it.\n\nArgs:\n    to: Where.");
}

#[test]
fn meant_indentation_and_invalid_schemas_stay() {
    let invalid = json!({"properties": {"a": {"title": "A"}}, "$defs": {"Old": {"type": "str"}}});
    for meant in ["Example:\n    move(1)", "Move it, like this.\n\n    move(1)\n    move(2)\n\n"] {
        assert!(simplify(meant, &invalid).removed.is_empty(), "{meant}");
    }
    let trimmed = simplify("Move it.\n\n    Args:\n        to: Where.", &invalid);
    assert_eq!(trimmed.description, "Move it.\n\nArgs:\n    to: Where.");
}

#[test]
fn a_name_that_alone_gives_the_meaning_stays() {
    let to = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
    let number = json!({"type": "number"});
    let schema = json!({
        "properties": {"low": to("Celsius"), "high": to("Fahrenheit"), "wait": to("Seconds")},
        "$defs": {"Celsius": number, "Fahrenheit": number, "Seconds": {"type": "integer", "description": "A pause"}},
    });
    assert_eq!(simplify("", &schema).schema, schema);
}

#[test]
fn a_definition_that_is_repeated_under_a_numbered_name_goes() {
    let to = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
    let (place, other) = (json!({"properties": {"city": {}}}), json!({"properties": {"zip": {}}}));
    let schema = json!({
        "properties": {"from": to("Place"), "to": to("Place_2"), "via": to("Place_3")},
        "$defs": {"Place": place, "Place_2": place, "Place_3": other},
    });
    let wanted = json!({
        "properties": {"from": to("Place"), "to": to("Place"), "via": to("Place_3")},
        "$defs": {"Place": place, "Place_3": other},
    });
    assert_eq!(simplify("", &schema).schema, wanted);
}

const NAMES: [&str; 3] = ["a", "b", "title"];

fn one_of(values: Value) -> impl Strategy<Value = Value> {
    select(values.as_array().unwrap().clone())
}

fn named(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::btree_map(select(&NAMES[..]), values, 0..4).prop_map(Value::from_iter)
}

/// An object with the keywords of all of `parts`.
fn joined(parts: impl IntoIterator<Item = Value>) -> Value {
    Map::from_iter(parts.into_iter().flat_map(|part| part.as_object().unwrap().clone())).into()
}

/// Any schema, with the shapes that the rewrites look for and those that nearly are.
fn schemas(references: Value) -> BoxedStrategy<Value> {
    let types = json!([{"type": "string"}, {"type": "integer"}, {"type": "number"}, {"type": "null"}, {"type": "array"}, {}]);
    let extras = json!([
        {"title": "A"}, {"title": "Title"}, {"default": null}, {"description": ""}, {"description": "d"},
        {"enum": ["x", 1]}, {"enum": ["x", null]}, {"const": "x"}, {"minimum": 1}, {"minLength": 0}, {"minLength": 1},
        {"format": "email"}, {"required": ["a"]}, {"additionalProperties": false}, {"unevaluatedProperties": false},
        {"propertyNames": {"type": "string"}}, {"dependencies": {"a": ["b"]}}, {"dependentRequired": {"a": ["b"]}},
        {"prefixItems": [{"type": "string"}]}, {"not": {"const": 1}}, {"not": {"type": "null"}},
        {"const": {"title": "A", "a": null}},
    ]);
    let extras = prop::collection::vec(one_of(extras), 0..2).prop_map(joined).boxed();
    let leaf = (prop_oneof![2 => one_of(types), 1 => one_of(references)], extras.clone());
    let nested = leaf.prop_map(|(base, extra)| joined([base, extra])).prop_recursive(2, 8, 3, move |inner| {
        let branches = prop::collection::vec(inner.clone(), 1..3);
        let union = (select(&["anyOf", "anyOf", "oneOf"][..]), branches)
            .prop_map(|(keyword, all)| json!({keyword: ([all, vec![json!({"type": "null"})]].concat())}));
        let shapes = prop_oneof![
            3 => union,
            1 => named(inner.clone()).prop_map(|all| json!({"type": "object", "properties": all})),
            1 => inner.prop_map(|items| json!({"type": "array", "items": items})),
        ];
        (shapes, extras.clone()).prop_map(|(base, extra)| joined([base, extra]))
    });
    nested.boxed()
}

fn roots() -> impl Strategy<Value = Value> {
    let references = json!([
        {"$ref": "#/$defs/a"}, {"$ref": "#/$defs/b"}, {"$ref": "#/$defs/kind"}, {"$ref": "#/$defs/a/anyOf/0"},
        {"$ref": "#/%24defs/a"}, {"$ref": "#/$defs/a_2"}, {"$ref": "#/$defs/title/propertyNames"},
    ]);
    let drafts = json!([
        {}, {"$schema": "http://json-schema.org/draft-07/schema#"}, {"$schema": "https://json-schema.org/draft/2020-12/schema"},
    ]);
    let plain = || schemas(json!([{"type": "boolean"}]));
    let b = prop::option::weighted(0.7, plain());
    (one_of(drafts), named(schemas(references)), plain(), b).prop_map(|(draft, properties, a, b)| {
        let third = json!({"propertyNames": {"type": "string"}});
        let kind = json!({"type": "string", "enum": ["x"]});
        let defs =
            json!({"b": b.unwrap_or_else(|| a.clone()), "a": a, "a_2": a, "title": third, "kind": kind});
        joined([draft, json!({"type": "object", "properties": properties, "$defs": defs})])
    })
}

fn arguments() -> impl Strategy<Value = Value> {
    let scalars = one_of(json!([null, null, "x", "", "a@b.c", 0, 1, 1.5, true, {"title": "A", "a": null}]));
    let values = scalars.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![named(inner.clone()), prop::collection::vec(inner, 0..2).prop_map(Value::from)]
    });
    (select(&NAMES[..]), values).prop_map(|(name, value)| json!({name: value}))
}

#[test]
fn the_same_arguments_are_accepted_and_a_second_run_finds_nothing() {
    let (mut runner, roots, arguments) = (TestRunner::deterministic(), roots(), arguments());
    let samples = Vec::from_iter((0..300).map(|_| arguments.new_tree(&mut runner).unwrap().current()));
    let (mut kinds, mut verdicts) = (std::collections::BTreeSet::new(), [0, 0]);
    for _ in 0..1_500 {
        let root = roots.new_tree(&mut runner).unwrap().current();
        let Ok(before) = jsonschema::validator_for(&root) else { continue };
        let Simplified { schema, removed, .. } = simplify("", &root);
        let after = jsonschema::validator_for(&schema).unwrap_or_else(|error| panic!("{error}: {root}"));
        for sample in &samples {
            assert_eq!(before.is_valid(sample), after.is_valid(sample), "{sample} in {root}, then {schema}");
            verdicts[usize::from(before.is_valid(sample))] += 1;
        }
        assert!(simplify("", &schema).removed.is_empty(), "{root}");
        kinds.extend(removed);
    }
    assert!(
        kinds.len() == Waste::ALL.len() - 1 && verdicts.iter().all(|&count| count > 10_000),
        "{verdicts:?}"
    );
}
