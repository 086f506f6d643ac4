//! One tool in every provider's dialect and envelope, YAML, and OpenAPI.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolcrib_catalog::{Loaded, Source, Tool};

use crate::support::*;

fn load(name: &str, text: impl ToString) -> Loaded {
    let sandbox = Sandbox::new();
    sandbox.write(name, text.to_string());
    toolcrib_catalog::read(&[Source { server: None, path: sandbox.path(name) }]).unwrap()
}

fn loaded_ids(loaded: &Loaded) -> Vec<&str> {
    loaded.catalog.tools().iter().map(Tool::id).collect()
}

fn city() -> Value {
    json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]})
}

fn weather(key: &str, schema: Value) -> Value {
    json!({"name": "weather", "description": "Forecast", key: schema})
}

#[test]
fn every_dialect_and_envelope_gives_the_same_tool() {
    let (mcp, flat) = (weather("inputSchema", city()), weather("parameters", city()));
    let chat = json!({"type": "function", "function": flat});
    let call =
        json!({"role": "assistant", "tool_calls": [{"function": {"name": "other", "arguments": "{}"}}]});
    let shouted = json!({"type": "OBJECT", "properties": {"city": {"type": "STRING"}}, "required": ["city"]});
    let bedrock = json!({"toolSpec": weather("inputSchema", json!({"json": city()}))});
    let documents = [
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [mcp]}}),
        json!({"messages": [call], "tools": [chat]}),
        json!({"custom_id": "1", "body": {"tools": [chat]}}),
        json!({"functions": [flat], "function_call": {"name": "weather"}}),
        json!([weather("input_schema", city())]),
        json!({"tools": [{"functionDeclarations": [weather("parameters", shouted)]}]}),
        json!({"tools": {"function_declarations": [weather("parameters_json_schema", city())]}}),
        json!({"toolConfig": {"tools": [bedrock, {"cachePoint": {"type": "default"}}]}}),
        json!({"tools": {"weather": {"docstring": "Forecast", "arguments": [{"name": "city", "type": "str"}]}}}),
        json!({"name": "weather", "description": "Forecast", "inputSchema": {"city": {"type": "string"}}, "required": ["city"]}),
        weather("inputSchema", city().to_string().into()),
        weather("schema", city()),
        weather("args_schema", city()),
        weather("params", city()),
        weather("parameters", json!({"city": {"type": "string", "required": true}})),
        json!({"custom_id": "1", "params": {"tools": [weather("input_schema", city())]}}),
        chat,
    ];
    let sandbox = Sandbox::new();
    for document in documents {
        let run = sandbox.pipe(&document.to_string(), &["find", "weather", "-"]);
        assert_eq!(run.stderr, "", "{document}");
        assert_has(run.ok(), "// Forecast\nstdin__weather(city: string)");
        let tool = load("s.json", &document).catalog.tools().iter().map(Tool::to_mcp).next_back().unwrap();
        assert_eq!([&tool["name"], &tool["inputSchema"]], [&mcp["name"], &city()], "{document}");
    }
}

#[test]
fn a_dump_from_the_python_sdk_keeps_its_hints_and_its_cursor() {
    let hints = json!({"read_only_hint": null, "destructive_hint": true});
    let tool = json!({"name": "wipe", "input_schema": city(), "annotations": hints});
    let loaded = load("s.json", json!({"tools": [tool], "next_cursor": "2"}));
    let tool = &loaded.catalog.tools()[0];
    assert_eq!(tool.hints().destructive, Some(true));
    assert_eq!(tool.to_mcp()["annotations"], json!({"destructiveHint": true}));
    assert_has(loaded.warnings.concat(), "page");
}

#[test]
fn servers_and_arguments_may_be_plain_maps() {
    let tool = weather("parameters", json!({"city": "string", "days": "int"}));
    let sandbox = Sandbox::new();
    let document = json!({"servers": {"sky": {"tools": [tool]}}}).to_string();
    let found = sandbox.pipe(&document, &["find", "weather", "-"]).ok();
    assert_has(found, "sky__weather(city?: string, days?: integer)");
    sandbox.write("s.jsonl", format!("```\n{tool}\n{tool}\n```\n"));
    assert_has(sandbox.run(&["find", "weather", "s.jsonl"]).error(), "Markdown fence");
}

