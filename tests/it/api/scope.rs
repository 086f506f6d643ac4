//! A token's holder must not be able to tell the server from one that has only what is in the scope.

use super::*;
use crate::support::upstream::*;
use crate::support::*;

/// A tool's server, name and whether it only reads.
type Spec = (&'static str, &'static str, bool);

const TOOLS: [Spec; 9] = [
    ("notes", "get_note", true),
    ("notes", "get_notes", true),
    ("notes", "search", true),
    ("notes", "edit_note", false),
    ("payroll", "get_note", true),
    ("payroll", "get_salary", true),
    ("payroll", "search", false),
    ("payroll", "raise_salary", false),
    ("payroll", "erase_salary", false),
];

/// A config with the tools that `has` accepts, a tool that is denied, aliases, and perhaps a server that is down.
fn world(has: impl Fn(&Spec) -> bool, with_vault: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    let specs: Vec<_> = TOOLS.into_iter().filter(has).collect();
    let mut config = String::from("policy.deny = ['erase_*']\n");
    for (server, name, _) in
        specs.iter().filter(|(_, name, _)| name.ends_with("_salary") || *name == "edit_note")
    {
        config += &format!("aliases.{name} = '{server}__{name}'\n");
    }
    for server in ["notes", "payroll"] {
        let define = |&(_, name, reads): &Spec| {
            (if reads { read_only } else { tool })(name, &name.replace('_', " a "))
        };
        let tools: Vec<_> = specs.iter().filter(|spec| spec.0 == server).map(define).collect();
        if !tools.is_empty() {
            config += &sandbox.upstream(server, json!({"tools": tools})).toml();
        }
    }
    config += if with_vault { "[servers.vault]\ncommand = 'no-such-program'\n" } else { "" };
    sandbox.write(CONFIG, config);
    sandbox
}

/// What every route and every MCP tool says to a caller who asks for everything.
fn transcript(client: &Client) -> Vec<(String, u16, Value)> {
    client.get("/v1/audit").data();
    let mut said = Vec::new();
    let mut note = |asked: String, reply: Reply| said.push((asked, reply.status, reply.body));
    let formats = ["text", "anthropic", "openai", "definitions"];
    let mut paths = Vec::from(
        ["servers", "listed", "approvals", "audit", "prune", "openapi.json", "nothing"].map(str::to_owned),
    );
    paths.extend(formats.map(|format| format!("tools?format={format}")));
    for query in ["salary", "note", "zzzz", "search", "payroll__get_salary", "get_salry"] {
        let formats = formats.map(|format| format.replace("openai", "openai&call_id=1"));
        paths.extend(formats.map(|format| format!("find?query={query}&format={format}&explain=true")));
        note(format!("find_tools {query}"), client.mcp_call("find_tools", json!({"query": query})));
    }
    for server in ["notes", "payroll", "payrol", "vault"] {
        let search = json!({"query": "get", "server": server});
        note(format!("find {search}"), client.post("/v1/find", search.clone()));
        note(format!("find_tools {search}"), client.mcp_call("find_tools", search));
    }
    let ids = TOOLS.iter().flat_map(|(server, name, _)| [format!("{server}__{name}"), (*name).to_owned()]);
    for id in ids.chain(["payroll__get_salry", "vault__open"].map(str::to_owned)) {
        paths.push(format!("tools/{id}"));
        note(format!("call {id}"), client.call(&id, json!({})));
        note(format!("rehearse {id}"), client.post("/v1/call", json!({"id": id, "dry_run": true})));
        note(format!("listed {id}"), client.mcp_call(&id, json!({})));
        for wrapper in ["call_tool", "call_read_tool"] {
            note(format!("{wrapper} {id}"), client.mcp_call(wrapper, json!({"id": id})));
            note(format!("call {wrapper} {id}"), client.call(wrapper, json!({"id": id})));
        }
    }
    let mut metrics = client.get("/metrics");
    let is_about_catalog =
        |line: &&str| ["toolcrib_tools ", "toolcrib_servers_"].iter().any(|name| line.starts_with(name));
    metrics.body = metrics.body.as_str().unwrap().lines().filter(is_about_catalog).collect();
    assert_ne!(metrics.body, json!([]));
    note("metrics".into(), metrics);
    note("tools/list".into(), client.mcp("tools/list", json!({})));
    paths.into_iter().for_each(|path| note(path.clone(), client.get(&format!("/v1/{path}"))));
    said
}

