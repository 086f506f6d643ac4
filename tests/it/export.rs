//! `toolcrib export`

use std::collections::HashSet;

use serde_json::{Value, json};
use toolcrib_catalog::export::{Dialect, refusals};
use toolcrib_catalog::{Catalog, Source};

use crate::support::*;

const PROVIDERS: [&str; 4] = ["anthropic", "openai", "openai-responses", "gemini"];

fn export(sandbox: &Sandbox, dialect: &str) -> Run {
    sandbox.run(&["export", "tools", "--to", dialect, "--map", "map.json"])
}

fn map(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("map.json")).unwrap()
}

fn read(sandbox: &Sandbox, name: &str) -> Catalog {
    toolcrib_catalog::read(&[Source::parse(sandbox.path(name).to_str().unwrap())]).unwrap().catalog
}

/// A schema as a dialect has it, and the warnings.
fn exported(schema: Value, dialect: &str) -> (Value, String) {
    let sandbox = Sandbox::new();
    let run = export(sandbox.server("s", [json!({"name": "t", "inputSchema": schema})]), dialect);
    let warnings = run.stderr.clone();
    let tools = run.json();
    let places = ["input_schema", "function/parameters", "parameters", "functionDeclarations/0/parameters"];
    (places.iter().find_map(|place| tools[0].pointer(&format!("/{place}"))).unwrap().clone(), warnings)
}

#[test]
fn each_dialect_has_its_own_wrapper() {
    let sandbox = Sandbox::new();
    let (name, description, schema) =
        ("mail__send", "Send it.", json!({"type": "object", "properties": {"to": {"type": "string"}}}));
    sandbox.server("mail", [json!({"name": "send", "description": description, "inputSchema": schema})]);
    let function = json!({"name": name, "description": description, "parameters": schema});
    let flat = json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false});
    let mcp = json!({"name": "send", "description": description, "inputSchema": schema, "server": "mail"});
    for (dialect, expected) in [
        ("mcp", json!({"tools": [mcp]})),
        ("Anthropic", json!([{"name": name, "description": description, "input_schema": schema}])),
        ("openai", json!([{"type": "function", "function": function}])),
        ("openai-responses", json!([flat])),
        ("gemini", json!([{"functionDeclarations": [function]}])),
    ] {
        let run = export(&sandbox, dialect);
        assert_eq!(run.stderr, "");
        assert_eq!(run.json(), expected);
    }
}

#[test]
fn a_long_id_is_shortened_at_the_server_and_maps_back() {
    let (sandbox, server, name) = (Sandbox::new(), "s".repeat(42), "t".repeat(40));
    let tools = export(sandbox.server(&server, [tool(&name, "")]), "anthropic").json();
    let exported = tools[0]["name"].as_str().unwrap();
    assert_eq!(exported.len(), 64);
    assert_has(exported, &name);
    assert_eq!(
        map(&sandbox)[exported],
        json!({"id": format!("{server}__{name}"), "server": server, "name": name})
    );
    assert_has(sandbox.run(&["export", "tools", "--to", "openai"]).stderr, "1 tool had to be renamed");
}

#[test]
fn names_that_normalise_alike_stay_apart_in_any_order() {
    let mapped = |names: &[&str]| {
        let sandbox = Sandbox::new();
        export(sandbox.server("s", names.iter().map(|name| tool(name, ""))), "openai").ok();
        map(&sandbox)
    };
    let all = mapped(&["a-b", "a.b", "a_b", "a b"]);
    assert_eq!(all, mapped(&["a b", "a_b", "a.b", "a-b"]));
    assert_eq!(all.as_object().unwrap().len(), 4);
    assert_eq!([&all["s__a-b"]["name"], &all["s__a_b"]["name"]], ["a-b", "a_b"]);

    // A tool whose own id is another's new name keeps it.
    let (taken, _) = all.as_object().unwrap().iter().find(|(_, entry)| entry["name"] == "a.b").unwrap();
    let clash = mapped(&["a.b", &taken[3..]]);
    assert_eq!((clash.as_object().unwrap().len(), &clash[taken]["id"]), (2, &json!(taken)));
}

#[test]
fn own_names_are_kept_where_nothing_else_answers_to_them() {
    let sandbox = Sandbox::new();
    sandbox.server("a", ["send", "get"].map(|name| tool(name, "")));
    sandbox.server("b", ["get", "a__get", "old__ping"].map(|name| tool(name, "")));
    let run = sandbox.run(&["export", "tools", "--to", "anthropic", "--own-names"]);
    assert_eq!(run.stderr, "");
    let names = Vec::from_iter(run.json().as_array().unwrap().iter().map(|tool| tool["name"].clone()));
    assert_eq!(names, ["send", "a__get", "b__get", "b__a__get", "old__ping"]);
}

