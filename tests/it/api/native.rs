//! Search in the providers' own terms.

use super::*;
use crate::support::upstream::*;
use crate::support::*;

fn notes(sandbox: &Sandbox, top: &str) -> Upstream {
    let mut odd = read_only("notes.search", "Search notes");
    odd["inputSchema"]["properties"] = json!({"$top": {"type": "integer"}, "a-b": {}, "a b": {}});
    let tools = [odd, tool("add_note", "Add a note"), tool(&"long_".repeat(20), "Archive a note")];
    let notes = sandbox.upstream("my notes", json!({"tools": tools}));
    sandbox.write(CONFIG, format!("{top}\n{}", notes.toml()));
    notes
}

#[test]
fn the_start_and_the_answer_in_each_format() {
    let sandbox = Sandbox::new();
    notes(&sandbox, "");
    let server = serve(&sandbox);
    let client = Client::of(&server);
    let mut shown = String::new();
    for format in ["anthropic", "openai", "definitions&dialect=openai", "definitions&dialect=gemini"] {
        let start = client.get(&format!("/v1/tools?format={format}")).data();
        let call = if format == "openai" { "&call_id=call_1" } else { "" };
        let mut found = client.get(&format!("/v1/find?query=add_note&format={format}{call}")).data();
        found.as_object_mut().unwrap().retain(|key, _| key != "tools");
        let tools: String =
            start["tools"].as_array().unwrap().iter().map(|tool| format!("{tool}\n")).collect();
        shown += &format!("# {format}\n{tools}-> {found}\n\n");
    }
    insta::assert_snapshot!(shown);
    assert_eq!(
        client.get("/v1/tools").data()["tools"],
        client.mcp("tools/list", json!({})).body["result"]["tools"]
    );
    let as_text = client.get("/v1/tools?dialect=anthropic").data();
    assert_eq!(each(&as_text["tools"], "name"), ["find_tools", "call_read_tool", "call_tool", "run_script"]);
}

/// Anthropic answers 400 to a reference that `tools` lacks, and to text beside a reference.
#[test]
fn a_reference_is_always_declared_and_stands_alone() {
    let sandbox = Sandbox::new();
    let broken = "servers.broken.command = 'no-such-program'";
    notes(
        &sandbox,
        &format!("sources = ['tools']\naliases = {{ a = 'add_note', 'b.c' = 'add_note' }}\n{broken}"),
    );
    let server = serve(sandbox.server("specs", [tool("pin note", "Pin a note")]));
    let client = Client::of(&server);
    let find = |query| client.post("/v1/find", json!({"query": query, "format": "anthropic"})).data();
    let start = client.get("/v1/tools?format=anthropic").data()["tools"].take();
    let declared = start.as_array().unwrap();
    let deferred: Vec<_> = declared.iter().map(|tool| tool["defer_loading"] == true).collect();
    assert_eq!(deferred, [false, false, false, true, true, true]);

    let found = find("note");
    assert_eq!(each(&found["content"], "type"), ["tool_reference"; 3]);
    assert_eq!(each(&found["content"], "tool_name"), each(&found["definitions"], "name"));
    assert!(found["definitions"].as_array().unwrap().iter().all(|tool| declared.contains(tool)));
    let always = declared[2]["name"].as_str().unwrap();
    assert_has(
        found["answer"].as_str().unwrap(),
        &format!("You already have {always}. Not searched: broken"),
    );
    for (query, says) in [("zzzz", "No tool matches"), ("add_note", "You already have")] {
        assert_eq!(each(&find(query)["content"], "type"), ["text"]);
        assert_has(text(&find(query)), says);
    }

    // A tool that came after the start brings its declaration, and the others keep their names.
    sandbox.server("specs", [tool("pin note", "Pin a note"), tool("pin-note", "Print a note")]);
    eventually(|| find("print")["definitions"] != json!([]));
    assert_eq!(each(&find("print")["definitions"], "name"), each(&find("print")["content"], "tool_name"));
    let later = client.get("/v1/tools?format=anthropic").data();
    assert!(declared[1..].iter().all(|tool| later["tools"].as_array().unwrap().contains(tool)));
}

#[test]
fn definitions_in_the_default_dialect_can_be_called_by_their_names() {
    let sandbox = Sandbox::new();
    let twin = |name| sandbox.upstream(name, json!({"tools": [tool("add_note", "")]})).toml();
    let server = serve(sandbox.write(CONFIG, twin("a") + &twin("b")));
    let client = Client::of(&server);
    let start = client.get("/v1/tools?format=definitions").data();
    assert_eq!(each(&start["tools"], "name"), ["find_tools", "call_read_tool"]);
    let names = each(&client.get("/v1/find?query=note&format=definitions").data()["definitions"], "name");
    assert_eq!(names.len(), 2);
    for name in names {
        client.call(&name, json!({})).data();
    }
}

