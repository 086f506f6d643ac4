//! What the console shows of a running gateway: servers that are checked, what is listed, and approvals.

use super::*;
use crate::support::upstream::*;
use crate::support::*;

#[test]
fn a_check_finds_a_break_and_a_repair_and_spares_a_child_that_was_called() {
    let sandbox = Sandbox::new();
    let (working, broken) = (json!({"tools": [tool("get", "")]}), json!({"start": ["crash"]}));
    let [idle, own, shared] = ["idle", "own", "shared"].map(|name| sandbox.upstream(name, working.clone()));
    let config = format!("{}{}{}shared = true", idle.toml(), own.toml(), shared.toml());
    let server = serve(sandbox.write(CONFIG, config));
    let client = Client::of(&server);
    let states = |query| each(&client.get(&format!("/v1/servers{query}")).data()["servers"], "state");
    for id in ["own__get", "shared__get"] {
        client.call(id, json!({})).data();
    }
    eventually(|| states("") == ["ok"; 3]);
    let called = || [&own, &shared].map(Upstream::starts);
    let starts = called();

    idle.set(broken);
    eventually(|| states("?check=true") == ["down", "ok", "ok"]);
    idle.set(working);
    eventually(|| states("?check=true") == ["ok"; 3]);
    assert_eq!(called(), starts);

    shared.set(json!({"list": [{"error": {"code": -32603, "message": "the disk is full"}}]}));
    eventually(|| states("?check=true") == ["ok", "ok", "down"]);
    client.call("shared__get", json!({})).data();
    assert_eq!(called(), starts);
}

#[test]
fn a_token_is_shown_the_listed_tools_prompts_and_resources_of_its_scope() {
    let sandbox = Sandbox::new();
    let file = json!({"tools": [tool("get", "")], "others": {
        "prompts/list": {"prompts": [{"name": "review", "description": "Review a note"}, {"name": "wipe"}]},
        "resources/list": {"resources": [{"uri": "note://1"}]},
        "resources/templates/list": {"resourceTemplates": [{"uriTemplate": "note://{id}"}]},
    }});
    let [notes, payroll] = ["notes", "payroll"].map(|name| sandbox.upstream(name, file.clone()).toml());
    let keys = "policy.deny = ['wipe']\naliases.note = 'notes__get'\naliases.pay = 'payroll__get'";
    sandbox.write(CONFIG, format!("{keys}\n{notes}{payroll}"));
    let secret = token(&sandbox, &["agent", "--server", "notes"]);
    let server = serve(&sandbox);
    let listed = || Client::holding(&server, &secret).get("/v1/listed").data();
    eventually(|| listed()["tools"] != json!([]) && listed()["prompts"] != json!([]));
    let listed = listed();
    assert_eq!(
        listed["tools"],
        json!([{"name": "note", "id": "notes__get", "server": "notes", "calls": null}])
    );
    let prompt =
        json!({"server": "notes", "name": "notes__review", "title": null, "description": "Review a note"});
    assert_eq!(listed["prompts"], json!([prompt]));
    assert_eq!(each(&listed["resources"], "server"), ["notes", "notes"]);
}

#[test]
fn a_token_is_shown_only_its_own_waiting_calls() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, sandbox.upstream("db", json!({"tools": [tool("delete", "")]})).toml());
    let secrets = ["ann", "bob"].map(|name| token(&sandbox, &[name]));
    let server = serve(&sandbox);
    let [ann, bob] = secrets.map(|secret| Client::holding(&server, &secret));
    let code = ann.call("db__delete", json!({"row": 7})).body["error"]["approval_code"].take();
    let waiting = ann.get("/v1/approvals").data()["waiting"].take();
    assert_eq!((&waiting[0]["code"], each(&waiting, "token")), (&code, vec!["ann".to_owned()]));
    assert_has(&each(&waiting, "question")[0], "\"row\": 7");
    assert_eq!(bob.get("/v1/approvals").data(), json!({"waiting": [], "always": []}));
    ann.post("/v1/approvals", json!({"code": code})).failure(405, "method_not_allowed");
}

#[test]
fn whoever_a_proxy_lets_in_is_not_shown_the_users_waiting_calls() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, sandbox.upstream("db", json!({"tools": [tool("delete", "")]})).toml());
    assert_has(sandbox.run(&["call", "db__delete", "{}", "--config", CONFIG]).error(), "toolcrib approve");
    let waiting = |flags: &[&str]| {
        let server = HttpServer::start(&sandbox, &[&["--config", CONFIG], flags].concat());
        Client::of(&server).get("/v1/approvals").data()["waiting"].as_array().unwrap().len()
    };
    assert_eq!(waiting(&[]), 1);
    assert_eq!(waiting(&["--allow-host", "tools.example.com", "--proxy-authenticates"]), 0);
}
