//! Whose connection a request goes on, and what the callers of a shared one hear of each other.

use serde_json::{Value, json};

use super::{Client, each, serve, token};
use crate::support::upstream::{CONFIG, Upstream, read_only, text};
use crate::support::{Sandbox, assert_has, eventually};

fn with_scripts(scripts: Value) -> Value {
    let tools = ["get", "ask", "wait", "change"].map(|name| read_only(name, "Do it"));
    json!({"tools": tools, "scripts": scripts})
}

fn call(id: &str) -> Value {
    json!({"name": "call_tool", "arguments": {"id": id}})
}

fn processes_called(server: &Upstream) -> Vec<Value> {
    server.events("call").into_iter().map(|mut event| event["pid"].take()).collect()
}

#[test]
fn each_token_has_its_own_child_up_to_the_limit_unless_the_server_is_shared() {
    let sandbox = Sandbox::new();
    let [own, shared] = ["own", "shared"].map(|name| sandbox.upstream(name, with_scripts(json!({}))));
    sandbox.config(CONFIG, &format!("{}max_connections = 2\n{}shared = true\n", own.toml(), shared.toml()));
    let tokens = ["ann", "bob", "cat"].map(|name| token(&sandbox, &[name]));
    let server = serve(&sandbox);
    let [ann, bob, cat] = tokens.map(|token| Client::holding(&server, &token));

    for client in [&ann, &bob, &ann] {
        client.call("own__get", json!({})).data();
    }
    let called = processes_called(&own);
    assert!(called[0] != called[1] && called[0] == called[2], "{called:?}");
    assert_eq!(own.running().len(), 2, "the child that listed has gone");
    assert_has(cat.call("own__get", json!({})).body.to_string(), "its limit of 2");

    for client in [&ann, &bob, &cat] {
        client.call("shared__get", json!({})).data();
    }
    assert_eq!((shared.calls().len(), shared.starts()), (3, 1));
}

#[test]
fn one_callers_clients_share_a_modern_child_and_lose_a_tool_that_a_legacy_one_withdraws() {
    let sandbox = Sandbox::new();
    let mut file = with_scripts(json!({"change": ["notify"]}));
    let old = sandbox.upstream("old", file.clone());
    file["protocol"] = "2026-07-28".into();
    let new = sandbox.upstream("new", file);
    let server = serve(sandbox.config(CONFIG, &(old.toml() + &new.toml())));
    let user = Client::of(&server);

    user.call("new__get", json!({})).data();
    user.mcp("tools/call", call("new__get"));
    assert_eq!(processes_called(&new)[0], processes_called(&new)[1]);

    user.call("old__get", json!({})).data();
    old.set(json!({"tools": [read_only("change", "Do it")]}));
    user.call("old__change", json!({})).data();
    eventually(|| user.call("old__get", json!({})).status == 404);
}

#[test]
fn a_tool_that_one_tokens_connection_adds_is_that_tokens_alone() {
    let sandbox = Sandbox::new();
    let desk = sandbox.upstream("desk", with_scripts(json!({"change": ["notify"]})));
    sandbox.config(CONFIG, &desk.toml());
    let tokens = ["ann", "bob"].map(|name| token(&sandbox, &[name]));
    let server = serve(&sandbox);
    let [ann, bob] = tokens.map(|token| Client::holding(&server, &token));
    let finds = |client: &Client| {
        let search = json!({"name": "find_tools", "arguments": {"query": "payroll"}});
        client.mcp("tools/call", search).body.to_string().contains("desk__payroll")
    };
    for client in [&ann, &bob] {
        client.call("desk__get", json!({})).data();
    }

    desk.set(json!({"tools": [read_only("change", "Do it"), read_only("payroll", "Read the payroll")]}));
    ann.call("desk__change", json!({})).data();
    eventually(|| finds(&ann));
    assert!(!finds(&bob));
    assert_eq!(bob.call("desk__payroll", json!({})).status, 404);
}

