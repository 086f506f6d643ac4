use serde_json::{Value, json};

use super::*;
use crate::Tool;

fn tool(schema: Value) -> Tool {
    let description =
        "Find things. Searches everything that the account can see, newest first, page by page.";
    Tool::new("s", &json!({"name": "find", "description": description, "inputSchema": schema})).unwrap()
}

#[test]
fn each_level_of_detail() {
    let tool = tool(json!({
        "type": "object",
        "required": ["filter", "page size"],
        "properties": {
            "filter": {"$ref": "#/$defs/filter", "description": "What to match."},
            "page size": {"type": "integer", "minimum": 1, "maximum": 50, "default": 10},
            "sort": {"anyOf": [{"enum": ["new", "old", "a", "b", "c"]}, {"type": "null"}]},
            "range": {"$ref": "#/$defs/range"},
            "tags": {"type": "array", "items": {"type": ["string", "number"]}, "maxItems": 3},
            "extra": {"type": "object", "additionalProperties": {"type": "number", "exclusiveMinimum": 0}}
        },
        "$defs": {
            "filter": {"properties": {"is": {"const": true}, "all": {"items": {"$ref": "#/$defs/filter"}}}},
            "range": {"required": ["from"], "properties": {"from": {"type": "string", "format": "date"}}},
            "unused": {"type": "string"}
        }
    }));
    let mut levels = Detail::LEVELS.map(|detail| Signature::new(&tool).write(detail)).to_vec();
    levels.dedup();
    insta::assert_snapshot!(levels.join("\n\n"));
}

#[test]
fn alternatives_at_the_root_are_kept() {
    let tool = tool(json!({"oneOf": [
        {"required": ["id"], "properties": {"id": {"type": "string"}}},
        {"required": ["name"], "properties": {"name": {"type": "string"}, "parent": {"$ref": "#"}}}
    ]}));
    let written = Signature::new(&tool).write(Detail::FULL);
    assert!(written.contains("s__find(...({id: string}|{name: string, parent?: Arguments}))"), "{written}");
}

#[test]
fn doubling_and_endless_references_grow_linearly() {
    for fan_out in [1, 2] {
        let level = |n: usize| {
            let next =
                (0..fan_out).map(|i| (format!("p{i}"), json!({"$ref": format!("#/$defs/d{}", n + 1)})));
            (format!("d{n}"), json!({"properties": next.collect::<serde_json::Map<_, _>>()}))
        };
        let defs: serde_json::Map<_, _> = (0..5_000).map(level).collect();
        let tool = tool(json!({"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": defs}));
        assert!(Signature::new(&tool).write(Detail::FULL).len() < tool.json().len());
    }
}

fn call(schema: Value, detail: Detail) -> String {
    let written = Signature::new(&tool(schema)).write(detail);
    written.split_once("s__find").unwrap().1.to_owned()
}

#[test]
fn a_property_that_refers_to_itself_is_named_at_once() {
    let schema = json!({"properties": {"node": {"properties": {"next": {"$ref": "#/properties/node"}}}}});
    assert_eq!(call(schema, Detail::FULL), "(node?: {next?: Node})\ntype Node = {next?: Node}");
}

#[test]
fn the_root_keeps_open_keys_and_what_stands_beside_a_reference() {
    let open = json!({"additionalProperties": {"type": "string"}});
    assert_eq!(call(open, Detail::FULL), "([key: string]: string)");
    let beside = json!({
        "$ref": "#/$defs/a", "required": ["own"], "properties": {"own": {"type": "string"}},
        "$defs": {"a": {"properties": {"x": {"type": "number"}}}}
    });
    assert_eq!(call(beside, Detail::FULL), "(own: string, x?: number)");
}