#[test]
fn a_providers_settings_are_carried_or_reported() {
    let (schema, cache) = (json!({"type": "object", "properties": {}}), json!({"type": "ephemeral"}));
    let anthropic = json!({"name": "a", "input_schema": schema, "strict": true, "defer_loading": true, "cache_control": cache});
    let chat = json!({"type": "function", "function": {"name": "o", "parameters": schema, "strict": true}});
    let sandbox = Sandbox::new();
    sandbox.server("s", [anthropic.clone(), chat.clone()]);
    let written = |dialect| {
        let run = sandbox.run(&["export", "tools", "--to", dialect, "--own-names"]);
        (run.stderr.clone(), run.json())
    };
    let (warnings, tools) = written("anthropic");
    assert_eq!((&tools[0], tools[1].get("strict")), (&anthropic, None));
    assert_has(warnings, "fields left out: \"strict\" (1 tool)\n");
    let (warnings, tools) = written("openai");
    assert_eq!(tools[1], chat);
    assert_has(warnings, r#""cache_control" (1 tool), "defer_loading" (1 tool), "strict" (1 tool)"#);
    let (_, tools) = written("openai-responses");
    assert_eq!([&tools[0]["defer_loading"], &tools[0]["strict"], &tools[1]["strict"]], [true, false, true]);
    assert_has(written("mcp").0, r#""strict" (2 tools)"#);
}

#[test]
fn a_tool_that_takes_text_stays_one_for_openai() {
    let flat = json!({"type": "custom", "name": "sql", "format": {"type": "grammar", "syntax": "regex", "definition": "S.*"}});
    let nested = json!({"type": "grammar", "grammar": {"syntax": "regex", "definition": "S.*"}});
    let chat = json!({"type": "custom", "custom": {"name": "sql", "format": nested}});
    let sandbox = Sandbox::new();
    for (given, dialect, expected) in [(&flat, "openai", &chat), (&chat, "openai-responses", &flat)] {
        let run =
            sandbox.server("s", [given.clone()]).run(&["export", "tools", "--to", dialect, "--own-names"]);
        assert_eq!(run.stderr, "");
        assert_eq!(&run.json()[0], expected);
    }
    let run = export(&sandbox, "anthropic");
    assert_has(&run.stderr, "takes free text");
    assert_has(&run.stderr, r#""format" (1 tool)"#);
    assert_eq!(run.json()[0]["input_schema"]["required"], json!(["input"]));
}

#[test]
fn a_root_union_becomes_one_object() {
    let branch = |name: &str| json!({"properties": {"repo": {"type": "string"}, name: {"type": "integer"}}, "required": ["repo", name]});
    for dialect in PROVIDERS {
        let (schema, warnings) =
            exported(json!({"type": "object", "anyOf": [branch("id"), branch("number")]}), dialect);
        let expected = json!({
            "type": "object",
            "properties": {"repo": {"type": "string"}, "id": {"type": "integer"}, "number": {"type": "integer"}},
            "required": ["repo"],
            "description": "Give (repo, id) or (repo, number).",
        });
        assert_eq!(schema, expected);
        assert_has(warnings, "a root anyOf became one object");
    }
}

#[test]
fn branches_with_one_base_require_what_it_does() {
    let branch = |name: &str| json!({"allOf": [{"$ref": "#/$defs/Base"}, {"properties": {name: {}}}]});
    let base = json!({"properties": {"name": {}}, "required": ["name"]});
    let (schema, _) =
        exported(json!({"oneOf": [branch("a"), branch("b")], "$defs": {"Base": base}}), "anthropic");
    assert_eq!(schema["required"], json!(["name"]));
}

#[test]
fn what_no_validator_could_compile_is_left_out() {
    let properties = json!({
        "a": {"$ref": "#/$defs/Nope"}, "b": {"$ref": "other.json"}, "c": {"pattern": "[a-"}, "d": {"pattern": "^(?!x)"},
    });
    let (schema, warnings) = exported(json!({"type": "object", "properties": properties}), "anthropic");
    assert_eq!(schema["properties"], json!({"a": {}, "b": {}, "c": {}, "d": {"pattern": "^(?!x)"}}));
    assert!(
        warnings.contains("a $ref to nothing") && warnings.contains("left out: \"pattern\""),
        "{warnings}"
    );
}

#[test]
fn a_condition_follows_a_renamed_parameter() {
    let schema = |name: &str| {
        json!({
            "type": "object", "properties": {name: {}, "top": {"properties": {"$filter": {}}}},
            "dependentRequired": {"top": [name]}, "if": {"required": ["top"]}, "then": {"required": [name]},
        })
    };
    assert_eq!(exported(schema("$filter"), "anthropic").0, schema("filter"));
}

#[test]
fn a_root_condition_keeps_its_tool_and_its_parameters() {
    let text = json!({"type": "string"});
    let condition =
        json!({"if": {"required": ["kind"]}, "then": {"properties": {"path": text}, "required": ["path"]}});
    for dialect in PROVIDERS {
        let (schema, warnings) =
            exported(json!({"allOf": [{"properties": {"kind": text}}, condition]}), dialect);
        assert_eq!(schema, json!({"type": "object", "properties": {"kind": text, "path": text}}));
        assert_has(warnings, "its conditions are not enforced: s__t");
    }
}

#[test]
fn openai_gets_a_root_with_properties_and_no_condition() {
    for dialect in ["openai", "openai-responses"] {
        let (schema, warnings) =
            exported(json!({"type": "object", "not": {"required": ["a"]}, "enum": [{}]}), dialect);
        assert_eq!(schema, json!({"type": "object", "properties": {}}));
        assert_has(warnings, "\"not\"");
    }
}

#[test]
fn older_drafts_are_respelled_with_their_meaning() {
    let properties = json!({
        "price": {"type": "number", "minimum": 0, "exclusiveMinimum": true, "required": true},
        "point": {"type": "array", "items": [{"type": "number"}], "additionalItems": false},
        "x": {"$ref": "#/properties/point/items/0"},
        "required": {"type": "boolean", "default": {"required": true}},
    });
    let old = json!({"$schema": "http://json-schema.org/draft-04/schema#", "type": "object", "properties": properties});
    let properties = json!({
        "price": {"type": "number", "exclusiveMinimum": 0},
        "point": {"type": "array", "prefixItems": [{"type": "number"}], "items": false},
        "x": {"$ref": "#/properties/point/prefixItems/0"},
        "required": {"type": "boolean", "default": {"required": true}},
    });
    let (schema, warnings) = exported(old, "anthropic");
    assert_eq!(schema, json!({"type": "object", "properties": properties, "required": ["price"]}));
    assert_has(warnings, "respelled");
}

#[test]
fn whatever_a_keyword_holds_the_export_is_valid_draft_2020() {
    let keywords = "type items additionalItems prefixItems properties required enum examples anyOf not minimum \
        exclusiveMinimum multipleOf maxLength description pattern uniqueItems additionalProperties dependencies \
        dependentRequired definitions $id";
    let values = json!([
        null, true, -1, 0.5, "5", "int", "#a", "some words", [], ["a", "a"], ["string", null, "str"], [{"type": "dict"}, 1],
        {"a": "string", "b": ["a"], "c": {"required": true}}, {"type": "float", "items": [true]},
    ]);
    let pairs = keywords
        .split(' ')
        .flat_map(|keyword| values.as_array().unwrap().iter().map(move |value| json!({keyword: value})));
    let schemas = pairs.flat_map(|odd| [json!({"type": "object", "properties": {"p": odd}}), odd]);
    let sandbox = Sandbox::new();
    sandbox.server(
        "s",
        schemas.enumerate().map(|(n, schema)| json!({"name": format!("t{n}"), "inputSchema": schema})),
    );
    for (dialect, key) in [("anthropic", "input_schema"), ("openai-responses", "parameters")] {
        let tools = export(&sandbox, dialect).json();
        assert_eq!(tools.as_array().unwrap().len(), 2 * 22 * 14);
        for tool in tools.as_array().unwrap() {
            assert!(jsonschema::draft202012::meta::is_valid(&tool[key]), "{tool}");
        }
    }
}

#[test]
fn a_reference_into_a_merged_branch_still_resolves() {
    let branches = json!([{"properties": {"a": {"type": "string"}}}, {"properties": {"b": {"$ref": "#/oneOf/0/properties/a"}}}]);
    let (schema, _) = exported(json!({"oneOf": branches}), "anthropic");
    assert_eq!(
        toolcrib_catalog::schema::follow(&schema, &schema["properties"]["b"]),
        &json!({"type": "string"})
    );
}

#[test]
fn illegal_parameters_are_renamed_and_map_back() {
    let sandbox = Sandbox::new();
    let schema =
        json!({"type": "object", "properties": {"ids[]": {}, "page-size": {}}, "required": ["ids[]"]});
    sandbox.server("s", [json!({"name": "t", "inputSchema": schema})]);
    assert_eq!(export(&sandbox, "anthropic").json()[0]["input_schema"]["required"], json!(["ids"]));
    assert_eq!(map(&sandbox)["s__t"]["parameters"], json!({"ids": "ids[]"}));
    export(&sandbox, "gemini").ok();
    assert_eq!(map(&sandbox)["s__t"]["parameters"], json!({"ids": "ids[]", "page_size": "page-size"}));
}

#[test]
fn gemini_gets_only_its_subset() {
    let properties = json!({
        "tags": {"type": "array", "uniqueItems": true},
        "const": {"const": "x"},
        "count": {"type": ["integer", "null"], "exclusiveMinimum": 0},
        "level": {"type": "integer", "enum": [1, 2]},
        "tree": {"$ref": "#/$defs/tree"},
    });
    let tree = json!({"type": "object", "properties": {"left": {"$ref": "#/$defs/tree"}}});
    let (schema, warnings) =
        exported(json!({"type": "object", "properties": properties, "$defs": {"tree": tree}}), "gemini");
    let expected = json!({
        "tags": {"type": "array", "items": {"type": "string"}},
        "const": {"type": "string", "enum": ["x"]},
        "count": {"type": "integer", "nullable": true, "minimum": 1},
        "level": {"type": "integer", "description": "One of [1,2]."},
        "tree": {"type": "object", "properties": {"left": {"type": "object"}}},
    });
    assert_eq!(schema, json!({"type": "object", "properties": expected}));
    insta::assert_snapshot!(warnings);
}

#[test]
fn references_cannot_explode() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        (
            n.to_string(),
            json!({"type": "object", "properties": {"a": next, "b": next}, "allOf": [next, next]}),
        )
    };
    let (schema, warnings) =
        exported(json!({"$ref": "#/$defs/0", "$defs": Value::from_iter((0..60).map(level))}), "gemini");
    assert!(schema.to_string().len() < 200_000);
    assert_has(warnings, "past the limit on inlining");
}

#[test]
fn geminis_cap_is_reported_and_nothing_is_cut() {
    for count in [512, 513] {
        let sandbox = Sandbox::new();
        let run = export(sandbox.server("s", (0..count).map(|n| tool(&format!("t{n}"), ""))), "gemini");
        assert_eq!(run.stderr.contains("at most 512 declarations"), count == 513);
        assert_eq!(run.json()[0]["functionDeclarations"].as_array().unwrap().len(), count);
    }
}

#[test]
fn no_file_is_written_over_an_input_or_the_other_output() {
    let sandbox = Sandbox::new();
    let before = sandbox.server("s", [tool("t", "")]).read("tools/s.json");
    let run = |flags: &[&str]| sandbox.run(&[&["export", "tools", "--to", "openai"], flags].concat());
    assert_has(run(&["--out", "tools/s.json"]).error(), "is an input");
    assert_has(run(&["--map", "./tools/s.json"]).error(), "is an input");
    assert_has(run(&["--out", "a.json", "--map", "tools/../a.json"]).error(), "its own file");
    assert_has(run(&["--out", "tools/new/openai.json"]).error(), "is inside the source tools");
    assert_eq!(sandbox.read("tools/s.json"), before);
}

#[cfg(unix)]
#[test]
fn a_link_or_a_pipe_is_written_through() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("t", "")]).write("real.json", "");
    std::os::unix::fs::symlink("real.json", sandbox.path("link.json")).unwrap();
    assert!(sandbox.program("mkfifo".as_ref(), &["pipe"]).status().unwrap().success());
    let pipe = sandbox.path("pipe");
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    sandbox.run(&["export", "tools", "--to", "openai", "--out", "link.json", "--map", "pipe"]).ok();
    assert_has(sandbox.read("real.json"), "s__t");
    assert!(!sandbox.path("pipe").is_file());
    assert_has(reader.join().unwrap(), "s__t");
}

