use serde_json::{Value, json};

use super::Overrides;
use crate::{Catalog, Hints, Tool};

fn schema() -> Value {
    let properties =
        json!({"owner": {"type": "string", "title": "Owner"}, "to": {"$ref": "#/properties/owner"}});
    json!({"type": "object", "properties": properties, "required": ["owner", "to"]})
}

fn tool(description: &str) -> Tool {
    let hints = json!({"readOnlyHint": true});
    let definition =
        json!({"name": "t", "description": description, "inputSchema": schema(), "annotations": hints});
    Tool::new("s", &definition).unwrap()
}

fn parse(entry: &str) -> Result<Overrides, String> {
    Overrides::parse(&format!("version = 1\n[tools.s__t]\n{entry}"))
}

fn apply(overrides: &Overrides, tool: Tool) -> (Option<Tool>, String) {
    let mut warnings = Vec::new();
    let (catalog, _) = overrides.apply(Catalog::new(vec![tool], &mut warnings), &mut warnings);
    (catalog.tools().first().cloned(), warnings.join("\n"))
}

#[test]
fn a_hidden_parameter_leaves_the_schema_whole() {
    let changed = apply(&parse("hide.owner = 2026-01-02").unwrap(), tool("")).0.unwrap();
    assert_eq!(json!(changed.hidden()), json!({"owner": "2026-01-02"}));
    assert_eq!(changed.schema()["properties"], json!({"to": {"$ref": "#/$defs/owner"}}));
    assert_eq!(changed.schema()["$defs"]["owner"], schema()["properties"]["owner"]);
    assert_eq!(changed.schema()["required"], json!(["to"]));
    assert_eq!(changed.original(), &tool(""));
}

#[test]
fn no_condition_on_a_hidden_parameter_refuses_a_call() {
    let is = |stage: &str| json!({"properties": {"stage": {"const": stage}}, "required": ["stage"]});
    for mut schema in [
        json!({"dependentRequired": {"board": ["stage"]}}),
        json!({"if": {"required": ["board"]}, "then": {"required": ["stage"]}}),
        json!({"if": is("live"), "then": {"required": ["ticket"]}}),
        json!({"not": is("live")}),
        json!({"if": is("test"), "then": {"properties": {"note": {}}}, "unevaluatedProperties": false}),
        json!({"oneOf": [is("live"), is("test")]}),
        json!({"allOf": [{"$ref": "#/$defs/Base"}, {"$ref": "#"}], "$defs": {"Base": is("test")}}),
    ] {
        schema["properties"] = json!({"stage": {}, "board": {"type": "string"}});
        let tool = Tool::new("s", &json!({"name": "t", "inputSchema": schema})).unwrap();
        let changed = apply(&parse("hide.stage = 'test'").unwrap(), tool).0.unwrap().schema();
        let calls = [json!({"board": "b", "note": ""}), json!({"board": 1})];
        assert_eq!(calls.map(|call| jsonschema::is_valid(&changed, &call)), [true, false], "{changed}");
    }
}

#[test]
fn hiding_changes_no_other_condition_and_breaks_no_reference() {
    let hidden = |branches: Value| {
        let schema =
            json!({"properties": {"stage": {}}, "oneOf": branches, "$defs": {"A": {"required": ["a"]}}});
        apply(
            &parse("hide.stage = 'test'").unwrap(),
            Tool::new("s", &json!({"name": "t", "inputSchema": schema})).unwrap(),
        )
    };
    let unrelated = json!([{"$ref": "#/$defs/A"}, {"required": ["b"]}]);
    assert_eq!(hidden(unrelated.clone()).0.unwrap().schema()["oneOf"], unrelated);
    let (offered, warning) = hidden(
        json!([{"properties": {"stage": {}, "a": {}}}, {"properties": {"b": {"$ref": "#/oneOf/0/properties/a"}}}]),
    );
    assert!(offered.is_none() && warning.contains("points into a condition"), "{warning}");
}

#[test]
fn a_parameter_can_be_hidden_behind_a_root_reference() {
    let input = json!({"properties": {"scope": {"type": "object"}, "board": {}}, "required": ["scope"]});
    let schema = json!({"$ref": "#/$defs/Input", "required": ["board"], "$defs": {"Input": input}});
    let tool = Tool::new("s", &json!({"name": "t", "inputSchema": schema})).unwrap();
    let changed =
        apply(&parse("hide.scope = { none = { json = 'null' }, n = 1.5 }").unwrap(), tool).0.unwrap();
    assert_eq!(json!(changed.hidden()), json!({"scope": {"none": null, "n": 1.5}}));
    assert_eq!(changed.schema()["required"], json!(["board"]));
}

