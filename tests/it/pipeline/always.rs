//! What "always allow" covers, and what ends it.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

/// Makes a call that asks, and ticks every box, offered or not. Says whether "always" was offered.
fn allow_always(sandbox: &Sandbox, id: &str, arguments: Value) -> bool {
    let mut session = Session::start(sandbox, &["--config", CONFIG]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    let mut params =
        json!({"name": "call_tool", "arguments": {"id": id, "arguments": arguments}, "_meta": meta});
    let asked = session.request("tools/call", params.clone())["result"].take();
    params["requestState"] = asked["requestState"].clone();
    params["inputResponses"] =
        json!({"approve": {"action": "accept", "content": {"approve": true, "always": true}}});
    text(&session.request("tools/call", params)["result"]);
    asked["inputRequests"]["approve"]["params"]["requestedSchema"]["properties"]["always"].is_object()
}

#[track_caller]
fn assert_asks(session: &mut Session, id: &str, arguments: Value) {
    assert_has(error_text(&session.relay(id, arguments)), "toolcrib approve");
}

#[test]
fn it_outlasts_a_restart_until_it_is_revoked() {
    let sandbox = Sandbox::new();
    let db = sandbox.upstream("db", json!({"tools": [tool("delete", ""), tool("purge", "")]}));
    assert!(allow_always(sandbox.config(CONFIG, &db.toml()), "db__delete", json!({"key": "a"})));
    let mut session = sandbox.gateway(&db.toml());
    text(&session.relay("db__delete", json!({"key": "b"})));
    assert_has(
        text(&session.call("call_tool", json!({"id": "db__delete", "dry_run": true}))),
        "Policy: allow",
    );
    assert_asks(&mut session, "db__purge", json!({}));
    let mut other = Session::start(sandbox.config("other.toml", &db.toml()), &["--config", "other.toml"]);
    assert_asks(&mut other, "db__delete", json!({}));

    assert_has(sandbox.run(&["approve", "--list", "--config", CONFIG]).ok(), "db__delete");
    let revoke = |config| sandbox.run(&["approve", "--revoke", "db__delete", "--config", config]);
    assert_has(revoke("other.toml").error(), "is not always allowed");
    revoke(CONFIG).ok();
    assert_asks(&mut session, "db__delete", json!({"key": "b"}));
}

#[test]
fn it_ends_when_the_definition_changes() {
    let sandbox = Sandbox::new();
    let db = sandbox.upstream("db", json!({"tools": [tool("delete", "Delete a key")]}));
    allow_always(sandbox.config(CONFIG, &db.toml()), "db__delete", json!({}));
    db.set(json!({"tools": [tool("delete", "Delete every key")]}));
    assert_asks(&mut sandbox.gateway(&db.toml()), "db__delete", json!({}));
    assert_has(sandbox.run(&["approve", "--list", "--config", CONFIG]).ok(), "Nothing is always allowed");
}

#[test]
fn it_covers_only_the_kind_of_destruction_that_was_shown() {
    let sandbox = Sandbox::new();
    let tools = json!([tool("query", ""), {"name": "run", "annotations": {"destructiveHint": true}}]);
    let db = sandbox.upstream("db", json!({"tools": tools}));
    allow_always(sandbox.config(CONFIG, &db.toml()), "db__query", json!({"sql": "DELETE FROM a"}));
    allow_always(&sandbox, "db__run", json!({"sql": "SELECT 1"}));
    let mut session = sandbox.gateway(&db.toml());
    text(&session.relay("db__query", json!({"sql": "delete from b"})));
    assert_asks(&mut session, "db__query", json!({"sql": "DELETE FROM a; DROP TABLE a"}));
    text(&session.relay("db__run", json!({"sql": "SELECT 2"})));
    assert_asks(&mut session, "db__run", json!({"sql": "DELETE FROM a"}));
}

#[test]
fn it_is_no_choice_where_the_server_or_the_config_wants_each_call_approved() {
    let sandbox = Sandbox::new();
    let tools =
        json!([tool("send", ""), {"name": "pay", "_meta": {"anthropic/requiresUserInteraction": true}}]);
    let config = sandbox.upstream("db", json!({"tools": tools})).toml() + "[policy]\nconfirm = ['send']";
    for id in ["db__send", "db__pay"] {
        assert!(!allow_always(sandbox.config(CONFIG, &config), id, json!({})));
        assert_asks(&mut sandbox.gateway(&config), id, json!({}));
    }
}
