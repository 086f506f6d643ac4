//! Idempotency keys.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

fn keyed(key: &str, arguments: Value) -> Value {
    json!({"id": "bank__pay", "arguments": arguments, "idempotency_key": key})
}

fn send(session: &mut Session, id: usize, call: &Value) {
    session.send(&json!({"jsonrpc": "2.0", "id": 1_000 + id, "method": "tools/call", "params": {"name": "call_tool", "arguments": call}}));
}

fn bank(sandbox: &Sandbox, script: Value) -> Upstream {
    sandbox.upstream("bank", json!({"tools": [tool("pay", "")], "scripts": {"pay": script}}))
}

#[test]
fn a_hundred_calls_from_two_processes_run_once_and_a_restart_remembers() {
    let sandbox = Sandbox::new();
    let bank = bank(&sandbox, json!([{"sleep": 300}]));
    sandbox.write("sub/file", "");
    let mut sessions =
        [sandbox.gateway(&bank.toml()), Session::start(&sandbox, &["--config", "sub/../toolcrib.toml"])];
    let call = keyed("k", json!({"a": 1, "b": 2}));
    (0..100).for_each(|id| send(&mut sessions[id % 2], id, &call));
    for id in 0..100 {
        assert_eq!(text(&sessions[id % 2].receive()["result"]), r#"{"a":1,"b":2}"#);
    }
    drop(sessions);

    let mut session = sandbox.gateway(&bank.toml());
    let repeat = session.call("call_tool", keyed("k", json!({"b": 2, "a": 1})));
    assert_has(repeat["content"][1]["text"].as_str().unwrap(), "nothing ran again");
    assert_has(error_text(&session.call("call_tool", keyed("k", json!({"a": 2})))), "other arguments");
    assert_eq!(bank.calls().len(), 1);

    let mut other_caller =
        Session::start(sandbox.config("other.toml", &bank.toml()), &["--config", "other.toml"]);
    assert_eq!(text(&other_caller.call("call_tool", keyed("k", json!({"a": 2})))), r#"{"a":2}"#);
}

#[test]
fn an_unknown_outcome_stays_unknown() {
    let sandbox = Sandbox::new();
    let bank = bank(&sandbox, json!(["crash"]));
    let mut session = sandbox.gateway(&bank.toml());
    assert_has(error_text(&session.call("call_tool", keyed("k", json!({})))), "may have taken effect");
    assert_has(error_text(&session.call("call_tool", keyed("k", json!({})))), "it was not run again");
    assert_eq!(bank.calls().len(), 1);
}

#[test]
fn on_stdio_a_keyed_call_can_be_cancelled() {
    let sandbox = Sandbox::new();
    let bank = bank(&sandbox, json!(["hang"]));
    let mut session = sandbox.gateway(&bank.toml());
    send(&mut session, 0, &keyed("k", json!({})));
    eventually(|| bank.calls().len() == 1);
    session.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1_000}}),
    );
    eventually(|| bank.events("cancelled").len() == 1);
}

/// Kills are aimed at each step that shows from outside, and swept over the moments between them.
#[test]
fn a_kill_at_any_step_never_runs_a_call_twice() {
    let sandbox = Sandbox::new();
    let bank = bank(&sandbox, json!([{"sleep": 10}]));
    let runs = |round: usize| bank.calls().iter().filter(|call| call["arguments"]["round"] == round).count();
    let call = |round: usize| keyed(&format!("key {round}"), json!({"round": round}));
    const ROUNDS: usize = 24;
    for round in 0..ROUNDS {
        let mut session = sandbox.gateway(&bank.toml());
        text(&session.relay("bank__pay", json!({})));
        send(&mut session, round, &call(round));
        match round {
            0 => eventually(|| runs(round) == 1),
            1 => drop(session.receive()),
            _ => std::thread::sleep(std::time::Duration::from_micros((round as u64 - 2).pow(2) * 70)),
        }
        session.process.child.kill().unwrap();
    }
    let mut session = sandbox.gateway(&bank.toml());
    for round in 0..ROUNDS {
        let result = session.call("call_tool", call(round));
        if result["isError"] == true {
            assert_has(error_text(&result), "is unknown");
            assert!(runs(round) <= 1 && round != 1);
        } else {
            assert_eq!(runs(round), 1, "{round}");
        }
    }
    if shared_store().is_none() {
        let store = rusqlite::Connection::open(sandbox.path(".state/state.db")).unwrap();
        assert_eq!(
            store.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
            "ok"
        );
    }
}

#[test]
fn without_the_store_a_keyed_call_does_not_run_and_others_do() {
    let sandbox = Sandbox::new();
    let bank = bank(&sandbox, json!([]));
    sandbox.write(".state/state.db", "not a database, ".repeat(100)).write(CONFIG, bank.toml());
    let mut session = Session::start(&sandbox, &["--config", CONFIG]);
    assert_has(error_text(&session.call("call_tool", keyed("k", json!({})))), "store is unavailable");
    assert_eq!(bank.calls().len(), 0);
    assert_eq!(text(&session.relay("bank__pay", json!({}))), "{}");
}
