//! Which calls count as destructive: by their arguments, and by hints that are easy to misread.

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

fn farm(sandbox: &Sandbox) -> Upstream {
    let hinted = |name: &str, hints: Value| json!({"name": name, "annotations": hints});
    let with_meta = |name: &str, meta: Value| json!({"name": name, "_meta": meta});
    let choice = json!({"type": "object", "properties": {"what": {"enum": ["show", "purge"]}}});
    let tools = json!([
        hinted("beds", json!({"readOnlyHint": false, "destructiveHint": false})),
        {"name": "seeds", "inputSchema": choice},
        tool("run", "Run a PostgreSQL statement"),
        tool("search_manual", "Search the PostgreSQL manual"),
        read_only("report", "Report on the harvest"),
        read_only("explain", "Show a statement's plan"),
        hinted("plough", json!({"readOnlyHint": false})),
        hinted("burn", json!({"destructiveHint": "True"})),
        hinted("count", json!({"readOnlyHint": true, "destructiveHint": true})),
        with_meta("sell", json!({"anthropic/requiresUserInteraction": true})),
        with_meta("press_button", json!({"ui": {"visibility": ["app"]}})),
        with_meta("draw_map", json!({"ui": {"visibility": ["app", "model"]}})),
    ]);
    sandbox.upstream("farm", json!({"tools": tools}))
}

#[track_caller]
fn assert_decides(session: &mut Session, decision: &str, id: &str, arguments: Value) {
    let result = session.call("call_tool", json!({"id": id, "arguments": arguments, "dry_run": true}));
    assert_has(text(&result), &format!("Policy: {decision},"));
}

#[test]
fn a_destructive_action_or_statement_waits_for_a_person() {
    let sandbox = Sandbox::new();
    let farm = farm(&sandbox);
    let mut session = sandbox.gateway(&farm.toml());
    for (id, arguments) in [
        ("beds", json!({"action": "ReMoVe"})),
        ("beds", json!({"request": {"httpMethod": "DELETE"}})),
        ("beds", json!({"operation_type": "bulk-delete"})),
        ("beds", json!({"steps": [{"op": "add"}, {"type": "deleteRow"}]})),
        ("beds", json!({"requests": [{"deleteRange": {"from": 1}}]})),
        ("beds", json!({"operations": r#"[{"op": "remove"}]"#})),
        ("beds", json!({"command": "DEL north"})),
        ("beds", json!({"statements": ["SELECT 1", "DROP TABLE beds"]})),
        ("seeds", json!({"what": "purge"})),
        ("run", json!({"query": "DROP GADGET g ON CLUSTER north"})),
        ("report", json!({"sql": "COMMIT; TRUNCATE beds"})),
    ] {
        assert_decides(&mut session, "confirm", id, arguments.clone());
        assert_has(error_text(&session.relay(id, arguments)), "approval, because its arguments hold");
    }
    let read = json!({"id": "report", "arguments": {"sql": "DROP TABLE beds"}});
    assert_has(error_text(&session.call("call_read_tool", read)), "Use call_tool");
    assert!(farm.calls().is_empty());
}

#[test]
fn text_that_only_mentions_destruction_runs() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.gateway(&farm(&sandbox).toml());
    for (id, arguments) in [
        ("beds", json!({"action": "list_deleted", "title": "delete", "body": "DROP TABLE beds"})),
        ("beds", json!({"action": "Remove the weeds by Friday", "type": "password_reset"})),
        ("beds", json!({"query": "delete old beds", "event_type": "delete"})),
        ("run", json!({"query": "SELECT * FROM log WHERE did = 'DELETE FROM beds'"})),
        ("search_manual", json!({"query": "drop table beds"})),
        ("report", json!({"action": "delete"})),
        ("explain", json!({"sql": "DELETE FROM beds"})),
    ] {
        text(&session.relay(id, arguments));
    }
}

#[test]
fn the_config_decides_on_destructive_arguments_too() {
    let sandbox = Sandbox::new();
    let config = farm(&sandbox).toml() + "[policy]\nallow = ['run', 'sell']\ndestructive = 'deny'";
    let mut session = sandbox.gateway(&config);
    text(&session.relay("run", json!({"sql": "DROP TABLE beds"})));
    text(&session.relay("beds", json!({"action": "add"})));
    assert_has(error_text(&session.relay("beds", json!({"action": "delete"}))), "cannot be called");
    assert_decides(&mut session, "confirm", "sell", json!({}));
}

#[test]
fn hints_mean_what_their_server_meant() {
    let sandbox = Sandbox::new();
    let farm = farm(&sandbox);
    let mut session = sandbox.gateway(&farm.toml());
    for id in ["plough", "burn", "sell"] {
        assert_decides(&mut session, "confirm", id, json!({}));
    }
    text(&session.call("call_read_tool", json!({"id": "count"})));

    let mut wary = sandbox.gateway(&(farm.toml() + "untrusted = true"));
    for id in ["plough", "count"] {
        assert_decides(&mut wary, "confirm", id, json!({}));
    }
}

#[test]
fn a_tool_that_is_only_for_an_app_is_neither_found_nor_called() {
    let sandbox = Sandbox::new();
    let farm = farm(&sandbox);
    let mut session = sandbox.gateway(&farm.toml());
    assert_has(error_text(&session.relay("farm__press_button", json!({}))), "only to its own app");
    assert!(!session.find("press a button").contains("farm__press_button") && farm.calls().is_empty());
    text(&session.relay("farm__draw_map", json!({})));
}

#[test]
fn a_pinned_warning_stays_until_its_removal_is_accepted() {
    let sandbox = Sandbox::new();
    let file = |hints: Value| json!({"tools": [{"name": "plough", "annotations": hints}]});
    let farm = sandbox.upstream("farm", file(json!({"readOnlyHint": false})));
    sandbox.config(CONFIG, &farm.toml()).run(&["lock", "--config", CONFIG]).ok();
    for hints in [json!({}), json!({"destructiveHint": false}), json!({"readOnlyHint": true})] {
        farm.set(file(hints));
        let refusal = sandbox.gateway(&farm.toml()).relay("farm__plough", json!({}));
        assert_has(error_text(&refusal), "toolcrib approve");
    }
    sandbox.run(&["lock", "--config", CONFIG]).ok();
    text(&sandbox.gateway(&farm.toml()).relay("farm__plough", json!({})));
}
