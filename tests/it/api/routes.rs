//! Each route beside the command or MCP tool that it mirrors, and the ways to get a request wrong.

use super::*;
use crate::support::upstream::*;
use crate::support::*;

#[test]
fn it_answers_as_the_commands_and_mcp_do() {
    let sandbox = Sandbox::new();
    let server = HttpServer::start(&sandbox, &[EXAMPLES]);
    let client = Client::of(&server);
    let command = |args: &[&str]| sandbox.run(&[args, &[EXAMPLES, "--format", "json"]].concat()).json();

    let found = client.post("/v1/find", json!({"query": "create ticket"})).data();
    assert_eq!(found, command(&["find", "create ticket"]));
    let over_mcp = client.mcp_call("find_tools", json!({"query": "create ticket"}));
    assert_eq!(found["answer"], text(&over_mcp.body["result"]));
    assert_eq!(
        client.get("/v1/find?query=list+issues&server=forge&max_tokens=300&offset=1&explain=true").data(),
        command(&["find", "list issues", "--server=forge", "--max-tokens=300", "--offset=1", "--explain"])
    );
    assert_eq!(client.get("/v1/find?query=zzzz").data()["tools"], json!([]));

    // A caller is not told where the host keeps its files.
    let mut audit = command(&["audit"]);
    for finding in audit["findings"].as_array_mut().unwrap() {
        ["file", "line", "column"].into_iter().for_each(|key| finding[key] = json!(null));
    }
    assert_eq!(client.get("/v1/audit").data(), audit);
    let mut pruning = client.get("/v1/prune").data();
    let compared = pruning.as_object_mut().unwrap().remove("tools").unwrap();
    assert_eq!(pruning, command(&["prune"]));
    assert!(each(&compared, "id").contains(&each(&pruning["pairs"], "a")[0]));
}

#[test]
fn a_models_arguments_are_read_as_find_tools_reads_them() {
    let server = HttpServer::start(&Sandbox::new(), &[EXAMPLES]);
    let client = Client::of(&server);
    for budget in [json!("200"), json!(200.0)] {
        let arguments = json!({"query": "list issues", "max_tokens": budget, "offset": "", "server": null});
        let over_mcp = client.mcp_call("find_tools", arguments.clone());
        assert_eq!(client.post("/v1/find", arguments).data()["answer"], text(&over_mcp.body["result"]));
    }
}

#[test]
fn reports_follow_the_catalog() {
    let sandbox = Sandbox::new();
    let server = HttpServer::start(sandbox.server("a", [tool("one", "")]), &["tools"]);
    let client = Client::of(&server);
    assert_eq!(client.get("/v1/audit").data()["tool_count"], 1);
    sandbox.server("b", [tool("two", "")]);
    eventually(|| client.get("/v1/audit").data()["tool_count"] == 2);
}

