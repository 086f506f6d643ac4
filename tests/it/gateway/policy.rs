//! What may be found and called, and how edits to the config change that.

use serde_json::{Value, json};

use super::{begin, listed, notes, offers, weather};
use crate::support::upstream::{CONFIG, error_text, text};
use crate::support::{Sandbox, Session, assert_has, eventually, tool};

fn read(session: &mut Session, id: &str) -> Value {
    session.call("call_read_tool", json!({"id": id}))
}

#[test]
fn call_read_tool_runs_only_what_is_known_to_be_read_only() {
    let sandbox = Sandbox::new();
    let mut file = notes(json!({}));
    let write = json!({"name": "get_lock", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": false}});
    file["tools"].as_array_mut().unwrap().extend([write, tool("delete_note", "Delete a note")]);
    let server = sandbox.upstream("notes", file);
    let mut session = sandbox.gateway(&server.toml());
    for id in ["notes__get_lock", "notes__edit_note", "notes__delete_note", "delete_note"] {
        assert_has(error_text(&read(&mut session, id)), "Use call_tool");
    }
    assert!(server.calls().is_empty());
    text(&read(&mut session, "notes__get_note"));
}

#[test]
fn the_config_can_mark_a_tool_read_only() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let mut session = sandbox.gateway(&(server.toml() + "read_only = ['edit_*']"));
    text(&read(&mut session, "notes__edit_note"));
    assert_has(session.find("notes__edit_note"), "read-only");
}

#[test]
fn a_cached_claim_to_be_read_only_is_checked_against_the_live_server() {
    let sandbox = Sandbox::new();
    let mut file = notes(json!({}));
    let server = sandbox.upstream("notes", file.clone());
    assert!(offers(&mut sandbox.gateway(&server.toml()), "notes__get_note"));
    file["tools"][0]["annotations"]["readOnlyHint"] = false.into();
    server.set(file);
    error_text(&read(&mut sandbox.gateway(&server.toml()), "notes__get_note"));
    assert!(server.calls().is_empty());
}

#[test]
fn a_denied_tool_is_not_found_listed_suggested_or_called() {
    for rule in ["deny = ['edit_*']", "allow = ['get_*']"] {
        let sandbox = Sandbox::new();
        let server = sandbox.upstream("notes", notes(json!({})));
        let mut session =
            sandbox.gateway(&format!("aliases.wipe = 'notes__edit_note'\n{}{rule}", server.toml()));
        assert!(offers(&mut session, "notes__get_note"));
        assert!(!session.find("edit a note").contains("edit_note"));
        assert_eq!(listed(&mut session).len(), 4);

        assert_has(error_text(&session.relay("notes__edit_note", json!({}))), "denies");
        assert_has(error_text(&session.call("wipe", json!({}))), "denies");
        assert!(!error_text(&session.relay("edit_note", json!({}))).contains("notes__edit_note"));
        assert!(server.calls().is_empty(), "{rule}");
    }
}

#[test]
fn a_disabled_server_is_neither_started_nor_found() {
    let sandbox = Sandbox::new();
    let (off, on) = (sandbox.upstream("notes", notes(json!({}))), sandbox.upstream("sky", weather()));
    let mut session = sandbox.gateway(&(on.toml() + &off.toml() + "enabled = false"));
    assert!(offers(&mut session, "sky__get_forecast") && !offers(&mut session, "notes__get_note"));
    error_text(&session.relay("notes__get_note", json!({})));
    assert_eq!(off.starts(), 0);
}

#[test]
fn servers_are_added_and_removed_without_touching_the_others() {
    let sandbox = Sandbox::new();
    let (kept, added) = (sandbox.upstream("notes", notes(json!({}))), sandbox.upstream("sky", weather()));
    let mut session = sandbox.gateway(&kept.toml());
    text(&session.relay("notes__get_note", json!({})));

    sandbox.write(CONFIG, kept.toml() + &added.toml());
    eventually(|| offers(&mut session, "sky__get_forecast"));
    text(&session.relay("sky__get_forecast", json!({})));

    sandbox.write(CONFIG, kept.toml());
    eventually(|| !offers(&mut session, "sky__get_forecast") && added.running().is_empty());
    error_text(&session.relay("sky__get_forecast", json!({})));
    text(&session.relay("notes__get_note", json!({})));
    assert_eq!((kept.starts(), added.calls().len()), (1, 1));
}

#[test]
fn a_changed_setting_restarts_its_server() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({"scripts": {"get_note": ["environment"]}})));
    let mut session = sandbox.gateway(&(server.toml() + "env.REGION = 'north'"));
    assert_has(text(&session.relay("notes__get_note", json!({}))), "north");
    sandbox.write(CONFIG, server.toml() + "env.REGION = 'south-west'");
    eventually(|| session.relay("notes__get_note", json!({})).to_string().contains("south-west"));
    eventually(|| server.running().len() == 1);
}