#[test]
fn json_schema_is_untouched_and_the_definition_is_kept_whole() {
    let odd = json!({"allOf": [{"if": {"required": ["a"]}, "then": {"type": "String", "nullable": true}}], "type": "object"});
    let mcp = json!({"outputSchema": {"properties": {}}, "inputSchema": odd, "x": 1, "name": "a"});
    let chat = json!({"type": "function", "function": weather("parameters", odd.clone())});
    for definition in [&mcp, &chat, &weather("input_schema", odd.clone())] {
        let tool = Tool::new("s", definition).unwrap();
        assert_eq!([tool.json(), &tool.schema().to_string()], [&definition.to_string(), &odd.to_string()]);
    }
    let tool = Tool::new("s", &mcp).unwrap();
    assert_eq!(tool.to_mcp().to_string(), tool.json());
    assert_eq!(tool.output_schema(), Some(json!({"properties": {}})));
    assert!(tool.has_schema());
    let bare = load("s.json", json!({"type": "function", "function": {"name": "x"}}));
    assert!(!bare.catalog.get("s__x").unwrap().has_schema());
}

#[test]
fn gemini_schemas_become_plain_but_their_data_does_not() {
    let given = json!({"type": "ARRAY", "nullable": true, "max_items": "3", "default": {"type": "STRING"}});
    let plain = json!({"type": ["array", "null"], "maxItems": 3, "default": {"type": "STRING"}});
    let definition = json!({"name": "a", "parameters": {"type": "dict", "properties": {"type": given}}, "response": given});
    let tool = Tool::new("s", &definition).unwrap();
    assert_eq!(tool.schema(), json!({"type": "object", "properties": {"type": plain}}));
    assert_eq!(tool.output_schema(), Some(plain));
}

#[test]
fn a_namespace_is_a_server_and_a_providers_own_tools_get_one_warning() {
    let namespace =
        |name| json!({"type": "namespace", "name": name, "tools": [weather("parameters", city())]});
    let own = json!([{"type": "web_search_20250305", "name": "web_search"}, {"type": "tool_search", "parameters": {}}, {"google_search": {}}]);
    let loaded = load("s.json", json!({"tools": [namespace("land"), namespace("sea"), own]}));
    assert_eq!(loaded_ids(&loaded), ["land__weather", "sea__weather"]);
    assert_eq!(loaded.warnings.len(), 1);
    assert_has(&loaded.warnings[0], "google_search, tool_search, web_search_20250305");
}

#[test]
fn a_list_of_servers_keeps_their_names() {
    let [land, sea] = ["land", "sea"].map(|name| json!({"name": name, "tools": [tool("map", "")]}));
    let lists = [json!([land, sea]), json!({"servers": [land, {"name": "down"}, sea]})];
    for text in lists.iter().map(Value::to_string).chain([format!("{land}\n{sea}")]) {
        assert_eq!(loaded_ids(&load("s.json", text)), ["land__map", "sea__map"]);
    }
    assert_eq!(loaded_ids(&load("s.json", land)), ["s__map"]);
}

#[test]
fn a_saved_event_stream_is_a_transcript() {
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool("a", "")]}});
    let stream = format!("id: 0\r\ndata:\r\n\r\n: ping\r\nevent: message\r\ndata: {reply}\r\n\r\n");
    for name in ["s.txt", "s.json"] {
        assert_eq!(loaded_ids(&load(name, &stream)), ["s__a"]);
    }
}

