use serde_json::{Value, json};

use super::*;

fn checker(schema: Value) -> Checker {
    Checker::new(&Tool::new("s", &json!({"name": "t", "inputSchema": schema})).unwrap())
}

fn ledger() -> Checker {
    checker(json!({
        "type": "object",
        "additionalProperties": false,
        "required": ["bütçe"],
        "properties": {
            "bütçe": {"enum": ["isik", "butce"]},
            "count": {"anyOf": [{"type": "integer", "maximum": 10}, {"type": "null"}]},
            "draft": {"type": "boolean", "nullable": true},
            "note": {"type": "string"},
            "either": {"type": ["string", "integer"]},
            "case": {"enum": ["ab", "AB"]},
            "labels": {"type": "object", "properties": {"name": {}}, "additionalProperties": true},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}}
        },
        "$defs": {"line": {"oneOf": [
            {"type": "object", "required": ["kind", "amount"], "properties": {"kind": {"const": "cost"}, "amount": {"type": "number"}}},
            {"type": "object", "required": ["kind", "text"], "properties": {"kind": {"const": "remark"}, "text": {"type": "string"}}}
        ]}}
    }))
}

#[test]
fn what_has_one_meaning_is_repaired_and_said() {
    let given = json!({"BUTCE": "IŞIK", "count": "5", "draft": "True", "lines": r#"[{"kind": "Cost", "amount": "1.50"}]"#});
    let checked = ledger().check(given.to_string().into()).unwrap();
    let meant =
        json!({"bütçe": "isik", "count": 5, "draft": true, "lines": [{"kind": "cost", "amount": 1.5}]});
    assert_eq!(Value::from(checked.arguments), meant);
    insta::assert_snapshot!(checked.repairs.join("\n"));
}

#[test]
fn free_text_and_free_keys_are_never_touched() {
    let given = json!({"bütçe": "butce", "note": "{\"a\": 1}", "either": "5", "labels": {"Name": "5"}, "draft": null});
    let checked = ledger().check(given.clone()).unwrap();
    assert_eq!((Value::from(checked.arguments), checked.repairs.len()), (given, 0));
}

#[test]
fn what_could_mean_two_things_is_refused() {
    for doubtful in [
        json!({"case": "Ab"}),
        json!({"count": "007"}),
        json!({"count": "1.5"}),
        json!({"note": "a", "Note": "b"}),
    ] {
        let mut given = doubtful.clone();
        given["bütçe"] = "isik".into();
        assert!(ledger().check(given).is_err(), "{doubtful}");
    }
}

#[test]
fn all_problems_come_at_once_each_with_a_remedy() {
    let lines = json!([{"kind": "remark"}, {"kind": "gift", "amount": 1}, 3]);
    let given = json!({"count": 11, "draft": "maybe", "note": null, "nte": "x", "case": "c", "lines": lines});
    insta::assert_snapshot!(ledger().check(given).unwrap_err());
}

#[test]
fn an_option_of_toolcribs_passes_only_if_the_tool_asks_for_it() {
    let check = |schema| checker(schema).check(json!({"dry_run": true}));
    for asks in [
        json!({"properties": {"dry_run": {}}}),
        json!({"required": ["dry_run"]}),
        json!({"additionalProperties": {"type": "boolean"}}),
    ] {
        let checked = check(asks).unwrap();
        assert_eq!((checked.arguments.len(), checked.doubts.len()), (1, 0));
    }
    let problem = |schema| check(schema).unwrap_err().to_string();
    assert!(problem(json!({"properties": {"dryRun": {}}})).ends_with("use `dryRun`"));
    // "Leave it out" would turn the rehearsal into the real thing.
    for others in [true, false] {
        assert!(problem(json!({"additionalProperties": others})).ends_with("outside `arguments`"));
    }
}

#[test]
fn a_schema_that_cannot_be_run_blocks_nothing() {
    let twice = |n: usize| json!({"allOf": vec![json!({"$ref": format!("#/$defs/d{}", n + 1)}); 2]});
    let mut doubling: Map<_, _> = (0..60).map(|n| (format!("d{n}"), twice(n))).collect();
    doubling.insert("d60".into(), json!({"type": "object"}));
    for schema in [
        json!({"properties": {"a": {"type": "string", "pattern": "("}}}),
        json!({"properties": {"a": {"$ref": "https://example.com/a.json"}}}),
        json!({"anyOf": [{"$ref": "#"}]}),
        json!({"$ref": "#/$defs/d0", "$defs": doubling}),
    ] {
        assert!(checker(schema).check(json!({"a": 1})).is_ok());
    }
}

#[test]
fn a_recursive_union_is_checked_only_as_deep_as_is_affordable() {
    let branch =
        |op: &str| json!({"required": ["op"], "properties": {"op": {"const": op}, "of": {"$ref": "#"}}});
    let branches = ["and", "or", "not"].map(branch);
    let filter = checker(json!({"anyOf": branches}));
    let nested =
        |depth: usize| (0..depth).fold(json!({"op": "xor"}), |inner, _| json!({"op": "not", "of": inner}));
    assert!(filter.check(nested(4)).unwrap_err().to_string().contains("`of.of.of.of.op` is \"xor\""));
    assert!(filter.check(nested(40)).is_ok());
}
