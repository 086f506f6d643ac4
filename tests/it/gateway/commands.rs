//! `status`, and the other commands with `--config`.

use insta::assert_snapshot;
use serde_json::json;

use super::{notes, weather};
use crate::support::upstream::CONFIG;
use crate::support::{Sandbox, assert_has, ids};

#[test]
fn status_shows_each_servers_state_and_the_remedy() {
    let sandbox = Sandbox::new();
    let working = sandbox.upstream("notes", notes(json!({"protocol": "2026-07-28"})));
    let crash = json!({"start": [{"stderr": "Error: NOTES_DB is not set\n"}, "crash"]});
    let config = [
        working.toml() + "deny = ['edit_*']",
        sandbox.upstream("sky", weather()).toml(),
        sandbox.upstream("broken", crash).toml(),
        sandbox.upstream("mute", json!({"start": ["hang"]})).toml() + "start_timeout = 0.3",
        sandbox.upstream("off", weather()).toml() + "enabled = false",
        "[servers.absent]\ncommand = 'no-such-program'".to_owned(),
    ];
    sandbox.write(CONFIG, config.join("\n"));
    let status = sandbox.run(&["status", "--config", CONFIG, "--format", "json"]).json();
    let servers = status["servers"].as_array().unwrap();
    let states: Vec<_> = servers.iter().map(|server| server["state"].as_str().unwrap()).collect();
    assert_eq!(states, ["down", "down", "down", "ok", "ok", "disabled"]);

    let table = sandbox.run(&["status", "--config", CONFIG]).ok();
    assert_snapshot!(table.replace(status["config"].as_str().unwrap(), CONFIG));
    assert_eq!((working.starts(), working.running().len()), (2, 0));
}

#[test]
fn audit_lists_a_configs_servers_and_find_reuses_the_lists() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    sandbox.write(CONFIG, server.toml());
    assert_eq!(sandbox.run(&["audit", "--config", CONFIG, "--format", "json"]).json()["tool_count"], 2);
    let found = sandbox.run(&["find", "edit a note", "--config", CONFIG, "--format", "json"]).json();
    assert_eq!(ids(&found["tools"])[0], "notes__edit_note");
    assert_eq!((server.starts(), server.running().len()), (1, 0));
}

#[test]
fn a_clients_own_file_is_a_config() {
    let sandbox = Sandbox::new();
    let (server, sky) = (sandbox.upstream("notes", notes(json!({}))), sandbox.upstream("sky", weather()));
    sandbox
        .write("mcp.json", json!({"mcpServers": {"notes": server.entry(), "sky": sky.entry()}}).to_string());
    assert_eq!(sandbox.run(&["audit", "--config", "mcp.json", "--format", "json"]).json()["tool_count"], 3);
    assert_has(sandbox.run(&["find", "forecast", "--config", "mcp.json"]).ok(), "sky__get_forecast(");
}

#[test]
fn a_config_is_started_only_when_it_is_named_as_one() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", notes(json!({})));
    sandbox.write("mcp.json", json!({"mcpServers": {"notes": server.entry()}}).to_string());
    assert_has(sandbox.run(&["audit", "mcp.json"]).error(), "--config");

    sandbox.write(CONFIG, server.toml()).write("tools/sky.json", weather().to_string());
    let config = sandbox.path(CONFIG);
    let sandbox = sandbox.env("TOOLCRIB_CONFIG", config);
    assert_eq!(sandbox.run(&["audit", "tools", "--format", "json"]).json()["tool_count"], 1);
    assert_eq!(server.starts(), 0);
    assert_eq!(sandbox.run(&["audit", "--format", "json"]).json()["tool_count"], 2);
}

#[test]
fn a_command_says_which_server_it_could_not_list() {
    let sandbox = Sandbox::new();
    let broken = sandbox.upstream("broken", json!({"start": ["crash"]}));
    sandbox.write(CONFIG, broken.toml() + &sandbox.upstream("sky", weather()).toml());
    let run = sandbox.run(&["find", "forecast", "--config", CONFIG]);
    assert_has(&run.stderr, "broken: it exited with code 3");
    assert_has(run.ok(), "sky__get_forecast(");
}

#[test]
fn a_gate_does_not_pass_because_a_server_is_down() {
    let sandbox = Sandbox::new();
    let broken = sandbox.upstream("broken", json!({"start": ["crash"]}));
    sandbox.write(CONFIG, broken.toml() + &sandbox.upstream("sky", weather()).toml());
    sandbox.run(&["audit", "--config", CONFIG]).ok();
    for gate in [["audit", "--budget=9000"], ["prune", "--check"]] {
        let error = sandbox.run(&[&gate[..], &["--config", CONFIG]].concat()).error();
        assert_has(error, "broken: it exited");
    }
}

#[test]
fn a_glob_or_id_that_matches_nothing_gets_a_warning_once_its_server_is_listed() {
    let sandbox = Sandbox::new();
    let rules = "always = ['notes__get_nope', 'gone__get']\npolicy.deny = ['note__edit_note', 'gone__*', 'wipe_*']\n\
                 policy.confirm = ['notes__get_*']\n[servers.gone]\ncommand = 'no-such-program'\ndeny = ['x']\n";
    let server = sandbox.upstream("notes", notes(json!({})));
    sandbox.write(CONFIG, format!("{rules}{}deny = ['edit-note', '*__drop']", server.toml()));
    let log = sandbox.run(&["status", "--config", CONFIG]).stderr;
    let expected = [
        r#"warning: "note__edit_note" in `deny` under [policy] matches no tool; the nearest is "notes__edit_note""#,
        r#"warning: "edit-note" in `deny` of notes matches no tool; the nearest is "edit_note""#,
        r#"warning: "notes__get_nope" in `always` matches no tool; the nearest is "notes__get_note""#,
    ];
    assert_eq!(Vec::from_iter(log.lines().filter(|line| line.contains("matches no tool"))), expected);
}

#[test]
fn status_shows_a_crash_under_a_running_gateway_and_the_log_has_the_childs_words() {
    let sandbox = Sandbox::new().env("TOOLCRIB_LOG", "toolcrib=debug");
    let key = "first-line-of-the-key\nsecond-line-of-the-key";
    let steps =
        json!([{"stderr": "Enter WXYZ, "}, {"stderr": format!("with {key}\nError: disk full\n")}, "crash"]);
    let server = sandbox.upstream("notes", notes(json!({"scripts": {"edit_note": steps}})));
    let mut session = sandbox.gateway(&format!("{}env.PRIVATE_KEY = {}", server.toml(), json!(key)));
    session.relay("notes__edit_note", json!({}));
    session.process.await_log("warning: notes: it exited");
    assert_has(session.process.log(), "notes says: Enter WXYZ, with [redacted]\n");
    assert!(!session.process.log().contains("of-the-key"));

    let status = &sandbox.run(&["status", "--config", CONFIG, "--format", "json"]).json()["servers"][0];
    assert!(status["state"] == "ok" && status["error_age"].is_u64(), "{status}");
    assert_has(
        sandbox.run(&["status", "--config", CONFIG]).ok(),
        "ago: it exited with code 3; its stderr says: Error: disk full",
    );
}