#[test]
fn every_mistake_is_an_envelope_that_says_what_would_work() {
    let server = HttpServer::start(&Sandbox::new(), &[EXAMPLES]);
    let client = Client::of(&server);
    let raw = |kind, body: &str| {
        send(client.request(Method::POST, "/v1/find").header("content-type", kind).body(body.to_owned()))
    };
    let find = |body| client.post("/v1/find", body);
    let replies = [
        client.get("/v1"),
        client.get("/v1/search"),
        client.get("/v1/tools/"),
        client.get("/v1/call"),
        client.get("/find"),
        client.post("/mcp/", json!({})),
        client.post("/", json!({})),
        send(client.request(Method::GET, "/v1/servers").header("host", "rebound.example.com")),
        send(client.request(Method::GET, "/v1/servers").header("origin", "https://example.com")),
        raw("text/plain", r#"{"query": "a"}"#),
        raw("application/json", r#"{"query": "#),
        raw("application/json", "7"),
        find(json!({})),
        find(json!({"query": "a", "limit": 5})),
        find(json!({"query": "a", "offset": -1})),
        find(json!({"query": "a", "format": "gemini"})),
        find(json!({"query": "a", "format": "openai", "call_id": "1", "dialect": "gemini"})),
        find(json!({"query": "a", "format": "openai"})),
        find(json!({"query": "a", "call_id": "1"})),
        find(json!({"query": "a", "dialect": "gemini"})),
        find(json!({"query": " "})),
        find(json!({"query": "a ".repeat(6_000)})),
        find(json!({"query": "email", "server": "chatt"})),
        find(json!({"query": "email", "max_tokens": 5})),
        client.get("/v1/find?q=email"),
        client.get("/v1/audit?server=chat"),
        client.get("/v1/tools/%FF"),
        client.get("/v1/tools/chat__list_chanels"),
        client.call("chat__list_channels", json!({})),
    ];
    let line = |reply: &Reply| {
        let code = reply.body["error"]["code"].as_str().unwrap_or_default();
        format!("{} {code}: {}\n", reply.status, reply.failure(reply.status, code))
    };
    insta::assert_snapshot!(replies.iter().map(line).collect::<String>());
    assert_eq!(replies[3].headers["allow"], "POST");
    let metrics = client.get("/metrics").body.to_string();
    assert!(metrics.contains("/v1/tools/{id}") && !metrics.contains("{*"), "{metrics}");
}

#[test]
fn a_tool_is_found_by_any_of_its_names() {
    let sandbox = Sandbox::new();
    let odd = json!({"name": "pages/get", "inputSchema": {"type": "object", "properties": {"page-id": {"type": "string"}}}});
    let server = HttpServer::start(sandbox.server("wiki", [odd.clone()]), &["tools"]);
    let client = Client::of(&server);
    let whole = client.get("/v1/tools/wiki__pages%2Fget").data();
    assert_eq!(whole["definition"], odd);
    for name in ["wiki__pages/get", "pages%2Fget", whole["exported_name"].as_str().unwrap()] {
        assert_eq!(client.get(&format!("/v1/tools/{name}")).data(), whole);
    }
    let for_gemini = client.get("/v1/tools/pages/get?dialect=gemini").data();
    assert_eq!(for_gemini["renamed_parameters"], json!({"page_id": "page-id"}));
    assert_eq!(for_gemini["definition"]["name"], whole["exported_name"]);
}

#[test]
fn servers_are_as_status_has_them() {
    let sandbox = Sandbox::new();
    let notes = sandbox.upstream("notes", json!({"tools": [tool("get", "Read a note"), tool("wipe", "")]}));
    let others =
        "[servers.broken]\ncommand = 'no-such-program'\n[servers.off]\ncommand = 'x'\nenabled = false";
    sandbox.server("specs", [tool("one", "")]);
    sandbox.write(CONFIG, format!("sources = ['tools']\n{}deny = ['wipe']\n{others}", notes.toml()));
    let status = sandbox.run(&["status", "--config", CONFIG, "--format", "json"]).json();
    let server = serve(&sandbox);
    let client = Client::of(&server);
    let servers = || client.get("/v1/servers").data()["servers"].take();
    eventually(|| each(&servers(), "state") == ["down", "ok", "disabled", "file"]);
    assert_eq!(json!(servers().as_array().unwrap()[..3]), status["servers"]);
    let schema = client.get("/v1/openapi.json").body["components"]["schemas"]["ServerStatus"].take();
    for state in each(&servers(), "state") {
        assert!(schema["properties"]["state"]["enum"].as_array().unwrap().contains(&json!(state)));
    }
    assert_has(
        client.get("/v1/find?query=note&server=broken").failure(503, "unavailable"),
        "no-such-program",
    );
}

#[test]
fn a_call_goes_through_the_whole_pipeline() {
    let sandbox = Sandbox::new();
    let mut add = tool("add", "");
    add["inputSchema"] =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let tools =
        [add, read_only("dump", ""), tool("fail", ""), tool("die", ""), tool("delete", ""), tool("wipe", "")];
    let failure = json!([{"result": {"content": [], "structuredContent": {"why": "full"}, "isError": true}}]);
    let scripts = json!({"dump": long_result(), "fail": failure, "die": ["crash"]});
    let db = sandbox.upstream("db", json!({"tools": tools, "scripts": scripts}));
    let server =
        serve(sandbox.write(CONFIG, format!("aliases.plus = 'db__add'\n{}deny = ['wipe']", db.toml())));
    let client = Client::of(&server);
    let add = |options: Value| {
        let mut call = json!({"id": "db__add", "arguments": {"n": 1}});
        call.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
        client.post("/v1/call", call)
    };

    let rehearsed = add(json!({"dry_run": true, "arguments": {"n": "1"}})).data();
    assert_has(text(&rehearsed), "nothing was sent");
    assert_eq!(rehearsed["dry_run"]["arguments"], json!({"n": 1}));
    assert_eq!(rehearsed["dry_run"]["decision"], "allow");
    assert_has(client.call("find_tools", json!({})).failure(404, "unknown_tool"), "/v1/find");
    add(json!({"read_only": true})).failure(403, "denied");
    assert_has(add(json!({"arguments": {}})).failure(422, "invalid_arguments"), "db__add(n");
    add(json!({"dryrun": true})).failure(400, "bad_request");
    client.call("db__wipe", json!({})).failure(403, "denied");
    let mut unapproved = client.call("db__delete", json!({}));
    let code = unapproved.body["error"].as_object_mut().unwrap().remove("approval_code").unwrap();
    assert_has(
        unapproved.failure(403, "unapproved"),
        &format!("`toolcrib approve {}`", code.as_str().unwrap()),
    );
    assert_has(client.call("db__ad", json!({})).failure(404, "unknown_tool"), "Did you mean db__add");
    client.call("call_read_tool", json!({"id": "db__add", "arguments": {"n": 1}})).failure(403, "denied");
    assert!(db.calls().is_empty());

    for _ in 0..2 {
        assert_eq!(text(&add(json!({"idempotency_key": "k"})).data()), r#"{"n":1}"#);
    }
    assert_eq!(db.calls().len(), 1);
    assert_eq!(text(&client.call("plus", json!({"n": 2})).data()), r#"{"n":2}"#);
    let as_text = client.call("plus", r#"{"n":2}"#.into()).data();
    assert_eq!(each(&as_text["content"], "text"), [r#"{"n":2}"#]);
    let failed = client.call("db__fail", json!({})).data();
    assert_eq!((&failed["is_error"], &failed["structured_content"]), (&json!(true), &json!({"why": "full"})));
    let next = cursor(&client.call("db__dump", Value::Null).data());
    assert_has(client.call("call_read_tool", next.to_string().into()).data().to_string(), "Page 2 of");
    client.call("db__die", json!({})).failure(504, "outcome_unknown");
}

#[test]
fn a_keyed_call_outlives_its_connection() {
    use std::io::Write;
    let sandbox = Sandbox::new();
    let scripts = json!({"send": [{"await": sandbox.path("go")}]});
    let mail = sandbox.upstream("mail", json!({"tools": [tool("send", "")], "scripts": scripts}));
    let server = serve(sandbox.write(CONFIG, mail.toml()));
    let call = json!({"id": "mail__send", "idempotency_key": "k"});
    let mut socket = std::net::TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = "POST /v1/call HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json";
    write!(socket, "{head}\r\ncontent-length: {}\r\n\r\n{call}", call.to_string().len()).unwrap();
    eventually(|| mail.calls().len() == 1);
    drop(socket);
    let client = Client::of(&server);
    client.get("/v1/servers").data();
    sandbox.write("go", "");
    assert_has(client.post("/v1/call", call).data().to_string(), "nothing ran again");
    assert_eq!(mail.calls().len(), 1);
}

#[test]
fn pages_of_the_host_itself_and_of_allowed_origins_can_use_it() {
    let allowed = [
        "--allow-host",
        "tools.example.com",
        "--proxy-authenticates",
        "--allow-origin",
        "https://app.example.com",
    ];
    let server = HttpServer::start(&Sandbox::new(), &[&[EXAMPLES][..], &allowed].concat());
    let client = Client::of(&server);
    let from = |method, origin| {
        let request = client.request(method, "/v1/servers").header("host", "tools.example.com");
        send(request.header("origin", origin).header("access-control-request-method", "GET"))
    };
    let own = from(Method::GET, "https://tools.example.com");
    assert!(!own.headers.contains_key("access-control-allow-origin"));
    own.data();
    from(Method::GET, "https://tools.example.com:8443").failure(403, "forbidden");
    for (method, status) in [(Method::OPTIONS, 204), (Method::GET, 200)] {
        let reply = from(method, "https://app.example.com");
        assert_eq!(reply.status, status);
        assert_eq!(reply.headers["access-control-allow-origin"], "https://app.example.com");
    }
}

/// Other gateways embedded the catalog again for each session, and showed the clients no tools meanwhile.
#[test]
fn clients_that_connect_together_share_one_embedding() {
    let sandbox = Sandbox::with_model();
    let tools: Vec<_> = (0..1_000).map(|n| tool(&format!("get_{n}"), "Read")).collect();
    let big = sandbox.upstream("big", json!({"tools": tools}));
    sandbox.write(CONFIG, big.toml());
    let secrets = [token(&sandbox, &["all"]), token(&sandbox, &["some", "--tool", "get_7*"])];
    let server = serve(&sandbox);
    let crowd = || {
        std::thread::scope(|threads| {
            for secret in secrets.iter().cycle().take(20) {
                let client = Client::holding(&server, secret);
                threads.spawn(move || {
                    assert_eq!(
                        client.mcp("tools/list", json!({})).body["result"]["tools"][0]["name"],
                        "find_tools"
                    );
                    let found = client.mcp_call("find_tools", json!({"query": "big__get_77"}));
                    assert_has(text(&found.body["result"]), "big__get_77(");
                });
            }
        });
    };
    crowd();
    let scoped = Client::holding(&server, &secrets[1]);
    eventually(|| scoped.get("/v1/find?query=read&explain=true").data()["evidence"]["cosine"].is_number());
    crowd();
    assert_eq!(server.process.log().matches("embedding 1,000 tools").count(), 1, "{}", server.process.log());
    assert_eq!((big.starts(), big.events("list").len()), (1, 1));
}