#[test]
fn a_question_on_a_shared_child_reaches_its_own_caller_or_nobody() {
    let sandbox = Sandbox::new();
    let question = json!({"method": "elicitation/create", "params": {"message": "Your PIN?"}});
    let gate = |name| json!({"await": sandbox.path(name)});
    let scripts =
        json!({"ask": [{"progress": [1, 2]}, gate("ask"), {"ask": question}], "wait": [gate("end")]});
    let desk = sandbox.upstream("desk", with_scripts(scripts));
    sandbox.config(CONFIG, &format!("{}shared = true\n", desk.toml())).write("ask", "");
    let tokens = ["ann", "bob"].map(|name| token(&sandbox, &[name]));
    let server = serve(&sandbox);
    let [ann, bob] = tokens.map(|token| Client::holding(&server, &token));

    bob.call("desk__get", json!({})).data();
    let asked = ann.mcp("tools/call", call("desk__ask")).body["result"].take();
    assert_eq!(asked["inputRequests"]["input"]["params"]["message"], "The server desk asks: Your PIN?");
    let mut retry = call("desk__ask");
    retry["requestState"] = asked["requestState"].clone();
    retry["inputResponses"] = json!({"input": {"action": "decline"}});
    assert!(bob.mcp("tools/call", retry.clone()).body["error"].is_object());
    assert_eq!(text(&ann.mcp("tools/call", retry).body["result"]), r#"{"action":"decline"}"#);

    std::thread::scope(|threads| {
        let waiting = threads.spawn(|| bob.mcp("tools/call", call("desk__wait")).body["result"].take());
        eventually(|| desk.calls().len() == 3);
        assert_has(
            text(&ann.mcp("tools/call", call("desk__ask")).body["result"]),
            "cannot tell which client",
        );

        // Now the server asks after Ann has left, when only Bob's call is open.
        std::fs::remove_file(sandbox.path("ask")).unwrap();
        let mut abandoned = call("desk__ask");
        abandoned["_meta"] = json!({"progressToken": 1});
        drop(ann.mcp_request("tools/call", abandoned).send().unwrap());
        eventually(|| !desk.events("cancelled").is_empty());
        sandbox.write("ask", "");
        eventually(|| desk.events("answer").len() == 3 || waiting.is_finished());
        sandbox.write("end", "");
        assert_eq!(text(&waiting.join().unwrap()), "{}");
    });
}

#[test]
fn a_scope_covers_prompts_and_resources() {
    let sandbox = Sandbox::new();
    let mut file = with_scripts(json!({}));
    file["others"] = json!({
        "prompts/list": {"prompts": [{"name": "greet"}]},
        "prompts/get": {"messages": []},
        "resources/list": {"resources": [{"uri": "note://1"}]},
        "resources/read": {"contents": [{"uri": "note://1", "text": "Hello"}]},
    });
    let [notes, vault] = ["notes", "vault"].map(|name| sandbox.upstream(name, file.clone()));
    sandbox.config(CONFIG, &(notes.toml() + &vault.toml()));
    let secret = token(&sandbox, &["ann", "--server", "notes"]);
    let server = serve(&sandbox);
    let ann = Client::holding(&server, &secret);

    for (name, is_in_scope) in [("notes", true), ("vault", false)] {
        let prompt = ann.mcp("prompts/get", json!({"name": format!("{name}__greet")})).body;
        let resource = ann.mcp("resources/read", json!({"uri": format!("toolcrib://{name}/note://1")})).body;
        assert_eq!([prompt, resource].map(|reply| reply["result"].is_object()), [is_in_scope; 2], "{name}");
    }
    assert!(vault.events("prompts/get").is_empty() && vault.events("resources/read").is_empty());
    let listed =
        |kind: &str, key| each(&ann.mcp(&format!("{kind}/list"), json!({})).body["result"][kind], key);
    assert_eq!(listed("prompts", "name"), ["notes__greet"]);
    assert_eq!(listed("resources", "uri"), ["toolcrib://notes/note://1"]);
}