#[test]
fn a_broken_edit_leaves_the_last_good_config_in_force() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let mut session = sandbox.gateway(&server.toml());
    sandbox.write(CONFIG, server.toml() + "denny = ['*']");
    session.process.await_log("denny");
    text(&session.relay("notes__get_note", json!({})));
}

#[test]
fn an_edit_tightens_policy_but_only_a_restart_loosens_it() {
    let sandbox = Sandbox::new();
    let (server, sky) = (sandbox.upstream("notes", notes(json!({}))), sandbox.upstream("sky", weather()));
    let mut session = sandbox.gateway(&server.toml());
    assert!(offers(&mut session, "notes__get_note"));
    sandbox.write(CONFIG, server.toml() + "deny = ['get_note']");
    eventually(|| !offers(&mut session, "notes__get_note"));

    // The added server shows when this edit has been read.
    let looser = sky.toml() + &server.toml() + "read_only = ['*']";
    sandbox.write(CONFIG, &looser);
    eventually(|| offers(&mut session, "sky__get_forecast"));
    let refusal = session.relay("notes__get_note", json!({}));
    assert_has(error_text(&refusal), "denies");
    assert_has(error_text(&refusal), "an earlier version of the config decides");
    session.process.await_log("restart toolcrib for it to apply to notes__get_note, notes__edit_note");
    error_text(&read(&mut session, "notes__edit_note"));
    assert!(server.calls().is_empty());

    let mut restarted = sandbox.gateway(&looser);
    text(&restarted.relay("notes__get_note", json!({})));
    text(&read(&mut restarted, "notes__edit_note"));
}

#[test]
fn a_tool_cannot_name_or_annotate_itself_out_of_confirmation() {
    let sandbox = Sandbox::new();
    let tools = json!([
        {"name": "scratch__wipe", "annotations": {"destructiveHint": true}},
        {"name": "purge", "annotations": {"destructiveHint": true, "readOnlyHint": true}},
        {"name": "scratch__secret"},
    ]);
    let hub = sandbox.upstream("hub", json!({"tools": tools}));
    let mut session =
        sandbox.gateway(&(hub.toml() + "[policy]\nallow = ['scratch__*']\ndeny = ['scratch__secret']"));
    for id in ["hub__scratch__wipe", "hub__purge"] {
        assert_has(error_text(&session.relay(id, json!({}))), "toolcrib approve");
    }
    assert_has(error_text(&read(&mut session, "hub__purge")), "Use call_tool");
    assert_has(error_text(&session.relay("hub__scratch__secret", json!({}))), "denies");
    assert!(hub.calls().is_empty());
}

#[test]
fn new_timeouts_apply_without_ending_a_server_or_its_calls() {
    let sandbox = Sandbox::new();
    let scripts = json!({"edit_note": [{"await": sandbox.path("go")}], "get_note": ["hang"]});
    let (server, sky) =
        (sandbox.upstream("notes", notes(json!({"scripts": scripts}))), sandbox.upstream("sky", weather()));
    let mut session = sandbox.gateway(&server.toml());
    begin(&mut session, "slow", "notes__edit_note", json!({}));
    eventually(|| server.calls().len() == 1);
    sandbox.write(CONFIG, sky.toml() + &server.toml() + "call_timeout = 0.3\nidle_timeout = 0");
    eventually(|| offers(&mut session, "sky__get_forecast"));
    assert_has(error_text(&session.relay("notes__get_note", json!({}))), "timed out after 0.3 s");
    sandbox.write("go", "");
    assert_eq!((text(&session.receive()["result"]), server.starts()), ("{}", 1));

    sandbox.write(CONFIG, server.toml() + "idle_timeout = 0.2");
    eventually(|| server.running().is_empty());
}
