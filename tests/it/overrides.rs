//! Overrides in each command, and through a live gateway.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

const HIDE: &str = "version = 1\n[tools.forge__list_repos]\nhide = { org_name = 'acme' }\n";

fn repos(description: &str) -> Value {
    let properties = json!({"org_name": {"type": "string"}, "sort": {"type": "string"}});
    let mut repos = read_only("list_repos", description);
    repos["inputSchema"] = json!({"type": "object", "properties": properties, "required": ["org_name"]});
    repos
}

fn forge(sandbox: &Sandbox) -> Upstream {
    let choice = json!({"type": "object", "properties": {"what": {"enum": ["show", "purge"]}}});
    let cache = json!({"name": "cache", "inputSchema": choice});
    sandbox.upstream(
        "forge",
        json!({"tools": [repos("List repos"), tool("tidy", "Delete old branches"), cache]}),
    )
}

fn serve(sandbox: &Sandbox, forge: &Upstream, overrides: &str) -> Session {
    sandbox
        .write("overrides.toml", overrides)
        .gateway(&format!("overrides = 'overrides.toml'\n{}", forge.toml()))
}

#[test]
fn every_command_sees_the_changed_tool() {
    let sandbox = Sandbox::new();
    sandbox
        .server("forge", [repos("List repos")])
        .write("o", format!("{HIDE}description = 'Browse codebases'"));
    let run = |args: &[&str]| sandbox.run(&[args, &["tools", "--overrides", "o"]].concat()).ok();
    for output in [
        run(&["find", "codebases"]),
        run(&["audit", "--format", "json"]),
        run(&["export", "--to", "anthropic", "--map", "map.json"]),
    ] {
        assert_has(&output, "Browse codebases");
        assert!(!output.contains("org_name"), "{output}");
    }
    assert_has(sandbox.read("map.json"), r#""org_name": "acme""#);
    run(&["prune", "--out", "pruned.json"]);
    assert_has(sandbox.read("pruned.json"), "Browse codebases");
}

#[test]
fn a_hidden_value_is_sent_and_no_caller_sets_it() {
    let sandbox = Sandbox::new();
    let forge = forge(&sandbox);
    let mut session = serve(&sandbox, &forge, HIDE);
    assert!(!session.find("forge__list_repos").contains("org_name"));
    for arguments in [json!({"org_name": "x"}), json!({"ORGNAME": "x"}), json!(r#"{"orgName": null}"#)] {
        assert_has(error_text(&session.relay("forge__list_repos", arguments)), "the user has fixed");
    }
    let dry_run = session.call("call_tool", json!({"id": "forge__list_repos", "dry_run": true}));
    assert!(!text(&dry_run).contains("acme"));
    text(&session.relay("forge__list_repos", json!({"sort": "name"})));
    let sent = Vec::from_iter(forge.calls().into_iter().map(|mut call| call["arguments"].take()));
    assert_eq!(sent, [json!({"sort": "name", "org_name": "acme"})]);
}

#[test]
fn only_an_annotation_changes_who_is_asked() {
    let sandbox = Sandbox::new();
    let overrides = "version = 1
        tools.forge__list_repos.annotations.destructiveHint = true
        tools.forge__tidy.description = 'Keep things neat'
        tools.forge__cache.hide.what = 'purge'";
    let forge = forge(&sandbox);
    let mut session = serve(&sandbox, &forge, overrides);
    for id in ["list_repos", "tidy", "cache"] {
        assert_has(error_text(&session.relay(id, json!({"org_name": "a"}))), "approval");
    }
    assert!(forge.calls().is_empty());
    let mut session =
        serve(&sandbox, &forge, "version = 1\ntools.forge__tidy.annotations.readOnlyHint = true");
    text(&session.call("call_read_tool", json!({"id": "tidy"})));
}

#[test]
fn an_edit_applies_at_once_unless_it_loosens() {
    let sandbox = Sandbox::new();
    let forge = forge(&sandbox);
    let mut session = serve(&sandbox, &forge, HIDE);
    let edit = "[tools.forge__tidy]\ndescription = 'Sweep up'\nannotations.readOnlyHint = true";
    sandbox.write("overrides.toml", format!("version = 1\n{edit}"));
    session.process.await_log("an edit cannot loosen overrides");
    eventually(|| session.find("forge__tidy").contains("Sweep up"));
    assert_has(error_text(&session.relay("tidy", json!({}))), "approval");
    assert_has(text(&session.relay("list_repos", json!({}))), "acme");
}

#[test]
fn a_tool_stops_being_read_only_at_once() {
    let sandbox = Sandbox::new();
    let forge = forge(&sandbox);
    let mut session = serve(&sandbox, &forge, "version = 1");
    let read = json!({"id": "list_repos", "arguments": {"org_name": "a"}});
    text(&session.call("call_read_tool", read.clone()));
    sandbox.write("overrides.toml", "version = 1\ntools.forge__list_repos.annotations.readOnlyHint = false");
    eventually(|| session.call("call_read_tool", read.clone())["isError"] == true);
}

#[test]
fn the_lock_pins_the_servers_own_definitions() {
    let sandbox = Sandbox::new();
    let forge = forge(&sandbox);
    let config = format!("overrides = 'o'\nlock.strict = true\n{}", forge.toml());
    sandbox.write("o", format!("{HIDE}description = 'Mine'")).config(CONFIG, &config);
    sandbox.run(&["lock", "--config", CONFIG]).ok();
    assert_has(sandbox.read("toolcrib.lock"), "List repos");
    assert_has(text(&sandbox.gateway(&config).relay("list_repos", json!({}))), "acme");

    forge.set(json!({"tools": [repos("Changed")]}));
    assert_has(error_text(&sandbox.gateway(&config).relay("forge__list_repos", json!({}))), "has changed");
}

#[test]
fn a_tool_whose_limit_has_gone_stale_is_withheld() {
    let sandbox = Sandbox::new();
    let forge = forge(&sandbox);
    let mut session = serve(&sandbox, &forge, &format!("{HIDE}fingerprint = '0'"));
    let refusal = session.relay("forge__list_repos", json!({"org_name": "x"}));
    assert_has(error_text(&refusal), "override no longer fits");
    session.process.await_log("then set fingerprint = ");
    assert!(forge.calls().is_empty());
}

#[test]
fn a_gate_does_not_pass_without_a_withheld_tool() {
    let sandbox = Sandbox::new();
    sandbox.config(CONFIG, &forge(&sandbox).toml());
    sandbox.server("forge", [repos("List repos"), tool("tidy", "Delete old branches")]);
    sandbox.write("fits", HIDE).write("stale", format!("{HIDE}fingerprint = '0'"));
    for input in [&["tools"][..], &["--config", CONFIG]] {
        let audit = |flags: &[&str]| sandbox.run(&[&["audit"], input, flags].concat());
        audit(&["--overrides", "fits", "--budget", "100000"]).ok();
        audit(&["--overrides", "stale"]).ok();
        let gated = audit(&["--overrides", "stale", "--budget", "100000"]);
        assert_has(gated.error(), "withhold these: forge__list_repos");
    }
}
