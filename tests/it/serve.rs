//! `serve` on stdio.

use insta::assert_snapshot;
use serde_json::{Value, json};
use toolcrib_catalog::tokens;

use crate::support::*;

#[test]
fn the_one_listed_tool_is_read_only_and_names_the_servers() {
    let list = Session::start(&Sandbox::new(), &[EXAMPLES]).request("tools/list", json!({}));
    assert_eq!(list["result"]["tools"][0]["annotations"]["readOnlyHint"], true);
    assert_snapshot!(format!("{:#}", list["result"]));
}

#[test]
fn the_listing_stays_small_however_many_servers_there_are() {
    let sandbox = Sandbox::new();
    sandbox.server("all", (0..2_000).map(|n| json!({"name": "t", "server": format!("team-{n}-service")})));
    let list = Session::start(&sandbox, &["tools"]).request("tools/list", json!({})).to_string();
    assert_has(&list, " more.");
    assert!(tokens::count(&list) <= 450, "{list}");
}

#[test]
fn wrong_arguments_are_errors_that_a_model_can_act_on() {
    let mut session = Session::start(&Sandbox::new(), &[EXAMPLES]);
    let wrong = [
        json!({}),
        json!({"q": "x"}),
        json!({"query": 1}),
        json!({"query": "x", "offset": -1}),
        json!({"query": "x", "server": "chta"}),
    ];
    let results = wrong.map(|arguments| session.call("find_tools", arguments));
    assert!(results.iter().all(|result| result["isError"] == true));
    assert_snapshot!(
        results
            .iter()
            .map(|result| result["content"][0]["text"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    );

    let sloppy = session
        .call("find_tools", json!({"query": "email", "server": "", "offset": null, "max_tokens": "200"}));
    assert_eq!(sloppy["isError"], false);
    assert_has(session.find("zzzz"), "No tool matches");
    assert_eq!(session.request("tools/call", json!({"name": "nope"}))["error"]["code"], -32602);
}

#[test]
fn definitions_come_back_exactly_as_they_were_written() {
    let definition =
        r#"{"z":1.5,"name":"ping","inputSchema":{"type":"object","b":null,"a":[]},"x-vendor":{"k":"ü"}}"#;
    let sandbox = Sandbox::new();
    sandbox.write("s.json", definition);
    let mut session = Session::start(&sandbox, &["s.json", "--definitions"]);
    assert_has(session.find("ping"), definition);
    assert_eq!(serde_json::from_str::<Value>(&session.find("zzzz")).unwrap()["tools"], json!([]));
}

#[test]
fn changed_files_are_picked_up_and_a_broken_edit_is_not() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("apple", ""), tool("banana", "")]);
    let mut session = Session::start(&sandbox, &["tools"]);
    assert_has(session.find("apple"), "s__apple");

    sandbox.server("s", [tool("banana", "")]).server("new", [tool("cherry", "")]);
    eventually(|| {
        session.find("cherry").contains("new__cherry") && !session.find("apple").contains("s__apple")
    });

    sandbox.write("tools/s.json", "{\"tools\": [{\"name\": \"ban");
    session.process.await_log("keeping the last good catalog: cannot read tools/s.json");
    assert_has(session.find("banana"), "s__banana");

    sandbox.server("s", [tool("damson", "")]);
    eventually(|| session.find("damson").contains("s__damson"));
}

#[test]
fn it_exits_cleanly_when_the_client_leaves() {
    assert_eq!(Sandbox::new().run(&["serve", EXAMPLES]).ok(), "");
    assert_has(Sandbox::new().run(&["serve", "-"]).error(), "stdin carries the protocol");
}
