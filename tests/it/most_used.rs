//! The tools that are listed directly because the user calls them most.

use serde_json::{Value, json};

use crate::support::upstream::{CONFIG, read_only};
use crate::support::*;

const LONG: &str = "get.the.quarterly.revenue.figures.for.every.region";

fn configure(sandbox: &Sandbox, keys: &str) {
    let mut tools = Vec::from(["daily", "rare", "broken", LONG].map(|name| read_only(name, "Reads")));
    tools.push(read_only("wordy", &"Reads a great deal. ".repeat(500)));
    let failure = json!({"result": {"isError": true, "content": []}});
    let scripts = json!({"broken": [failure, failure, failure]});
    let server = sandbox.upstream("desk", json!({"tools": tools, "scripts": scripts}));
    sandbox.write(CONFIG, format!("{}{keys}", server.toml()));
}

fn start(sandbox: &Sandbox) -> Session {
    Session::start(sandbox, &["--config", CONFIG])
}

fn listed(session: &mut Session) -> Vec<String> {
    let tools = session.request("tools/list", json!({}))["result"]["tools"].take();
    let names = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
    names.filter(|name| name.starts_with("desk")).collect()
}

#[test]
fn tools_that_work_often_and_fit_are_listed_from_the_next_start() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "");
    let mut session = start(&sandbox);
    for (name, calls) in [("daily", 4), (LONG, 3), ("wordy", 5), ("broken", 3), ("rare", 2)] {
        for _ in 0..calls {
            session.relay(&format!("desk__{name}"), json!({}));
        }
    }
    assert_eq!(listed(&mut session), [""; 0]);
    drop(session.process.child.stdin.take());
    session.process.child.wait().unwrap();

    let mut session = start(&sandbox);
    let names = listed(&mut session);
    let [daily, long] = &names[..] else { panic!("{names:?}") };
    assert_eq!(daily, "desk__daily");
    assert!(long.len() <= 48 && long.starts_with("desk__get_the_quarterly_"), "{long}");

    let status = sandbox.run(&["status", "--config", CONFIG, "--format", "json"]).ok();
    let why = &serde_json::from_str::<Value>(&status).unwrap()["most_used"][0];
    assert_eq!((&why["id"], &why["calls"]), (&json!("desk__daily"), &json!(4)));
    assert_has(sandbox.run(&["status", "--config", CONFIG]).ok(), "desk__daily: 4 calls in ");
    assert_eq!(session.call(long, json!({"text": "a"}))["content"][0]["text"], r#"{"text":"a"}"#);

    for (keys, count) in [("[search]\nlisted = 1", 1), ("[search]\nlisted = 0", 0), ("untrusted = true", 0)] {
        configure(&sandbox, keys);
        assert_eq!(listed(&mut start(&sandbox)).len(), count, "{keys}");
    }
}
