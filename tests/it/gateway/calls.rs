//! A call on its way to the server and back: arguments, progress, cancellation and time limits.

use serde_json::{Value, json};
use toolcrib_catalog::tokens;

use super::{REVISIONS, begin, listed, notes, notes_that, offers, weather};
use crate::support::upstream::{error_text, read_only, text};
use crate::support::{Sandbox, assert_has, eventually};

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn a_client_that_lists_once_can_call_what_it_finds() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.gateway(&sandbox.upstream("notes", notes(json!({}))).toml());
    assert_eq!(names(&listed(&mut session)), ["find_tools", "call_read_tool", "call_tool", "run_script"]);
    let answer = session.find("edit a note");
    let id = answer.lines().find_map(|line| line.split_once('(')).unwrap().0;
    assert_eq!(text(&session.relay(id, json!({"n": 1}))), r#"{"n":1}"#);
}

#[test]
fn the_three_tools_cost_at_most_700_tokens_however_many_servers_there_are() {
    let sandbox = Sandbox::new();
    for number in 0..200 {
        sandbox.server(&format!("department-{number}-records"), [read_only("get_record", "Read a record")]);
    }
    let config = format!("sources = ['tools']\n{}", sandbox.upstream("notes", notes(json!({}))).toml());
    let list = json!(listed(&mut sandbox.gateway(&config))).to_string();
    assert!(tokens::count(&list) <= 700, "{} tokens: {list}", tokens::count(&list));
}

#[test]
fn parameters_named_like_the_wrappers_own_arrive_intact() {
    let sandbox = Sandbox::new();
    let properties =
        json!({"id": {"type": "string"}, "args": {"type": "array"}, "arguments": {"type": "object"}});
    let run = json!({"name": "run", "inputSchema": {"type": "object", "properties": properties}});
    let server = sandbox.upstream("jobs", json!({"tools": [run]}));
    let mut session = sandbox.gateway(&server.toml());
    let arguments = json!({"id": "7", "args": ["-v"], "arguments": {"args": {"deep": [1, null, "é"]}}});
    // Some models cannot write a nested object, and send it as a string.
    for sent in [arguments.clone(), arguments.to_string().into()] {
        text(&session.relay("jobs__run", sent));
        assert_eq!(server.calls().pop().unwrap()["arguments"], arguments);
    }
}

#[test]
fn no_arguments_can_be_written_in_any_way() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.gateway(&sandbox.upstream("notes", notes(json!({}))).toml());
    for arguments in [json!({}), Value::Null, json!(""), json!("{}")] {
        assert_eq!(text(&session.relay("notes__get_note", arguments)), "{}");
    }
    assert_eq!(text(&session.call("call_tool", json!({"id": "notes__get_note"}))), "{}");
}

#[test]
fn a_garbled_id_gets_the_right_one_back() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let mut session = sandbox.gateway(&server.toml());
    for id in [" Notes : get_note", "notes__get_notes", "NOTES__GET_NOTE", "notes.get_note"] {
        assert_has(error_text(&session.relay(id, json!({}))), "Did you mean notes__get_note");
    }
    assert!(server.calls().is_empty());
    text(&session.relay("get_note", json!({})));
}

#[test]
fn calls_run_in_parallel() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!([{"await": sandbox.path("go")}])));
    let mut session = sandbox.gateway(&server.toml());
    for number in 0..20 {
        begin(&mut session, &number.to_string(), "notes__edit_note", json!({"n": number}));
    }
    eventually(|| server.calls().len() == 20);
    assert!(offers(&mut session, "notes__get_note"));
    sandbox.write("go", "");
    for _ in 0..20 {
        let reply = session.receive();
        assert_eq!(text(&reply["result"]), format!(r#"{{"n":{}}}"#, reply["id"].as_str().unwrap()));
    }
    assert_eq!(server.starts(), 1);
}

#[test]
fn progress_comes_in_order_under_the_clients_token_and_before_the_result() {
    for protocol in [REVISIONS[0], REVISIONS[4]] {
        let sandbox = Sandbox::new();
        let steps: Vec<_> = (1..=100).map(|step| json!({"progress": [step, 100]})).collect();
        let file = notes(json!({"protocol": protocol, "scripts": {"edit_note": steps}}));
        let mut session = sandbox.gateway(&sandbox.upstream("notes", file).toml());
        begin(&mut session, "mine", "notes__edit_note", json!({}));
        for step in 1..=100 {
            let update = session.receive()["params"].take();
            assert_eq!(update["progressToken"], "mine");
            assert_eq!(
                (update["progress"].as_f64(), update["total"].as_f64()),
                (Some(step.into()), Some(100.0))
            );
        }
        assert_eq!(session.receive()["id"], "mine");
    }
}

#[test]
fn a_cancelled_call_is_cancelled_upstream_and_gets_no_reply() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!(["hang"])));
    let mut session = sandbox.gateway(&server.toml());
    begin(&mut session, "unwanted", "notes__edit_note", json!({}));
    eventually(|| server.calls().len() == 1);
    session.send(
        &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "unwanted"}}),
    );
    eventually(|| server.events("cancelled").len() == 1);

    begin(&mut session, "next", "notes__get_note", json!({}));
    assert_eq!(session.receive()["id"], "next");
    assert_eq!(server.starts(), 1);
}