#[test]
fn what_a_transcript_cannot_give_is_reported() {
    let lines = [
        json!({"jsonrpc": "2.0", "id": 0, "result": {"capabilities": {"tools": {}}, "serverInfo": {"name": "x"}}}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "y", "arguments": {}}}),
        json!({"jsonrpc": "2.0", "id": 2, "result": {"tools": [tool("a", "")], "nextCursor": "2"}}),
        json!({"jsonrpc": "2.0", "id": 3, "error": {"code": -1, "message": "busy"}}),
        json!({"type": "tool_use", "name": "z", "input": {}}),
        json!({"description": "nameless"}),
    ];
    let loaded = load("s.jsonl", lines.map(|line| line.to_string()).join("\n"));
    assert_eq!(loaded_ids(&loaded), ["s__a"]);
    assert_eq!(loaded.warnings.len(), 4, "{:?}", loaded.warnings);
    for (warning, part) in loaded.warnings.iter().zip(["busy", "tool call", "no name", "nextCursor"]) {
        assert_has(warning, part);
    }
}

#[test]
fn yaml_is_read_from_folders_and_stdin_and_other_yaml_is_no_tool() {
    let yaml = "- name: light\n  parameters: &p\n    properties: {state: {enum: [on, no]}}\n- name: fan\n  parameters: {<<: *p}\n";
    let sandbox = Sandbox::new();
    sandbox.write("tools/home.YML", yaml);
    sandbox.write("tools/ci.yaml", "name: light\njobs: {test: {}}\n");
    assert_eq!(sandbox.found("light"), ["home__light"]);
    assert_has(sandbox.run(&["find", "fan", "tools"]).ok(), r#"home__fan(state?: "on"|"no")"#);
    assert_has(sandbox.pipe(yaml, &["find", "light", "-"]).ok(), "stdin__light(");
}

const SHOP: &str = r#"
openapi: 3.0.3
paths:
  /parts/{id}:
    parameters:
      - {name: id, in: path, schema: {type: integer}}
      - {name: depth, in: query, schema: {type: string}}
    get:
      summary: Get a part
      description: With what it is made of.
      parameters:
        - {name: id, in: query, schema: {type: string, nullable: true}}
        - {name: Authorization, in: header}
        - $ref: '#/components/parameters/Depth'
        - $ref: 'common.yaml#/Page'
      responses: {200: {description: OK}}
    put:
      operationId: get_parts_by_id
      requestBody: {$ref: '#/components/requestBodies/Part'}
  /parts:
    post:
      requestBody: {$ref: '#/components/requestBodies/Part'}
components:
  parameters:
    Depth: {name: depth, in: query, schema: {type: integer, maximum: 99999999999999999999, minimum: 0, exclusiveMinimum: true}}
  requestBodies:
    Part: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Part'}}}}
  schemas:
    Unused: {type: string}
    Part:
      required: [id, made]
      properties:
        id: {type: integer}
        made: {type: string, readOnly: true}
        parts: {type: array, items: {$ref: '#/components/schemas/Part'}}
"#;

#[test]
fn an_openapi_operation_is_a_tool() {
    let loaded = load("shop.yaml", SHOP);
    assert_snapshot!(loaded.catalog.tools().iter().map(Tool::json).collect::<Vec<_>>().join("\n\n"));
    assert_eq!(loaded.warnings.len(), 1);
    assert_has(&loaded.warnings[0], "common.yaml#/Page");
}

const KENNEL: &str = r#"
openapi: 3.0.3
paths:
  /pets/{id}:
    put:
      operationId: pet
      parameters: [{name: id, in: path, schema: {$ref: '#/Id'}}]
      requestBody: {required: true, schema: {$ref: '#/Pet'}}
  /dogs:
    post: {operationId: dog, requestBody: {schema: {allOf: [{$ref: '#/Pet'}, {required: [id, age]}]}}}
  /pay:
    post:
      operationId: pay
      requestBody:
        schema:
          oneOf: [{$ref: '#/Card'}, {$ref: '#/Bank'}, {$ref: '#/Cash'}]
          discriminator: {propertyName: kind, mapping: {visa: '#/Card', amex: Card}}
    get: {operationId: api, parameters: [{name: v, schema: {type: string, enum: [1, 2.0], default: 1}}]}
Id: {type: integer, readOnly: true}
Pet: {required: [id, name], properties: {id: {$ref: '#/Id'}, name: {type: string}}}
Card: {properties: {number: {type: string}}}
Bank: {properties: {iban: {type: string}}}
Cash: {properties: {kind: {enum: [cash]}}}
"#;

#[test]
fn an_operation_asks_for_what_a_request_has() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", KENNEL);
    for signature in [
        "s__pet(id: integer, name: string)",
        "s__dog(body?: {name: string} & {age})",
        r#"s__pay(body?: {kind: "visa"|"amex"} & {number?: string}|{iban?: string}|{kind?: "cash"})"#,
        r#"s__api(v?: "1"|"2.0" = "1")"#,
    ] {
        let run = sandbox.run(&["find", signature.split('(').next().unwrap(), "s.yaml"]);
        assert_has(&run.stderr, "put them in quotes: 2.0");
        assert_has(run.ok(), signature);
    }
}