#[track_caller]
fn assert_sees_only(limits: &[&str], in_scope: impl Fn(&Spec) -> bool, with_vault: bool) {
    let (whole, part) = (world(|_| true, true), world(in_scope, with_vault));
    let [limited, unlimited] = [(&whole, limits), (&part, &[][..])].map(|(sandbox, limits)| {
        let secret = token(sandbox, &[&["agent"], limits].concat());
        transcript(&Client::holding(&serve(sandbox), &secret))
    });
    // The one difference: only a token without limits is told why a server is down.
    let servers = &unlimited.iter().find(|(asked, ..)| asked == "servers").unwrap().2["data"]["servers"];
    let mut expected = json!(unlimited).to_string();
    for down in servers.as_array().unwrap().iter().filter(|server| server["state"] == "down") {
        let [error, remedy] = ["error", "remedy"].map(|field| down[field].to_string());
        expected = expected.replace(&format!("{error},\"remedy\":{remedy}"), "null,\"remedy\":null");
        let why = format!("{}; {}", &error[1..error.len() - 1], &remedy[1..remedy.len() - 1]);
        expected = expected.replace(&why, "it is down; `toolcrib status` shows the operator why");
    }
    let expected: Vec<(String, u16, Value)> = serde_json::from_str(&expected).unwrap();
    for (limited, expected) in limited.iter().zip(&expected) {
        assert_eq!(limited, expected);
    }
    assert!(!json!(limited).to_string().contains("no-such-program"));
    let ran =
        |(asked, status, _): &&(String, u16, Value)| asked.starts_with("call notes__") && *status == 200;
    assert!(limited.iter().filter(ran).count() > 0);
}

#[test]
fn by_server() {
    assert_sees_only(&["--server", "notes"], |spec| spec.0 == "notes", false);
}

#[test]
fn by_glob() {
    assert_sees_only(&["--tool", "get_note*"], |spec| spec.1.starts_with("get_note"), false);
}

#[test]
fn read_only_tools() {
    assert_sees_only(&["--read-only"], |spec| spec.2, true);
}

#[test]
fn a_server_with_no_tool_in_the_scope_is_not_named() {
    let limits = ["--server", "notes", "--server", "payroll", "--tool", "edit_*"];
    assert_sees_only(&limits, |spec| spec.1 == "edit_note", false);
}

#[test]
fn a_failed_call_tells_only_a_token_without_limits_what_the_server_printed() {
    let sandbox = Sandbox::new();
    let crash = json!([{"stderr": "while serving Kowalski\n"}, "crash"]);
    let db = sandbox.upstream("db", json!({"tools": [read_only("dump", "")], "scripts": {"dump": crash}}));
    sandbox.write(CONFIG, db.toml());
    let secrets = [token(&sandbox, &["admin"]), token(&sandbox, &["agent", "--read-only"])];
    let server = serve(&sandbox);
    let [admin, agent] = secrets.map(|secret| Client::holding(&server, &secret));
    let said = |client: &Client| client.call("db__dump", json!({})).body.to_string();
    assert_has(said(&admin), "Kowalski");
    for said in [said(&agent), said(&agent)] {
        assert!(said.contains("the server failed") && !said.contains("Kowalski"), "{said}");
    }
}

#[test]
fn all_limits_together() {
    let limits = ["--server", "notes", "--server", "vault", "--tool", "*_note", "--read-only"];
    assert_sees_only(&limits, |spec| (spec.0, spec.1) == ("notes", "get_note"), true);
}

#[test]
fn the_transcript_covers_every_route() {
    let server = HttpServer::start(&Sandbox::new(), &[EXAMPLES]);
    let document = Client::of(&server).get("/v1/openapi.json").body;
    let paths: Vec<_> = document["paths"].as_object().unwrap().keys().map(|path| &path[4..]).collect();
    assert_eq!(
        paths,
        ["find", "tools", "tools/{id}", "call", "servers", "listed", "approvals", "audit", "prune"]
    );
}

