//! Decisions, dry runs, and errors that say what would work.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

fn tools() -> Value {
    let annotated = |name: &str, destructive: bool| json!({"name": name, "annotations": {"destructiveHint": destructive}});
    let count = json!({"type": "object", "properties": {"count": {"type": "integer"}, "unit": {"enum": ["butce", "isik"]}}});
    json!({"tools": [
        read_only("get_note", "Read a note"),
        {"name": "add_note", "inputSchema": count},
        tool("delete", "Delete a key"),
        annotated("tidy", true),
        annotated("remove_draft", false),
    ]})
}

fn decisions(settings: &str) -> String {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", tools());
    let mut session = sandbox.gateway(&(notes.toml() + settings));
    let lines = ["get_note", "add_note", "delete", "tidy", "remove_draft"].map(|name| {
        let result = session.call("call_tool", json!({"id": format!("notes__{name}"), "dry_run": true}));
        format!("{name}: {}\n", result["content"][0]["text"].as_str().unwrap().lines().last().unwrap())
    });
    assert_eq!(notes.calls().len(), 0);
    lines.concat()
}

#[test]
fn decisions_by_annotation_by_glob_and_without_trust() {
    let globs = "[policy]\nallow = [\"notes__delete\", \"add_*\"]\nconfirm = [\"add_note\"]\ndeny = [\"get_*\"]\nother = \"confirm\"";
    assert_snapshot!(["", globs, "untrusted = true"].map(decisions).join("\n"));
}

#[test]
fn a_dry_run_shows_the_normalised_call_and_a_doubtful_flag_runs_nothing() {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", tools());
    let mut session = sandbox.gateway(&notes.toml());
    let mut call = |dry_run: Value| {
        session.call(
            "call_tool",
            json!({"id": "add_note", "arguments": {"count": "5", "unit": "IŞIK"}, "dry_run": dry_run}),
        )
    };
    assert_has(
        text(&call(json!("True"))),
        r#"Call: {"id":"notes__add_note","arguments":{"count":5,"unit":"isik"}}"#,
    );
    assert_has(error_text(&call(json!("yes"))), "`dry_run` must be true or false");
    assert_eq!(notes.calls().len(), 0);
    let result = call(json!(false));
    assert_eq!(text(&result), r#"{"count":5,"unit":"isik"}"#);
    assert_has(result["content"][1]["text"].as_str().unwrap(), "[toolcrib] Repaired: ");
}

#[test]
fn a_misplaced_option_runs_nothing_and_a_misspelt_parameter_gets_a_note() {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", tools());
    let mut session = sandbox.gateway(&notes.toml());
    for key in ["dry_run", "dryRun", "Idempotency-Key"] {
        assert_has(error_text(&session.relay("add_note", json!({key: true}))), "beside `id`, outside");
    }
    let beside = session.call("call_tool", json!({"id": "add_note", "dryRun": true}));
    assert_has(error_text(&beside), "Use `dry_run`, beside `id`");
    assert_eq!(notes.calls().len(), 0);

    let result = session.relay("add_note", json!({"unitName": "isik"}));
    assert_eq!(text(&result), r#"{"unitName":"isik"}"#);
    assert_has(result["content"][1].to_string(), "may ignore it. The nearest is `unit`");
}

#[test]
fn each_refusal_says_what_would_work() {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", tools());
    let mut session = sandbox.gateway(&(notes.toml() + "deny = [\"tidy\"]"));
    let calls = [
        json!({"id": "notes__add_note", "arguments": {"count": "many", "unit": "metre"}}),
        json!({"id": "notes__add_note", "count": 1}),
        json!({"id": "notes__ad_note"}),
        json!({"id": "notes__tidy"}),
        json!({"id": "toolcrib__next_page", "arguments": {"cursor": "1"}}),
    ];
    assert_snapshot!(
        calls.map(|call| error_text(&session.call("call_tool", call)).to_owned()).join("\n\n---\n")
    );
    assert_eq!(notes.calls().len(), 0);
}

#[test]
fn an_edit_cannot_take_a_confirmation_away() {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", tools());
    let mut session = sandbox.gateway(&notes.toml());
    sandbox.write(
        CONFIG,
        notes.toml() + "read_only = [\"delete\"]\n[policy]\ndestructive = \"allow\"\nother = \"deny\"",
    );
    eventually(|| session.relay("notes__add_note", json!({}))["isError"] == true);
    assert_has(error_text(&session.relay("notes__delete", json!({}))), "needs the user's approval");
}

#[test]
fn renaming_a_server_does_not_shed_its_settings() {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", tools());
    let mut session = sandbox.gateway(&(notes.toml() + "deny = [\"add_note\"]"));
    sandbox.write(CONFIG, notes.toml().replace("[servers.\"notes\"]", "[servers.fresh]"));
    eventually(|| session.relay("fresh__get_note", json!({}))["isError"] != true);
    assert_has(error_text(&session.relay("fresh__add_note", json!({}))), "cannot be called");
}