/// A seeded source of awkward tools.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    fn name(&mut self) -> String {
        let parts =
            ["get", "Item", "type", "items", "_", "-", ".", "9", "ü", "截", "a_rather_long_part_of_a_name"];
        (0..=self.roll(3)).map(|_| parts[self.roll(parts.len())]).collect()
    }

    fn object(&mut self, depth: usize) -> Value {
        let properties: serde_json::Map<_, _> =
            (0..self.roll(3)).map(|_| (self.name(), self.schema(depth))).collect();
        json!({"type": "object", "required": Vec::from_iter(properties.keys().take(1)), "properties": properties})
    }

    fn schema(&mut self, depth: usize) -> Value {
        match self.roll(if depth < 3 { 12 } else { 8 }) {
            0 | 1 => json!({"type": "string", "description": self.name(), "enum": ["a", "b"]}),
            2 => json!({"type": "integer", "minimum": self.roll(9), "default": 9}),
            3 => json!({"type": ["number", "array", "null"], "exclusiveMaximum": 0.5}),
            4 => json!({"const": self.roll(9)}),
            5 => json!({"type": "array"}),
            6 => json!({"$ref": "#"}),
            7 => json!(true),
            8 => json!({"type": "array", "items": self.schema(depth + 1)}),
            9 => {
                json!({["anyOf", "oneOf", "allOf"][self.roll(3)]: [self.schema(depth + 1), self.schema(depth + 1)]})
            }
            _ => self.object(depth + 1),
        }
    }

    fn tool(&mut self, number: usize) -> Value {
        let schema = if self.roll(5) == 0 { self.schema(0) } else { self.object(0) };
        let description = format!("\"{}\"\n{number}", self.name());
        json!({"server": self.name(), "name": self.name(), "description": description, "inputSchema": schema})
    }
}