#[test]
fn a_call_that_times_out_is_cancelled_and_not_repeated() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!(["hang"])));
    let mut session = sandbox.gateway(&(server.toml() + "call_timeout = 0.3"));
    let result = session.relay("notes__edit_note", json!({}));
    for part in ["timed out after 0.3 s", "may have taken effect", "call_timeout"] {
        assert_has(error_text(&result), part);
    }
    eventually(|| server.events("cancelled").len() == 1 && !server.calls().is_empty());
    assert_eq!((server.calls().len(), server.starts()), (1, 1));
}

#[test]
fn progress_extends_the_timeout() {
    let sandbox = Sandbox::new();
    let steps = (1..=25).flat_map(|step| [json!({"sleep": 100}), json!({"progress": [step, 25]})]);
    let server = sandbox.upstream("notes", notes_that(steps.collect()));
    let mut session = sandbox.gateway(&(server.toml() + "call_timeout = 2"));
    assert_eq!(text(&session.relay("notes__edit_note", json!({}))), "{}");
}

#[test]
fn a_call_that_its_server_died_on_is_never_repeated() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes_that(json!([{"stderr": "Error: disk full\n"}, "crash"])));
    let mut session = sandbox.gateway(&server.toml());
    let result = session.relay("notes__edit_note", json!({}));
    for part in ["exited with code 3", "disk full", "may have taken effect"] {
        assert_has(error_text(&result), part);
    }
    text(&session.relay("notes__get_note", json!({})));
    assert_eq!(names(&server.calls()), ["edit_note", "get_note"]);
}

#[test]
fn chosen_tools_are_listed_under_their_id_or_an_alias() {
    let sandbox = Sandbox::new();
    let (server, sky) = (sandbox.upstream("notes", notes(json!({}))), sandbox.upstream("sky", weather()));
    let chosen = "always = ['notes__edit_note']\naliases.forecast = 'sky__get_forecast'\n";
    let mut session = sandbox.gateway(&[chosen, &server.toml(), &sky.toml()].concat());
    let tools = listed(&mut session);
    assert_eq!(names(&tools[4..]), ["notes__edit_note", "forecast"]);
    assert_eq!(tools[5]["description"], "Get the weather forecast");
    assert_eq!(tools[5]["annotations"]["readOnlyHint"], true);

    assert_eq!(text(&session.call("forecast", json!({"city": "Oslo"}))), r#"{"city":"Oslo"}"#);
    text(&session.call("notes__edit_note", json!({})));
    assert_eq!(names(&[sky.calls(), server.calls()].concat()), ["get_forecast", "edit_note"]);
    assert_eq!(text(&session.relay("forecast", json!({"city": "Rome"}))), r#"{"city":"Rome"}"#);

    sandbox.write("a.toml", format!("aliases.notes__get_note = 'sky__get_forecast'\n{}", server.toml()));
    assert_has(sandbox.run(&["status", "--config", "a.toml"]).error(), "could be another tool's id");
}

#[test]
fn progress_extends_it_tenfold_at_most_and_the_error_gives_that_time() {
    let sandbox = Sandbox::new();
    let steps = (1..=200).flat_map(|step| [json!({"progress": [step, 200]}), json!({"sleep": 50})]);
    let server = sandbox.upstream("notes", notes_that(steps.collect()));
    let mut session = sandbox.gateway(&(server.toml() + "call_timeout = 0.7"));
    assert_has(error_text(&session.relay("notes__edit_note", json!({}))), "timed out after 7 s");
}