#[test]
fn a_hidden_value_of_another_type_withholds_its_tool() {
    let (offered, warning) = apply(&parse("hide.owner = 7").unwrap(), tool(""));
    assert!(offered.is_none() && warning.contains("is not of that parameter's type"), "{warning}");
}

#[test]
fn a_bare_name_will_do_for_an_id() {
    let overrides = Overrides::parse("version = 1\ntools.t.hide.owner = 'a'").unwrap();
    assert_eq!(json!(apply(&overrides, tool("")).0.unwrap().hidden()), json!({"owner": "a"}));

    let (offered, warning) =
        apply(&parse("description = 'Mine'\n[tools.t]\nhide.owner = 'a'").unwrap(), tool(""));
    assert!(offered.is_none() && warning.contains("merge them") && !warning.contains("no tool"), "{warning}");
}

#[test]
fn every_dialect_takes_the_same_edit() {
    let overrides = parse("description = 'New'\nset.'/properties/owner/enum' = ['a']").unwrap();
    let listed = json!([{"name": "owner", "type": "string"}]);
    for definition in [
        json!({"name": "t", "input_schema": schema()}),
        json!({"name": "t", "docstring": "Old", "arguments": listed}),
        json!({"name": "t", "parameters": schema().to_string()}),
        json!({"type": "function", "function": {"name": "t", "parameters": schema()}}),
        json!({"toolSpec": {"name": "t", "inputSchema": {"json": schema()}}}),
    ] {
        let changed = apply(&overrides, Tool::new("s", &definition).unwrap()).0.unwrap();
        assert_eq!(changed.description(), "New", "{definition}");
        assert_eq!(changed.schema()["properties"]["owner"]["enum"], json!(["a"]), "{definition}");
    }
}

#[test]
fn a_claim_takes_back_the_servers_opposite_one() {
    let changed = apply(&parse("annotations.destructiveHint = true").unwrap(), tool("")).0.unwrap();
    assert_eq!(changed.hints(), Hints { read_only: Some(false), destructive: Some(true) });
}

#[test]
fn a_stale_entry_is_not_applied_and_a_stale_limit_withholds_its_tool() {
    let warning = apply(&parse("").unwrap(), tool("Old")).1;
    let pin = format!("fingerprint = '{}'\n", warning.split('"').nth(1).unwrap());
    let described = parse(&format!("{pin}description = 'Mine'")).unwrap();
    assert_eq!(apply(&described, tool("Old")).1, "");
    let (unchanged, warning) = apply(&described, tool("New"));
    assert_eq!(unchanged, Some(tool("New")));
    assert!(warning.contains("the tool has changed"), "{warning}");
    assert_eq!(apply(&parse(&format!("{pin}hide.owner = 'a'")).unwrap(), tool("New")).0, None);
    assert_eq!(apply(&parse("hide.onwer = 'a'").unwrap(), tool("New")).0, None);
}

#[test]
fn an_entry_that_would_break_the_schema_is_not_applied() {
    for (entry, part) in [
        ("set.'/properties/owner/enum' = 'a'", "cannot be"),
        ("remove = ['/properties/owner']", "points to nothing"),
    ] {
        let (unchanged, warning) = apply(&parse(entry).unwrap(), tool(""));
        assert_eq!(unchanged, Some(tool("")));
        assert!(warning.contains(part), "{warning}");
    }
}

#[test]
fn written_fixes_read_back_exactly() {
    let mut wanted = schema();
    wanted["properties"]["a/~b"] =
        r#"{"enum": [null, 1.5, 1e400, 18446744073709551615, {"json": "x"}]}"#.parse().unwrap();
    wanted["properties"]["owner"] = json!({"type": ["string", "null"]});
    let mine = parse("# Mine.\ndescription = 'Mine'").unwrap();
    let fixed = apply(&mine, tool("Old")).0.unwrap().edited(Some("A\n'''b\"\"\""), &wanted, None).unwrap();
    let text = mine.with_fixes(&[], &[(&fixed, "Why.".into())]).unwrap();
    assert!(text.contains("# Mine."), "{text}");
    let read = apply(&Overrides::parse(&text).unwrap(), tool("Old")).0.unwrap();
    assert_eq!((read.description(), read.schema()), (fixed.description(), fixed.schema()));
}

#[test]
fn mistakes_are_named() {
    for (entry, part) in [
        ("remove = ['properties.owner']", "is not a JSON pointer"),
        ("annotations.read_only = true", "use readOnlyHint"),
        ("annotations.readOnlyHint = 'true'", "without quotes"),
        ("descripton = ''", "expected one of"),
        ("[fixes.s__t]\nhide.owner = 1", "move `hide`"),
    ] {
        let error = parse(entry).unwrap_err();
        assert!(error.contains(part), "{error}");
    }
}