#[test]
fn export_then_import_keeps_all_that_was_not_reported_lost() {
    let (sandbox, mut dice) = (Sandbox::new(), Dice(7));
    let original = read(sandbox.server("all", (0..500).map(|number| dice.tool(number))), "tools");
    for dialect in Dialect::ALL {
        sandbox
            .run(&["export", "tools", "--to", dialect.name(), "--map", "map.json", "--out", "out.json"])
            .ok();
        let (map, imported) = (map(&sandbox), read(&sandbox, "out.json"));
        let (mut seen, mut exact) = (HashSet::new(), 0);
        for tool in imported.tools() {
            let entry = &map[if dialect == Dialect::Mcp { tool.id() } else { tool.name() }];
            let before = original.get(entry["id"].as_str().unwrap()).unwrap();
            assert!(seen.insert(before.id()));
            assert_eq!([&entry["server"], &entry["name"]], [before.server(), before.name()]);
            assert_eq!(tool.description(), before.description());
            if entry.get("losses").is_none() {
                assert_eq!(tool.schema(), before.schema(), "{dialect}: {}", before.id());
                exact += 1;
            }
            if dialect != Dialect::Mcp {
                assert_eq!(
                    refusals(tool.name(), &tool.schema(), dialect),
                    [""; 0],
                    "{dialect}: {}",
                    tool.json()
                );
            }
        }
        assert_eq!(seen.len(), original.tools().len());
        assert!(exact > 100, "{dialect}: only {exact} schemas were compared");
    }
}

