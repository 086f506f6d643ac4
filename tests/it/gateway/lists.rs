//! Reading servers' tools, caching them, and following their changes.

use serde_json::json;

use super::{REVISIONS, notes, offers, quit, weather};
use crate::support::upstream::{error_text, text};
use crate::support::{Sandbox, assert_has, eventually, tool};

#[test]
fn servers_of_every_revision_are_searched_and_called() {
    let sandbox = Sandbox::new();
    let servers = REVISIONS.map(|revision| sandbox.upstream(revision, notes(json!({"protocol": revision}))));
    let mut session = sandbox.gateway(&servers.each_ref().map(|server| server.toml()).concat());
    for (revision, server) in REVISIONS.iter().zip(servers) {
        let id = format!("{revision}__get_note");
        assert_eq!(text(&session.relay(&id, json!({"n": 1}))), r#"{"n":1}"#);
        assert!(offers(&mut session, &id));
        assert_eq!(server.starts(), 1, "{revision}");
    }
}

#[test]
fn the_first_search_waits_for_a_slow_server() {
    let sandbox = Sandbox::new();
    let slow = sandbox.upstream("notes", notes(json!({"start": [{"sleep": 2_000}]})));
    assert_has(sandbox.gateway(&slow.toml()).find("read a note"), "notes__get_note(");
}

#[test]
fn every_page_is_read() {
    let sandbox = Sandbox::new();
    let paged = sandbox.upstream("notes", notes(json!({"quirks": ["page_by_one"]})));
    let mut session = sandbox.gateway(&paged.toml());
    assert!(offers(&mut session, "notes__get_note") && offers(&mut session, "notes__edit_note"));
    assert_eq!(paged.events("list").len(), 2);
}

#[test]
fn a_list_that_never_ends_is_cut_off_with_a_warning() {
    for (quirk, most_pages) in [("endless_cursor", 2), ("fresh_cursors", 200)] {
        let sandbox = Sandbox::new();
        let endless = sandbox.upstream("notes", notes(json!({"quirks": [quirk]})));
        let mut session = sandbox.gateway(&endless.toml());
        session.process.await_log("tools may be missing");
        assert!(offers(&mut session, "notes__get_note"));
        assert!(endless.events("list").len() <= most_pages, "{quirk}");
    }
}

#[test]
fn a_bad_tool_costs_only_itself() {
    let sandbox = Sandbox::new();
    let tools = json!([{"description": "No name"}, 7, tool("get_note", "Read a note")]);
    let mut session = sandbox.gateway(&sandbox.upstream("notes", json!({"tools": tools})).toml());
    assert_eq!(text(&session.relay("notes__get_note", json!({}))), "{}");
    session.process.await_log("notes: skipped");
}

#[test]
fn an_announced_change_is_in_the_very_next_search() {
    for protocol in ["2024-11-05", "2026-07-28"] {
        let sandbox = Sandbox::new();
        let mut file = notes(json!({"protocol": protocol, "scripts": {"get_note": ["notify"]}}));
        let server = sandbox.upstream("notes", file.clone());
        let mut session = sandbox.gateway(&server.toml());
        assert!(offers(&mut session, "notes__edit_note"));

        let mut old = "notes__edit_note".to_owned();
        for name in ["archive_note", "pin_note", "share_note"] {
            file["tools"][1] = tool(name, "Do something to a note");
            server.set(file.clone());
            text(&session.relay("notes__get_note", json!({})));
            assert!(offers(&mut session, &format!("notes__{name}")), "{protocol}: {name}");
            assert!(!offers(&mut session, &old), "{protocol}: {old}");
            old = format!("notes__{name}");
        }
    }
}

#[test]
fn tools_that_a_restarted_server_lacks_are_gone() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({"scripts": {"edit_note": ["crash"]}})));
    let mut session = sandbox.gateway(&server.toml());
    assert!(offers(&mut session, "notes__get_note"));
    server.set(weather());
    error_text(&session.relay("notes__edit_note", json!({})));
    eventually(|| offers(&mut session, "notes__get_forecast"));
    assert!(!offers(&mut session, "notes__get_note"));
}

#[test]
fn searches_neither_start_nor_list_a_server_again() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    let mut session = sandbox.gateway(&server.toml());
    for _ in 0..10 {
        assert!(offers(&mut session, "notes__get_note"));
    }
    assert_eq!((server.starts(), server.events("list").len()), (1, 1));
}

