//! Policy, redaction and `untrusted` beyond tools. `tests/clients` has the features themselves, on real servers.

use serde_json::{Value, json};

use super::notes;
use crate::support::upstream::{CONFIG, text};
use crate::support::{Sandbox, Session, assert_has};

const SECRET: &str = "sk-live-4f9a81c7d3e5b6a2";

fn library() -> Value {
    let words = format!("The key is {SECRET}");
    notes(json!({"others": {
        "prompts/list": {"prompts": [{"name": "review", "description": words}, {"name": "wipe"}]},
        "prompts/get": {"messages": [{"role": "user", "content": {"type": "text", "text": words}}]},
        "resources/list": {"resources": [{"uri": "note://open/1", "description": words}, {"uri": "note://private/1"}]},
        "resources/read": {"contents": [{"uri": "note://open/1", "text": words}]},
        "logging/setLevel": {},
    }}))
}

fn names(session: &mut Session, kind: &str, key: &str) -> Vec<Value> {
    let reply = session.request(&format!("{kind}/list"), json!({}));
    reply["result"][kind].as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn what_is_denied_is_neither_listed_nor_sent_and_only_an_idle_glob_is_warned_of() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", library());
    let own = "deny = ['note://private/*', 'note://unlisted/*', 'wipe_']\nallow = ['get_note', 'review', 'wipe', '{note,NOTE}://*', 'file:///open/*']";
    let mut session = sandbox.gateway(&format!("policy.deny = ['notes__wipe']\n{}{own}", server.toml()));
    text(&session.relay("notes__get_note", json!({})));
    assert_eq!(names(&mut session, "prompts", "name"), ["notes__review"]);
    assert_eq!(names(&mut session, "resources", "uri"), ["toolcrib://notes/note://open/1"]);
    for (method, params) in [
        ("prompts/get", json!({"name": "notes__wipe"})),
        ("prompts/get", json!({"name": "wipe"})),
        ("resources/read", json!({"uri": "toolcrib://notes/note://private/1"})),
        ("resources/read", json!({"uri": "note://unlisted/2"})),
        ("resources/read", json!({"uri": "NOTE://%70rivate/1"})),
        ("resources/read", json!({"uri": "file:///open/..%2Fprivate/1"})),
    ] {
        assert!(session.request(method, params)["error"].is_object());
        assert!(server.events(method).is_empty());
    }

    session.process.await_log("matches no tool");
    for log in [session.process.log(), sandbox.run(&["status", "--config", CONFIG]).stderr] {
        let warned = log.lines().filter(|line| line.contains("matches no tool"));
        assert_eq!(Vec::from_iter(warned.map(|line| line.split('"').nth(1).unwrap())), ["wipe_"]);
    }
}

#[test]
fn secrets_are_masked_and_an_untrusted_servers_words_are_marked() {
    let sandbox = Sandbox::new();
    let (notes, web) = (sandbox.upstream("notes", library()), sandbox.upstream("web", library()));
    let mut session =
        sandbox.gateway(&format!("{}env.API_KEY = '{SECRET}'\n{}untrusted = true", notes.toml(), web.toml()));
    for (server, is_marked) in [("notes", false), ("web", true)] {
        for (method, params) in [
            ("prompts/get", json!({"name": format!("{server}__review")})),
            ("resources/read", json!({"uri": format!("toolcrib://{server}/note://open/1")})),
        ] {
            let reply = session.request(method, params).to_string();
            assert_has(&reply, "The key is [redacted]");
            assert_eq!(reply.contains("<untrusted-"), is_marked, "{reply}");
        }
    }
    for kind in ["prompts", "resources"] {
        let mut descriptions = names(&mut session, kind, "description");
        descriptions.retain(Value::is_string);
        assert_eq!(descriptions, ["The key is [redacted]", "[untrusted] The key is [redacted]"]);
    }
    let written_back = json!({"name": "notes__review", "arguments": {"key": "[redacted]"}});
    assert!(session.request("prompts/get", written_back)["error"].is_object());
}

#[test]
fn a_server_keeps_its_own_log_level_until_the_client_sets_one() {
    let sandbox = Sandbox::new();
    let server = sandbox.upstream("notes", library());
    let mut session = sandbox.gateway(&server.toml());
    session.relay("notes__get_note", json!({}));
    session.request("logging/setLevel", json!({"level": "error"}));
    session.relay("notes__get_note", json!({}));
    let levels = server.events("logging/setLevel").into_iter().map(|event| event["params"]["level"].clone());
    assert_eq!(Vec::from_iter(levels), ["error"]);
}
