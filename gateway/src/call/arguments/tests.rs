use serde_json::{Map, Value, json};

use toolcrib_catalog::Tool;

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
    let given = json!({"BUTCE": "IŞIK", "count": "5", "draft": "True", "lines": r#"[{"kind": "Cost", "amount": "1.5"}]"#});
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
    let given = json!({"count": 11, "draft": "maybe", "note": 7, "nte": "x", "case": "c", "lines": lines});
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
    // "Leave it out" would turn the dry run into the real thing.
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

/// Whether `given` is taken for `wanted`. The answer has to be the same for a value and for a key.
fn is_repaired(given: &str, wanted: &str) -> bool {
    let value = checker(json!({"properties": {"a": {"enum": [wanted]}}})).check(json!({"a": given}));
    let key =
        checker(json!({"properties": {wanted: {}}, "additionalProperties": false})).check(json!({given: 1}));
    assert_eq!(value.is_ok(), key.is_ok(), "{given}");
    value.is_ok_and(|checked| checked.arguments["a"] == wanted)
}

fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(", ").map(|pair| pair.split_once('>').unwrap()).flat_map(|(a, b)| [(a, b), (b, a)])
}

#[test]
fn the_case_and_accents_of_a_word_are_repaired() {
    let words = "ÖĞRENCİ>ogrenci, IŞIK>ışık, bu\u{308}tçe>butce, get>GET, Asc>asc, PDF>pdf, ID>id, github>GitHub, \
                 In Progress>in progress, US-EAST-1>us-east-1, userID>userId, --Force>--force, МОСКВА>Москва";
    for (given, wanted) in pairs(words) {
        assert!(is_repaired(given, wanted), "{given} for {wanted}");
    }
}

#[test]
fn a_symbol_is_never_taken_for_another() {
    let symbols = "MW>mW, Mb>MB, m>M, MPa>mPa, Mbps>MBps, Mbit>mbit, MWH>mwh, Gib>GiB, Cal>cal, CO>Co, \
                   sizeMb>sizeMB, 10 ms>10 Ms, МВт>мВт, -d>-D, -rfv>-RFV, sort -r>SORT -R, %b>%B, YYYY>yyyy, \
                   yyyy-mm-dd>yyyy-MM-dd, YYYYMMDD>yyyymmdd, Ymd>ymd, rwx>rwX, C>C++, C#>c, -name>+name, \
                   ≠>=, m²>m2, bán>bàn, мой>мои, a.b>a_b";
    for (given, wanted) in pairs(symbols) {
        assert!(!is_repaired(given, wanted), "{given} for {wanted}");
    }
}

#[test]
fn a_number_in_quotes_keeps_its_digits_or_is_refused() {
    let amounts = checker(json!({"properties": {"a": {"type": "number"}}}));
    let sent =
        |text: &str| amounts.check(json!({"a": text})).map(|checked| checked.arguments["a"].to_string());
    for text in ["18446744073709551615", "0.30000000000000004"] {
        assert_eq!(sent(text).unwrap(), text);
    }
    for text in ["340282366920938463463374607431768211455", "1234567890.123456789012345678"] {
        assert!(sent(text).ok().is_none_or(|sent| sent == text), "{text}");
    }
}

#[test]
fn only_what_is_certainly_wrong_is_refused() {
    let word = json!({"type": "string", "pattern": "^\\w+$"});
    let profile = checker(json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "required": ["name", "size"],
        "properties": {
            "name": word,
            "size": {"type": "integer", "default": 20},
            "alias": {"anyOf": [{"type": "integer"}, word]},
            "amount": {"oneOf": [{"type": "integer"}, {"type": "number"}]},
            "photo": {"type": "string", "contentEncoding": "base64", "contentMediaType": "application/json"},
            "labels": {"patternProperties": {"^\\w+$": {}}, "additionalProperties": false},
            "tags": {"items": {"type": "string"}}
        }
    }));
    let check = |key: &str, value: &Value| {
        let mut given = json!({"name": "Zoë"});
        given[key] = value.clone();
        profile.check(given.clone()).map(|checked| assert_eq!(Value::from(checked.arguments), given))
    };
    let passing = json!({"alias": "Işıl", "amount": 3, "photo": "a-b_", "labels": {"ü": 1}});
    for (key, value) in passing.as_object().unwrap() {
        check(key, value).unwrap();
        check(key, &Value::Null).unwrap();
    }
    let wrong = json!({"name": null, "alias": "Zoë B", "amount": true, "labels": {"a b": 1}, "tags": [null]});
    for (key, value) in wrong.as_object().unwrap() {
        assert!(check(key, value).is_err(), "{key}");
    }
}

#[test]
fn a_long_array_of_a_large_enum_is_repaired_or_counted() {
    let each = |pattern: &str| Vec::from_iter((0..20_000).map(|n| pattern.replace('#', &n.to_string())));
    let tags = checker(json!({"properties": {"tags": {"items": {"enum": each("tag-#")}}}}));
    assert_eq!(tags.check(json!({"tags": each("TAG-#")})).unwrap().arguments["tags"], json!(each("tag-#")));
    let problems = tags.check(json!({"tags": each("tag-777#x")})).unwrap_err().to_string();
    assert!(problems.starts_with("- `tags[0]` is \"tag-7770x\"; use one of \"tag-7770\""), "{problems}");
    assert!(problems.ends_with("\n- and 19,980 more"), "{problems}");
}