#[test]
fn with_a_warm_cache_only_a_call_starts_a_child() {
    let sandbox = Sandbox::new();
    let (used, unused) = (sandbox.upstream("notes", notes(json!({}))), sandbox.upstream("sky", weather()));
    let config = used.toml() + &unused.toml();
    let mut cold = sandbox.gateway(&config);
    eventually(|| offers(&mut cold, "notes__get_note") && offers(&mut cold, "sky__get_forecast"));
    quit(cold);

    let mut warm = sandbox.gateway(&config);
    assert!(offers(&mut warm, "notes__get_note") && offers(&mut warm, "sky__get_forecast"));
    assert_eq!((used.starts(), unused.starts()), (1, 1));
    text(&warm.relay("notes__get_note", json!({})));
    assert_eq!((used.starts(), unused.starts()), (2, 1));
}

#[test]
fn a_cached_tool_that_is_gone_is_not_called() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    assert!(offers(&mut sandbox.gateway(&server.toml()), "notes__get_note"));
    server.set(weather());

    let mut warm = sandbox.gateway(&server.toml());
    assert_has(error_text(&warm.relay("notes__get_note", json!({}))), "There is no tool");
    assert!(server.calls().is_empty() && !offers(&mut warm, "notes__get_note"));
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    assert!(offers(&mut sandbox.gateway(&server.toml()), "notes__get_note"));
    for entry in sandbox.path(".cache/lists").read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), r#"{"saved":"#).unwrap();
    }
    assert!(offers(&mut sandbox.gateway(&server.toml()), "notes__get_note"));
    assert_eq!(server.starts(), 2);
}

#[test]
fn identical_servers_both_survive_and_get_their_own_calls() {
    let sandbox = Sandbox::new();
    let [staging, live] = ["staging", "live"].map(|name| sandbox.upstream(name, notes(json!({}))));
    let mut session = sandbox.gateway(&(staging.toml() + &live.toml()));
    text(&session.relay("staging__edit_note", json!({})));
    assert_eq!((staging.calls().len(), live.calls().len()), (1, 0));
    assert!(offers(&mut session, "live__edit_note") && offers(&mut session, "staging__edit_note"));

    let ambiguous = session.relay("edit_note", json!({}));
    assert_has(error_text(&ambiguous), "live__edit_note");
    assert_has(error_text(&ambiguous), "staging__edit_note");
    assert_eq!((staging.calls().len(), live.calls().len()), (1, 0));
}

#[test]
fn a_hung_or_broken_server_costs_only_itself_and_is_named() {
    let sandbox = Sandbox::new();
    let servers = [
        sandbox.upstream("mute", notes(json!({"start": ["hang"]}))),
        sandbox.upstream("stuck", notes(json!({"list": ["hang"]}))),
        sandbox.upstream("broken", notes(json!({"start": [{"stderr": "Error: no database\n"}, "crash"]}))),
        sandbox.upstream("sky", weather()),
    ];
    let mut session = sandbox.gateway(&servers.map(|server| server.toml()).concat());
    text(&session.relay("sky__get_forecast", json!({})));
    session.process.await_log("no database");

    let answer = session.find("weather forecast");
    assert_has(&answer, "sky__get_forecast(");
    for missing in ["broken (down)", "mute (still starting)", "stuck (still starting)"] {
        assert_has(&answer, missing);
    }
    assert_has(error_text(&session.relay("broken__get_note", json!({}))), "broken (down)");
}

#[test]
fn a_server_that_was_down_at_first_is_picked_up() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({"start": ["crash"]})));
    let mut session = sandbox.gateway(&server.toml());
    session.process.await_log("exited with code 3");
    server.set(notes(json!({})));
    eventually(|| offers(&mut session, "notes__get_note"));
    assert!(!session.find("read a note").contains("Not searched"));
}

#[test]
fn a_list_is_fetched_again_once_its_time_to_live_is_over() {
    let sandbox = Sandbox::new();
    let file = |ttl: u64| notes(json!({"protocol": "2026-07-28", "quirks": ["unannounced"], "ttl": ttl}));
    let servers = [("brief", 1), ("lasting", 3_600_000)].map(|(name, ttl)| sandbox.upstream(name, file(ttl)));
    let mut session = sandbox.gateway(&(servers[0].toml() + &servers[1].toml()));
    for id in ["brief__get_note", "lasting__get_note"] {
        text(&session.relay(id, json!({})));
    }
    servers.iter().for_each(|server| server.set(weather()));
    eventually(|| offers(&mut session, "brief__get_forecast"));
    assert_eq!(servers[1].events("list").len(), 1);
}
