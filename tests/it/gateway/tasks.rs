//! Tasks, for a client that knows nothing of them.

use serde_json::{Value, json};

use super::{begin, notes_that};
use crate::support::upstream::{error_text, text};
use crate::support::{Sandbox, assert_has, eventually};

/// A server whose `edit_note` starts a task, which is in this state when it is next asked.
fn with_task(is_modern: bool, later: Value) -> Value {
    let mut task = json!({"taskId": "7", "status": "working", "pollInterval": 1, "pollIntervalMs": 1});
    let (protocol, started) = if is_modern {
        task["resultType"] = "task".into();
        ("2026-07-28", task)
    } else {
        ("2025-11-25", json!({"task": task}))
    };
    let mut file = notes_that(json!([{"result": started}]));
    file["protocol"] = protocol.into();
    file["tools"][1]["execution"] = json!({"taskSupport": "required"});
    file["others"] = json!({"tasks/get": later, "tasks/result": done(), "tasks/cancel": {}});
    file
}

fn done() -> Value {
    json!({"content": [{"type": "text", "text": "done"}]})
}

#[test]
fn a_task_is_awaited_to_its_end_or_cancelled_with_its_call() {
    let sandbox = Sandbox::new();
    let servers = [
        ("old", with_task(false, json!({"status": "completed"}))),
        ("new", with_task(true, json!({"status": "completed", "result": done()}))),
        (
            "failing",
            with_task(true, json!({"status": "failed", "error": {"code": 1, "message": "out of ink"}})),
        ),
        ("endless", with_task(true, json!({"status": "working"}))),
    ];
    let servers = servers.map(|(name, file)| sandbox.upstream(name, file));
    let mut session = sandbox.gateway(&String::from_iter(servers.iter().map(|server| server.toml())));
    let [old, new, _, endless] = servers;
    for id in ["old__edit_note", "new__edit_note"] {
        assert_eq!(session.relay(id, json!({})), done());
    }
    assert_eq!([old, new].map(|server| server.calls()[0]["task"].is_object()), [true, false]);
    assert_has(error_text(&session.relay("failing__edit_note", json!({}))), "out of ink");

    begin(&mut session, "long", "endless__edit_note", json!({}));
    eventually(|| !endless.events("tasks/get").is_empty());
    session.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "long"}}),
    );
    eventually(|| endless.events("tasks/cancel").iter().any(|event| event["params"]["taskId"] == "7"));
    assert_eq!(text(&session.relay("endless__get_note", json!({}))), "{}");
}
