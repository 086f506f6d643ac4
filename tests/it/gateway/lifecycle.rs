//! Children: their environment and their restarts.

use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::{notes, notes_that, offers};
use crate::support::upstream::{CONFIG, error_text, text};
use crate::support::{HttpServer, Sandbox, Session, assert_has, eventually};

#[test]
fn a_child_gets_a_minimal_environment_and_what_is_configured() {
    let sandbox = Sandbox::new().env("CLOUD_PASSWORD", "not-for-children").env("MY_REGION", "north");
    let server = sandbox.upstream("notes", notes_that(json!(["environment"])));
    let mut session = sandbox.gateway(&(server.toml() + "env.REGION = '${MY_REGION}'"));
    let result = session.relay("notes__edit_note", json!({}));
    let env: Map<String, Value> = serde_json::from_str(text(&result)).unwrap();
    assert_eq!(env["REGION"], "north");
    assert!(env.contains_key("PATH"));
    for name in ["CLOUD_PASSWORD", "MY_REGION", "TOOLCRIB_STATE_DIR", "CARGO_MANIFEST_DIR"] {
        assert!(!env.contains_key(name), "{name}");
    }
}

#[test]
fn an_idle_child_stops_and_the_next_call_starts_it() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let mut session = sandbox.gateway(&(server.toml() + "idle_timeout = 0.3"));
    text(&session.relay("notes__get_note", json!({})));
    eventually(|| server.running().is_empty());
    let starts = server.starts();
    assert!(offers(&mut session, "notes__get_note"));
    assert_eq!(server.starts(), starts);
    text(&session.relay("notes__get_note", json!({})));
    assert_eq!(server.starts(), starts + 1);
}

#[test]
fn a_child_is_not_idle_during_a_long_call() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!([{"sleep": 800}])));
    let mut session = sandbox.gateway(&(server.toml() + "idle_timeout = 0.2"));
    assert_eq!(text(&session.relay("notes__edit_note", json!({}))), "{}");
}

#[test]
fn a_child_that_keeps_dying_is_restarted_with_backoff() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!(["crash"])));
    // Without it, each start that fails would be tried in both protocol eras.
    let mut session = sandbox.gateway(&(server.toml() + "protocol = 'legacy'"));
    assert!(offers(&mut session, "notes__get_note"));
    server.set(notes(json!({"start": ["crash"]})));
    let crashed = Instant::now();
    error_text(&session.relay("notes__edit_note", json!({})));
    eventually(|| server.starts() >= 4);
    // A slow machine can only add to this.
    assert!(crashed.elapsed() >= Duration::from_millis(750));
    assert_has(error_text(&session.relay("notes__get_note", json!({}))), "was not run");

    server.set(notes(json!({})));
    eventually(|| session.relay("notes__get_note", json!({}))["isError"] != true);
}

#[test]
fn a_child_that_misses_its_start_timeout_is_ended() {
    for stage in ["start", "list"] {
        let sandbox = Sandbox::new();
        let server = sandbox.upstream("notes", notes(json!({stage: ["hang"]})));
        let session = sandbox.gateway(&(server.toml() + "start_timeout = 0.3"));
        session.process.await_log("start_timeout");
        eventually(|| server.starts() >= 2);
        assert!(!server.running().contains(&server.events("start")[0]["pid"].to_string()), "{stage}");
    }
}

#[test]
fn sessions_that_are_never_closed_share_one_child() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let gateway = HttpServer::start(sandbox.write(CONFIG, server.toml()), &["--config", CONFIG]);
    let client = HttpServer::client();
    let post = |method: &str, params: &Value| {
        let request = client
            .post(format!("{}/mcp", gateway.url))
            .header("accept", "application/json, text/event-stream");
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        request.json(&message).send().unwrap().error_for_status().unwrap().text().unwrap()
    };
    let info = json!({"name": "test", "version": "1"});
    for _ in 0..100 {
        post("initialize", &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}));
        post("tools/call", &json!({"name": "call_tool", "arguments": {"id": "notes__get_note"}}));
    }
    // One child listed the tools, for a client with every capability, and one serves these.
    assert_eq!((server.calls().len(), server.starts()), (100, 2));
}

#[test]
fn a_child_can_reach_the_desktop() {
    let sandbox = Sandbox::new().env("DISPLAY", ":7").env("XDG_RUNTIME_DIR", "/run/7");
    let server = sandbox.upstream("notes", notes_that(json!(["environment"])));
    let result = sandbox.gateway(&server.toml()).relay("notes__edit_note", json!({}));
    assert_has(text(&result), r#""DISPLAY":":7""#);
    assert_has(text(&result), r#""XDG_RUNTIME_DIR":"/run/7""#);
}

#[test]
fn a_blank_config_restarts_nothing_and_the_first_call_after_a_restart_is_told() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!(["crash"])));
    let mut session = sandbox.gateway(&server.toml());
    let is_told = |session: &mut Session| {
        let result = session.relay("notes__get_note", json!({}));
        assert_eq!(text(&result), "{}");
        result.to_string().contains("notes was restarted before this call")
    };
    assert!(!is_told(&mut session));
    sandbox.write(CONFIG, " \n");
    session.process.await_log("is empty");
    assert!(!is_told(&mut session));
    assert_eq!(server.starts(), 1);

    session.relay("notes__edit_note", json!({}));
    assert_eq!([is_told(&mut session), is_told(&mut session)], [true, false]);
}