const DRIVE: &str = r#"
openapi: 3.2.0
paths:
  /files/{id}:
    $ref: '#/components/pathItems/File'
    additionalOperations: {COPY: {operationId: copy}}
  /events:
    post:
      operationId: stream
      requestBody: {content: {application/jsonl: {itemSchema: {type: integer}}}}
    put:
      operationId: shared
      requestBody: {content: {application/json: {$ref: '#/components/mediaTypes/Note'}}}
    patch:
      operationId: blank
      requestBody: {content: {application/json: {schema: {}}, text/yaml: {schema: {$ref: '#/Note'}}}}
    query:
      operationId: extended
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/Note', required: [text]}}}}
Note: {properties: {text: {type: string}}}
components:
  mediaTypes: {Note: {schema: {$ref: '#/Note'}}}
  pathItems:
    File: {parameters: [{name: id, in: path, schema: {type: string}}], get: {operationId: read}}
"#;

#[test]
fn no_operation_or_body_is_lost() {
    let loaded = load("s.yaml", DRIVE);
    let tool = |name| loaded.catalog.get(name).unwrap();
    for (name, read_only) in [("copy", false), ("read", true)] {
        assert_eq!(tool(name).schema()["required"], json!(["id"]));
        assert_eq!(tool(name).hints().read_only, Some(read_only));
    }
    let properties = |name| tool(name).schema()["properties"].take();
    assert_eq!(properties("stream"), json!({"body": {"type": "array", "items": {"type": "integer"}}}));
    assert_eq!(
        [properties("shared"), properties("blank")],
        [0; 2].map(|_| json!({"text": {"type": "string"}}))
    );
    assert_eq!(properties("extended")["body"]["required"], json!(["text"]));
}

/// The schema of the one operation of a spec.
fn arguments_of(path: &str, item: Value, schemas: Value) -> Value {
    let spec = json!({"openapi": "3.1.0", "paths": {path: item}, "components": {"schemas": schemas}});
    load("api.json", spec).catalog.tools()[0].schema()
}

fn posting(schema: Value) -> Value {
    json!({"post": {"requestBody": {"required": true, "content": {"application/json": {"schema": schema}}}}})
}

#[test]
fn a_parent_with_a_discriminator_stands_for_its_subtypes() {
    let to = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let discriminator =
        json!({"propertyName": "kind", "mapping": {"van": "Van", "any": "Vehicle", "car": "Car"}});
    let schemas = json!({
        "Vehicle": {"properties": {"kind": {"type": "string"}}, "discriminator": discriminator},
        "Car": {"allOf": [to("Vehicle")]},
        "Van": {"allOf": [to("Vehicle"), {"properties": {"load": {"type": "integer"}}, "required": ["load"]}]},
    });
    let schema = arguments_of("/fleet", posting(to("Vehicle")), schemas);
    let bodies = [json!({"kind": "van", "load": 1}), json!({"kind": "any"}), json!({"kind": "van"})];
    assert_eq!(bodies.map(|body| jsonschema::is_valid(&schema, &json!({"body": body}))), [true, true, false]);
    assert_eq!(schema["$defs"]["Car"], json!({"allOf": [{"$ref": "#/$defs/Vehicle"}]}));
}