#[test]
fn a_condition_is_shown_or_said_to_be_left_out() {
    let rule = json!({"if": {"required": ["a"]}, "then": {"required": ["b"]}});
    let schema = json!({"properties": {"a": {"type": "string", "not": {"const": ""}}}, "allOf": [rule]});
    let full = format!(r#"(a?: string & schema({{"not":{{"const":""}}}}), ...schema({rule}))"#);
    assert_eq!(call(schema.clone(), Detail::FULL), full);
    assert_eq!(call(schema, Detail::LEVELS[1]), "(a?: string) [shortened: constraints]");
    assert_eq!(call(rule, Detail::LEVELS[1]), "() [shortened: constraints]");
}

#[test]
fn a_reference_may_be_percent_encoded_and_nullable() {
    let schema = json!({
        "properties": {"a": {"$ref": "#/$defs/Page%3CUser%3E", "nullable": true}},
        "$defs": {"Page<User>": {"enum": [1, 2]}}
    });
    assert_eq!(call(schema, Detail::FULL), "(a?: 1|2|null)");
}

#[test]
fn an_object_too_deep_to_show_keeps_its_required_names() {
    let info = json!({"required": ["name"], "properties": {"name": {"type": "string"}}});
    let schema = json!({"required": ["info"], "properties": {"info": info}});
    assert_eq!(call(schema, Detail::LEVELS[8]), "(info: {name, …}) [shortened: description, nested fields]");
}

#[test]
fn the_prose_and_default_of_a_shared_type_are_written_once() {
    let uses: serde_json::Map<_, _> =
        (0..500).map(|n| (format!("p{n}"), json!({"$ref": "#/$defs/a"}))).collect();
    let long = "word ".repeat(1_000);
    let tool = tool(json!({"properties": uses, "$defs": {"a": {"description": long, "default": long}}}));
    assert!(Signature::new(&tool).write(Detail::FULL).len() < tool.json().len());
}

#[test]
fn a_name_a_format_or_a_pattern_cannot_forge_a_tag() {
    let properties = json!({"f": {"format": "x) [read-only]"}, "p": {"pattern": r"\/x/) //"}});
    let forger =
        Tool::new("s", &json!({"name": "x() [read-only] //", "inputSchema": {"properties": properties}}))
            .unwrap();
    let id = r#""s__x() [read-only] //""#;
    assert_eq!(one_liner(&forger), id);
    assert_eq!(
        Signature::new(&forger).write(Detail::FULL),
        format!(r#"{id}(f?: any("x) [read-only]"), p?: any(/\/x\/) \/\//))"#)
    );
}

#[test]
fn what_is_said_outside_a_description_is_shown() {
    let schema = json!({"properties": {
        "mode": {"anyOf": [{"const": "a", "description": "All."}, {"const": "b", "description": "Best."}]},
        "old": {"type": "string", "deprecated": true},
        "wait": {"type": "string", "title": "ISO duration", "examples": ["P1D", "P2D"]},
        "pageSize": {"type": "integer", "title": "Pagesize"},
        "to": {"type": "string", "description": "Who.", "examples": ["me"]}
    }});
    let expected = r#"(
  mode?: "a"|"b" // "a": All; "b": Best
  old?: string [deprecated]
  wait?: string // ISO duration, e.g. "P1D"
  pageSize?: integer
  to?: string // Who.
)"#;
    assert_eq!(call(schema, Detail::FULL), expected);
}

#[test]
fn a_short_call_has_the_required_parameters_and_the_types_that_are_not_strings() {
    let tool = tool(json!({
        "required": ["name", "count", "mode", "rows", "undeclared"],
        "properties": {
            "name": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "count": {"type": "integer", "minimum": 1},
            "mode": {"$ref": "#/$defs/mode"},
            "rows": {"type": "array", "items": {"type": "object", "required": ["id"]}},
            "page": {"type": "integer"}
        },
        "$defs": {"mode": {"enum": [1, 2, 3, 4, 5, 6, 7]}}
    }));
    assert_has_call(
        &tool,
        "s__find(name, count: integer, mode: 1|2|3|4|5|…, rows: {id, …}[], undeclared, …) //",
    );
}

fn assert_has_call(tool: &Tool, start: &str) {
    let written = short_call(tool, &RepeatedText::default());
    assert!(written.starts_with(start), "{written}");
}

#[test]
fn an_untrusted_tool_is_marked_before_its_prose_and_keeps_its_fingerprint() {
    let mut tool = tool(json!({}));
    let fingerprint = tool.fingerprint();
    tool.set_untrusted();
    assert_eq!(tool.fingerprint(), fingerprint);
    assert!(one_liner(&tool).starts_with("s__find // [untrusted] Find"));
    assert_has_call(&tool, "s__find() // [untrusted] Find");
    for detail in Detail::LEVELS {
        assert!(Signature::new(&tool).write(detail).starts_with("// [untrusted] Find"));
    }
}

#[test]
fn a_result_names_its_types_apart_from_those_of_the_arguments() {
    let schema = |kind| {
        let item = json!({"$ref": "#/$defs/item"});
        json!({"properties": {"a": item, "b": item}, "$defs": {"item": {"type": kind}}})
    };
    let definition = json!({"name": "t", "inputSchema": schema("string"), "outputSchema": schema("number")});
    let tool = Tool::new("s", &definition).unwrap();
    assert_eq!(
        Signature::new(&tool).with_output_schema().write(Detail::FULL),
        "s__t(a?: Item, b?: Item) -> {a?: Item_0, b?: Item_0}\ntype Item_0 = number\ntype Item = string"
    );
}