#[test]
fn pages_keys_and_usage_belong_to_one_token() {
    let sandbox = Sandbox::new();
    let tools = [read_only("dump", "Dump all"), tool("add", "")];
    let db = sandbox.upstream("db", json!({"tools": tools, "scripts": {"dump": long_result()}}));
    sandbox.write(CONFIG, db.toml());
    let secrets = ["ann", "bob"].map(|name| token(&sandbox, &[name, "--tool", "d*"]));
    let server = serve(&sandbox);
    let [ann, bob] = secrets.map(|secret| Client::holding(&server, &secret));

    let keyed = json!({"id": "db__add", "idempotency_key": "k"});
    for client in [&ann, &bob, &ann] {
        client.post("/v1/call", keyed.clone()).data();
    }
    assert_eq!(db.calls().len(), 2);

    let next = cursor(&ann.call("db__dump", json!({})).data());
    let unknown = bob.call("toolcrib__next_page", json!({"cursor": "x"})).failure(422, "invalid_arguments");
    assert_eq!(bob.post("/v1/call", next.clone()).failure(422, "invalid_arguments"), unknown);
    assert_eq!(error_text(&bob.mcp_call("call_read_tool", next.clone()).body["result"]), unknown);
    assert_has(ann.mcp_call("call_read_tool", next.clone()).body.to_string(), "Page 2 of");
    let mut search = next.clone();
    search["arguments"]["grep"] = "many".into();
    let matches = ann.post("/v1/call", search.clone()).data();
    assert_has(matches.to_string(), "4,000 matches");
    let derived = [search, cursor(&matches)];
    for call in &derived {
        assert_eq!(bob.post("/v1/call", call.clone()).failure(422, "invalid_arguments"), unknown);
    }

    // What was stored for a wider scope is gone with it.
    sandbox.write(CONFIG, sandbox.read(CONFIG).replace("\"d*\"", "\"other\""));
    eventually(|| ann.post("/v1/call", next.clone()).status == 422);
    for call in derived {
        assert_eq!(ann.post("/v1/call", call).failure(422, "invalid_arguments"), unknown);
    }
    ann.post("/v1/call", keyed).failure(404, "unknown_tool");

    bob.get("/v1/find?query=dump").data();
    let logged = || sandbox.run(&["usage", "--config", CONFIG]).ok();
    eventually(|| {
        logged().lines().any(|line| line.contains(r#""caller":"bob""#) && line.contains("\"dump\""))
    });
    assert!(bob.get("/v1/audit").data().get("usage").is_none());
}

#[test]
fn a_caller_from_elsewhere_cannot_approve_its_own_call() {
    for has_token in [true, false] {
        let sandbox = Sandbox::new();
        let db = sandbox.upstream("db", json!({"tools": [tool("delete", "")]}));
        sandbox.write(CONFIG, db.toml());
        let token = has_token.then(|| token(&sandbox, &["agent"]));
        let mut args = vec!["--config", CONFIG, "--allow-host", "tools.example.com"];
        args.extend((!has_token).then_some("--proxy-authenticates"));
        let server = HttpServer::start(&sandbox, &args);
        let yes = json!({"approve": {"action": "accept", "content": {"approve": true}}});
        let call = json!({"name": "call_tool", "arguments": {"id": "db__delete"}, "inputResponses": yes, "requestState": "x"});
        let reply = Client { token, ..Client::of(&server) }.mcp("tools/call", call);
        assert_has(error_text(&reply.body["result"]), "needs the operator's approval");
        assert!(db.calls().is_empty());
    }
}

#[test]
fn tokens_of_one_name_in_two_configs_share_nothing() {
    let sandbox = Sandbox::new();
    let tools = [tool("add", ""), tool("delete", ""), read_only("dump", "")];
    let db = sandbox.upstream("db", json!({"tools": tools, "scripts": {"dump": long_result()}}));
    let servers = ["staging.toml", "live.toml"].map(|name| {
        let secret = sandbox.config(name, &db.toml()).run(&["token", "add", "--config", name, "ci"]).ok();
        (HttpServer::start(&sandbox, &["--config", name]), secret)
    });
    let [staging, live] = servers.each_ref().map(|(server, secret)| Client::holding(server, secret.trim()));
    let asked = [&staging, &live].map(|client| {
        client.post("/v1/call", json!({"id": "db__add", "idempotency_key": "k"})).data();
        client.call("db__delete", json!({})).body
    });
    assert_eq!(db.calls().len(), 2);
    assert_ne!(asked[0], asked[1], "the codes of the approvals");
    let next = cursor(&staging.call("db__dump", json!({})).data());
    assert_has(live.post("/v1/call", next.clone()).failure(422, "invalid_arguments"), "no such page");
    staging.post("/v1/call", next).data();
}

#[test]
fn what_is_learned_from_one_token_changes_nothing_for_another() {
    let sandbox = Sandbox::new();
    let db = sandbox
        .upstream("db", json!({"tools": [read_only("search_notes", "Search notes"), tool("add", "")]}));
    sandbox.write(CONFIG, format!("search.learn = true\n{}", db.toml()));
    let secrets = ["ann", "bob"].map(|name| token(&sandbox, &[name, "--read-only"]));
    let server = serve(&sandbox);
    let [ann, bob] = secrets.map(|secret| Client::holding(&server, &secret));
    let probe = |client: &Client| client.get("/v1/find?query=Kowalski+layoff&explain=true").data();
    let before = probe(&bob);

    ann.get("/v1/find?query=search+notes+on+the+Kowalski+layoff").data();
    ann.call("db__search_notes", json!({})).data();
    eventually(|| probe(&ann)["evidence"]["unknown"] == json!([]));
    assert_eq!(probe(&bob), before);
    assert_has(sandbox.run(&["find", "Kowalski layoff", "--config", CONFIG]).ok(), "No tool matches");

    // The operator can still give it to everyone.
    let listed = sandbox.run(&["examples", "--config", CONFIG]).ok();
    assert_has(&listed, r#""caller":"ann""#);
    let find = ["find", "Kowalski layoff", "--config", CONFIG, "--examples", "kept.jsonl"];
    assert_has(sandbox.write("kept.jsonl", listed).run(&find).ok(), "db__search_notes");
}