#[test]
fn a_discriminator_whose_targets_do_not_inherit_adds_no_union() {
    let discriminator = json!({"propertyName": "kind", "mapping": {"van": "Van", "car": "Car"}});
    let kind = |name: &str| json!({"properties": {"kind": {"const": name}}, "discriminator": discriminator});
    let schemas = json!({"Van": kind("van"), "Car": kind("car")});
    let schema = arguments_of("/fleet", posting(json!({"$ref": "#/components/schemas/Van"})), schemas);
    assert_eq!(schema["properties"], json!({"kind": {"const": "van"}}));
}

#[test]
fn all_that_a_request_needs_is_an_argument() {
    let (fields, file) = (json!({"a": {}}), json!({"properties": {"file": {}}}));
    let in_body = |name: &str| json!([{"name": name, "in": "body", "schema": {"properties": {name: {}}}}]);
    let content =
        json!({"application/json": {"schema": {"type": "object"}}, "multipart/form-data": {"schema": file}});
    for (path, item, name) in [
        ("/", posting(json!({"properties": fields, "required": ["a", "b"]})), "body"),
        ("/", posting(json!({"type": "array", "items": {}, "properties": fields})), "body"),
        ("/", json!({"post": {"requestBody": {"$ref": "other.yaml#/Body"}}}), "body"),
        ("/", json!({"post": {"requestBody": {"content": content}}}), "file"),
        ("/", json!({"parameters": in_body("shared"), "post": {"parameters": in_body("own")}}), "own"),
        ("/", json!({"get": {"parameters": [{"in": "querystring", "schema": file}]}}), "querystring"),
        ("/cars/{plate:[0-9]{3}}/{plate}{?a,b}", json!({"get": {}}), "plate"),
        ("/cars/{plate}", json!({"get": {"parameters": [{"name": "Plate", "in": "path"}]}}), "Plate"),
    ] {
        let schema = arguments_of(path, item, json!({}));
        assert_eq!(Vec::from_iter(schema["properties"].as_object().unwrap().keys()), [name], "{schema}");
    }
}

#[test]
fn swagger_parameters_carry_their_own_schemas() {
    let form = json!({"name": "photo", "in": "formData", "type": "file", "required": true});
    let body =
        json!({"name": "payload", "in": "body", "required": true, "schema": {"$ref": "#/definitions/A%20B"}});
    let paths = json!({"/a": {"post": {"parameters": [form]}, "patch": {"parameters": [body]}}});
    let loaded = load("s.json", json!({"swagger": "2.0", "paths": paths, "definitions": {"A B": city()}}));
    let schema = |name| loaded.catalog.get(name).unwrap().schema();
    assert_eq!(schema("post_a")["properties"], json!({"photo": {"type": "string", "format": "binary"}}));
    assert_eq!(schema("patch_a"), city());
}

#[test]
fn explosions_and_configs_are_refused() {
    let aliases: String = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let operation = json!({"get": {"parameters": [{"name": "a", "schema": {"$ref": "#/big"}}]}});
    let paths: serde_json::Map<_, _> = (0..1000).map(|n| (format!("/{n}"), operation.clone())).collect();
    let refs = json!({"openapi": "3.1.0", "paths": paths, "big": {"description": "x".repeat(100_000)}});
    let sandbox = Sandbox::new();
    for (name, text, cause) in [
        ("aliases.yaml", format!("a0: &a0 [x]\n{aliases}"), "aliases expand too far"),
        ("deep.yaml", "- ".repeat(100_000), "nested deeper"),
        ("refs.json", refs.to_string(), "$refs expand past the limit"),
        ("bad.yaml", "tools:\n  - name: 'a\n".to_owned(), "not valid YAML"),
        ("client.toml", "[mcp_servers.a]\ncommand = \"false\"\n".to_owned(), "--config"),
        ("client.json", json!({"mcpServers": {}, "tools": {"sandbox": true}}).to_string(), "--config"),
    ] {
        assert_has(sandbox.write(name, text).run(&["find", "a", name]).error(), cause);
    }
}
