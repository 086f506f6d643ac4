//! Approvals that must not count. `tests/clients/test_approval.py` has those that do, which need a real
//! client or a terminal.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

/// A 2026-07-28 call from a client that can ask a person, with an answer if there is a ticket.
fn delete(server: &HttpServer, key: &str, ticket: Option<&Value>) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    let mut params = json!({"name": "call_tool", "arguments": {"id": "db__delete", "arguments": {"key": key}}, "_meta": meta});
    if let Some(ticket) = ticket {
        params["requestState"] = ticket.clone();
        params["inputResponses"] = json!({"approve": {"action": "accept", "content": {"approve": true}}});
    }
    let request = HttpServer::client()
        .post(format!("{}/mcp", server.url))
        .header("accept", "application/json, text/event-stream");
    let request = request
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", "tools/call")
        .header("mcp-name", "call_tool");
    let reply =
        request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).send();
    reply.unwrap().json::<Value>().unwrap()["result"].take()
}

#[test]
fn an_answer_cannot_be_forged_moved_or_replayed() {
    let sandbox = Sandbox::new();
    let db = sandbox.upstream("db", json!({"tools": [tool("delete", "")]}));
    let server = HttpServer::start(sandbox.config(CONFIG, &db.toml()), &["--config", CONFIG]);
    let other_caller =
        HttpServer::start(sandbox.config("other.toml", &db.toml()), &["--config", "other.toml"]);
    let asked = delete(&server, "a", None);
    assert_has(asked["inputRequests"]["approve"]["params"]["message"].as_str().unwrap(), "\"key\": \"a\"");
    let ticket = Some(&asked["requestState"]);

    for again in [
        delete(&server, "a", Some(&json!("made up"))),
        delete(&server, "b", ticket),
        delete(&other_caller, "a", ticket),
    ] {
        assert_eq!(again["resultType"], "input_required");
    }
    assert_eq!(text(&delete(&server, "a", ticket)), r#"{"key":"a"}"#);
    assert_eq!(delete(&server, "a", ticket)["resultType"], "input_required");

    let late = delete(&server, "c", None);
    sandbox.age_records(600);
    assert_eq!(delete(&server, "c", Some(&late["requestState"]))["resultType"], "input_required");
    assert_eq!(db.calls().len(), 1);
}

#[test]
fn neither_an_argument_nor_a_pipe_approves() {
    let sandbox = Sandbox::new();
    let db = sandbox.upstream("db", json!({"tools": [tool("delete", "")]}));
    let mut session = sandbox.gateway(&db.toml());
    assert_has(
        error_text(&session.relay("db__delete", json!({"approve": true}))),
        "Ask them to run `toolcrib approve ",
    );
    assert_has(sandbox.pipe("y\n", &["approve"]).error(), "in a terminal");
    error_text(&session.call("call_tool", json!({"id": "db__delete", "approve": true})));
    error_text(&session.relay("toolcrib__approve", json!({})));
    error_text(&session.relay("db__delete", json!({"approve": true})));
    assert_eq!(db.calls().len(), 0);
}