#[test]
fn mcp_keeps_every_field_and_id() {
    let sandbox = Sandbox::new();
    let odd = json!({"name": "a b", "inputSchema": {"anyOf": []}, "annotations": {"title": "A"}, "x": [1], "server": "u"});
    let clashing = |text| json!({"server": "u", "name": "t", "description": text, "inputSchema": {}});
    sandbox.server("s", [odd.clone(), tool("t", "Plain."), clashing("One."), clashing("Another.")]);
    let written = export(&sandbox, "mcp").json();
    assert_eq!(written["tools"][0], odd);
    sandbox.write("out.json", written.to_string());
    let ids = |name| Vec::from_iter(read(&sandbox, name).tools().iter().map(|tool| tool.id().to_owned()));
    assert_eq!(ids("out.json"), ids("tools"));
}

#[test]
fn an_id_that_will_not_read_back_is_reported() {
    let sandbox = Sandbox::new();
    let written = export(sandbox.server("s", [tool("t", "One."), tool("t", "Another.")]), "mcp").ok();
    let imported = read(sandbox.write("out.json", written), "out.json");
    for tool in read(&sandbox, "tools").tools() {
        assert_eq!(imported.get(tool.id()).is_none(), map(&sandbox)[tool.id()].get("losses").is_some());
    }
}