#[test]
fn a_tool_goes_by_its_alias_where_providers_take_that() {
    let sandbox = Sandbox::new();
    notes(&sandbox, "aliases = { jot = 'add_note', 'look.up' = 'notes.search' }");
    let server = serve(&sandbox);
    let client = Client::of(&server);
    assert_eq!(client.get("/v1/tools/jot").data()["name"], "add_note");
    let exported = client.get("/v1/tools/look.up").data()["exported_name"].take();
    for asked in ["dialect=anthropic", "format=definitions", "format=anthropic"] {
        let names = each(&client.get(&format!("/v1/tools?{asked}")).data()["tools"], "name");
        assert!(names.contains(&"jot".into()) && names.iter().any(|name| exported == *name), "{names:?}");
        assert!(!names.iter().any(|name| name.contains("add_note")), "{names:?}");
    }
    assert_eq!(
        client.get("/v1/find?query=add_note&format=definitions").data()["answer"],
        "You already have jot."
    );
}

#[test]
fn remarks_are_those_of_a_text_answer() {
    let server = HttpServer::start(&Sandbox::new(), &[EXAMPLES]);
    let client = Client::of(&server);
    let find = |query, format| client.post("/v1/find", json!({"query": query, "format": format})).data();
    for (query, says) in [("create Asana issue", "No tool mentions \"Asana\""), ("zzzz", "Servers: ")] {
        let remarks = find(query, "definitions")["answer"].as_str().unwrap().to_owned();
        assert_has(&remarks, says);
        assert_has(find(query, "text")["answer"].as_str().unwrap(), &remarks);
    }
}

#[test]
fn a_large_definition_is_loaded_unless_a_budget_forbids_it() {
    let sandbox = Sandbox::new();
    sandbox.server("mail", [tool("create_folder", &"word ".repeat(5_000)), tool("send", "")]);
    let server = HttpServer::start(&sandbox, &["tools"]);
    let find = |budget| {
        let search = json!({"query": "create folder", "format": "anthropic", "max_tokens": budget});
        Client::of(&server).post("/v1/find", search).data()
    };
    let whole = find(Value::Null);
    assert_eq!(each(&whole["content"], "tool_name"), ["mail__create_folder"]);
    let needed = &whole["answer_tokens"];
    assert_has(
        text(&find(json!(100))),
        &format!("mail__create_folder, does not fit. Repeat with max_tokens={needed}."),
    );
    assert_eq!(find(needed.clone()), whole);
}

#[test]
fn no_more_tools_are_deferred_than_anthropic_takes() {
    let sandbox = Sandbox::new();
    sandbox.server("big", (0..10_001).map(|n| json!({"name": format!("get_{n}")})));
    let server = HttpServer::start(&sandbox, &["tools"]);
    let start = Client::of(&server).get("/v1/tools?format=anthropic").data();
    assert_eq!(
        (each(&start["tools"], "name"), &start["tool_count"]),
        (vec!["find_tools".into()], &json!(10_001))
    );
}

#[test]
fn exported_names_resolve_back() {
    let sandbox = Sandbox::new();
    let notes = notes(&sandbox, "");
    let server = serve(&sandbox);
    let client = Client::of(&server);
    for dialect in ["anthropic", "gemini"] {
        let whole = client.get(&format!("/v1/tools/notes.search?dialect={dialect}")).data();
        let search = json!({"query": whole["exported_name"], "format": "definitions", "dialect": dialect});
        let alone = json!([whole["definition"]]);
        let tools = if dialect == "gemini" { json!([{"functionDeclarations": alone}]) } else { alone };
        assert_eq!(client.post("/v1/find", search).data()["definitions"], tools);
        let renamed = whole["renamed_parameters"].as_object().unwrap();
        let arguments = Value::from_iter(renamed.keys().map(|new| (new, 1)));
        let call = json!({"id": whole["definition"]["name"], "arguments": arguments.to_string(), "dialect": dialect});
        client.post("/v1/call", call).data();
        let sent = notes.calls().pop().unwrap();
        assert_eq!(sent["name"], "notes.search");
        assert_eq!(
            sent["arguments"],
            Value::from_iter(renamed.values().map(|own| (own.as_str().unwrap(), 1)))
        );
    }
    assert_eq!(
        text(&client.call("notes.search", json!({"top": 3, "a-b": 1})).data()),
        r#"{"$top":3,"a-b":1}"#
    );
    let refusal = |arguments| client.call("notes.search", arguments).failure(422, "invalid_arguments");
    assert_has(refusal(json!({"a_b": 1})), "give `dialect`");
    assert_has(refusal(json!({"top": 1, "$top": 2})), "give it once");
}
