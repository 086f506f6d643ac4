//! The log of searches and calls, and what an audit makes of it.

use serde_json::{Value, json};

use crate::support::upstream::{CONFIG, read_only};
use crate::support::*;

const SECRET: &str = "hunter2-4f9a81c7d3e5";

/// Serves 40 tools, with these tables in the config.
fn serve(sandbox: &Sandbox, tables: &str) -> Session {
    let named =
        [("get_note", "Read a note"), ("get_forecast", "Weather forecast"), ("list_tags", "List tags")];
    let mut tools = Vec::from(named.map(|(name, description)| read_only(name, description)));
    tools.extend((0..37).map(|number| read_only(&format!("spare{number}"), "Kept in reserve")));
    let failure =
        json!([{"result": {"isError": true, "content": [{"type": "text", "text": "private result"}]}}]);
    let server = sandbox.upstream("desk", json!({"tools": tools, "scripts": {"get_forecast": failure}}));
    sandbox.gateway(&format!("{}env.API_TOKEN = '{SECRET}'\n{tables}", server.toml()))
}

/// Uses two of the tools, then quits as a client does.
fn work(mut session: Session) {
    // A call waits for the server's list, however long that takes.
    session.call("call_tool", json!({"id": "desk__get_note", "dry_run": true}));
    session.find("read a note");
    session.find("weather forecast");
    session.relay("get_note", json!([1]));
    session.relay("desk__get_note", json!({"text": "private argument"}));
    session.relay("desk__get_forecast", json!({}));
    session.relay("desk__send_fax", json!({}));
    session.find("list tags");
    session.find(&format!("<b>zebra</b> {SECRET}"));
    drop(session.process.child.stdin.take());
    assert!(session.process.child.wait().unwrap().success(), "{}", session.process.log());
}

fn events(sandbox: &Sandbox, config: &str) -> Vec<Value> {
    let log = sandbox.run(&["usage", "--config", config]).ok();
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn audit(sandbox: &Sandbox, format: &str) -> Run {
    sandbox.run(&["audit", "--config", CONFIG, "--format", format])
}

#[test]
fn a_call_is_logged_with_its_outcome_and_its_search_and_nothing_private() {
    let sandbox = Sandbox::new();
    work(serve(&sandbox, ""));
    let events = events(&sandbox, CONFIG);
    assert_eq!(
        (&events[0]["query"], &events[0]["shown"][0]),
        (&json!("read a note"), &json!("desk__get_note"))
    );
    let calls = events.iter().filter(|event| event["event"] == "call");
    assert_eq!(
        Value::from_iter(calls.map(|call| json!([call["id"], call["outcome"], call["search"]]))),
        json!([
            ["desk__get_note", "invalid", 1],
            ["desk__get_note", "ok", 1],
            ["desk__get_forecast", "tool_error", 2],
            ["desk__send_fax", "unknown_tool", null]
        ])
    );
    let state = sandbox.stored();
    assert!(state.contains("zebra"));
    assert!([SECRET, "private argument", "private result"].iter().all(|private| !state.contains(private)));
}

#[test]
fn an_audit_prices_the_tools_that_were_never_called() {
    let sandbox = Sandbox::new();
    work(serve(&sandbox, ""));
    let report = audit(&sandbox, "json").json();
    let (usage, tools) = (&report["usage"], report["tools"].as_array().unwrap());
    let uncalled = tools.iter().filter(|tool| !tool["name"].as_str().unwrap().starts_with("get_"));
    let tokens: u64 = uncalled.map(|tool| tool["tokens"].as_u64().unwrap()).sum();
    assert_eq!(usage["never_called"], json!({"tool_count": 38, "tokens": tokens}));
    assert_eq!(usage["never_found"]["tool_count"], 37);
    for (id, failures) in [("list_tags", [1, 0, 0]), ("get_note", [0, 1, 0]), ("get_forecast", [0, 0, 1])] {
        let tool = usage["tools"]
            .as_array()
            .unwrap()
            .iter()
            .find(|tool| tool["id"] == format!("desk__{id}"))
            .unwrap();
        assert_eq!(
            json!([tool["found_not_called"], tool["called_wrongly"], tool["not_recovered"]]),
            json!(failures)
        );
    }

    let text = audit(&sandbox, "text").ok();
    let section: Vec<_> = text.lines().skip_while(|line| !line.starts_with("Use over")).take(12).collect();
    // These figures move with the wording of toolcrib's own tools.
    insta::with_settings!({filters => vec![(r"[\d,]+ tokens more: about [\d,]+", "[more]"), (r"\+\d+%", "[change]")]}, {
        insta::assert_snapshot!(section.join("\n"));
    });
    assert_has(audit(&sandbox, "markdown").ok(), "`\"<b>zebra</b> [redacted]\"` (1)");
    assert_has(audit(&sandbox, "html").ok(), r"\u003cb>zebra");
}

#[test]
fn each_logged_search_sends_the_conversation_again() {
    let sandbox = Sandbox::new();
    work(serve(&sandbox, ""));
    let report = |context| {
        sandbox
            .run(&["audit", "--config", CONFIG, "--format", "json", "--model", "gpt-5", "--context", context])
            .json()
    };
    let (bare, long) = (report("0"), report("10k"));
    let added = |saving: &str, side: &str| {
        long["usage"][saving][side].as_i64().unwrap() - bare["usage"][saving][side].as_i64().unwrap()
    };
    // Three calls of tools that exist and a last request, against four searches and a wrong id besides.
    assert_eq!(bare["usage"]["saving"]["all_listed"], 4 * bare["total_tokens"].as_u64().unwrap());
    assert_eq!([added("saving", "all_listed"), added("saving", "with_search")], [40_000, 90_000]);
    assert_eq!(added("saving", "saved"), -50_000);
    assert_eq!(
        [added("cached_saving", "all_listed"), added("cached_saving", "with_search")],
        [13_000, 18_000]
    );
}

#[test]
fn the_log_is_capped_belongs_to_its_config_and_can_be_deleted() {
    let sandbox = Sandbox::new();
    work(serve(&sandbox, "[usage]\nmax_entries = 3"));
    assert!(events(sandbox.config("other.toml", ""), "other.toml").is_empty());
    sandbox.run(&["usage", "--config", "other.toml", "--clear"]).ok();
    assert_eq!(events(&sandbox, "./toolcrib.toml").len(), 3);
    sandbox.run(&["usage", "--config", CONFIG, "--clear"]).ok();
    assert!(events(&sandbox, CONFIG).is_empty());
    assert!(audit(&sandbox, "json").json().get("usage").is_none());
}

#[test]
fn nothing_is_logged_when_switched_off_or_without_a_config() {
    let sandbox = Sandbox::new();
    work(Session::start(&sandbox, &[EXAMPLES]));
    sandbox.run(&["audit", EXAMPLES]).ok();
    assert!(!sandbox.path(".state").exists());
    work(serve(&sandbox, "[usage]\nenabled = false"));
    assert!(events(&sandbox, CONFIG).is_empty());
}

#[test]
fn a_store_that_cannot_be_used_costs_only_the_log() {
    // tests/clients/test_replicas.py takes a shared store down.
    if shared_store().is_some() {
        return;
    }
    let sandbox = Sandbox::new();
    let mut session = serve(sandbox.write(".state", "not a folder"), "");
    upstream::text(&session.relay("desk__get_note", json!({})));
    session.process.await_log("usage is not being logged");
    let report = audit(&sandbox, "text");
    assert_has(&report.stderr, "usage is left out");
    report.ok();
}
