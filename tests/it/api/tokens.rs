//! `toolcrib token`, and a server that follows it.

use super::*;
use crate::support::*;

fn with_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, format!("sources = [{}]\n", json!(EXAMPLES)));
    sandbox
}

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run(&[&["token", "--config", CONFIG], args].concat())
}

fn remove(sandbox: &Sandbox, names: &[&str]) {
    for name in names {
        run(sandbox, &["remove", name]).ok();
    }
}

#[test]
fn only_a_hash_is_stored_and_the_rest_of_the_file_stays() {
    let sandbox = Sandbox::new();
    let before = "\u{FEFF}# Ours\r\nversion = 1\r\n\r\n[servers.notes]  # the wiki\r\ncommand = 'x'\r\n";
    sandbox.write(CONFIG, before);
    let secret =
        token(&sandbox, &["ci", "--server", "notes", "--tool", "get_*", "--read-only", "--rate", "60"]);
    assert_ne!(token(&sandbox, &["ann@example.com"]), secret);
    let after = sandbox.read(CONFIG);
    assert!(after.starts_with(before) && !after.contains(&secret[6..20]), "{after}");
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
    insta::assert_snapshot!(run(&sandbox, &["list"]).ok());
    assert_eq!(
        run(&sandbox, &["list", "--format", "json"]).json()["tokens"][1],
        json!({"name": "ci", "servers": ["notes"], "tools": ["get_*"], "read_only": true, "rate": 60})
    );
    assert_has(run(&sandbox, &["add", "x", "--server", "note"]).stderr, "the nearest are notes");
    remove(&sandbox, &["ci", "x", "ann@example.com"]);
    assert_eq!(sandbox.read(CONFIG), format!("{before}\r\n[tokens]\r\n"));
}

#[test]
fn a_mistyped_server_of_a_source_is_pointed_out() {
    let sandbox = with_examples();
    assert_has(run(&sandbox, &["add", "a", "--server", "chatt"]).stderr, "the nearest are chat");
    assert!(!run(&sandbox, &["add", "b", "--server", "chat"]).stderr.contains("no server"));
}

#[test]
fn every_way_to_write_the_table_stays_locked_when_emptied() {
    let hash = format!("hash = 'sha256:{}'", "0".repeat(64));
    for table in [
        "tokens.a.HASH",
        "tokens = { a = { HASH } }",
        "[tokens]\na.HASH",
        "# Why\n[tokens]\n[tokens.a]\nHASH",
    ] {
        let sandbox = Sandbox::new();
        token(sandbox.write(CONFIG, table.replace("HASH", &hash)), &["b", "--rate", "5"]);
        assert_eq!(each(&run(&sandbox, &["list", "--format=json"]).json()["tokens"], "name"), ["a", "b"]);
        remove(&sandbox, &["a", "b"]);
        assert_eq!(run(&sandbox, &["list", "--format=json"]).json(), json!({"required": true, "tokens": []}));
        assert_eq!(sandbox.read(CONFIG).contains("# Why"), table.contains("# Why"));
    }
}

#[test]
fn mistakes_change_nothing() {
    let sandbox = Sandbox::new();
    assert_has(run(&sandbox, &["list"]).error(), CONFIG);
    token(&sandbox, &["ci"]);
    let before = sandbox.read(CONFIG);
    for (args, says) in [
        (&["add", "ci"][..], "already a token"),
        (&["add", "a b"], "a name is 1 to 64"),
        (&["add", "a", "--tool", "[x"], "a literal bracket"),
        (&["add", "a", "--rate", "0"], "--rate"),
        (&["remove", "cj"], "has ci"),
    ] {
        assert_has(run(&sandbox, args).error(), says);
    }
    assert_eq!(sandbox.read(CONFIG), before);
    let client_file = sandbox.write("mcp.json", "{\"mcpServers\": {}}");
    assert_has(client_file.run(&["token", "add", "a", "--config", "mcp.json"]).error(), "a client's file");

    for (edited, says) in [
        (format!("{before}server = ['a']"), "did you mean `servers`"),
        (format!("{before}rate = 0"), "above 0"),
        (format!("{before}{}", before.replace("version = 1", "").replace(".ci", ".copy")), "the same secret"),
        ("[tokens.a]\nhash = 'tcrib_pasted'".to_owned(), "never the secret"),
    ] {
        let error = sandbox.write(CONFIG, edited).run(&["serve", "--http", "0", "--config", CONFIG]).error();
        assert_has(&error, says);
        assert!(!error.contains("pasted"));
    }
}

#[test]
fn tokens_added_together_are_all_kept() {
    let sandbox = with_examples();
    std::thread::scope(|threads| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            threads.spawn(|| token(&sandbox, &[name]));
        }
    });
    assert_eq!(sandbox.read(CONFIG).matches("sha256:").count(), 6);
}

#[test]
fn every_route_needs_a_token_once_there_is_one() {
    let sandbox = with_examples();
    let server = serve(&sandbox);
    let anyone = Client::of(&server);
    let document = anyone.get("/v1/openapi.json").body;
    let secret = token(&sandbox, &["ci"]);
    eventually(|| anyone.get("/v1/servers").status == 401);

    let stored = sandbox.read(CONFIG).split('"').find(|part| part.starts_with("sha256:")).unwrap().to_owned();
    let paths = document["paths"].as_object().unwrap().keys().map(String::as_str);
    for path in paths.chain(["/mcp", "/metrics", "/v1/openapi.json", "/v1/nothing"]) {
        for client in [&anyone, &Client::holding(&server, &secret[..69]), &Client::holding(&server, &stored)]
        {
            for reply in [client.get(path), client.post(path, json!({}))] {
                assert_has(reply.failure(401, "unauthorized"), "toolcrib token add");
                assert_eq!(reply.headers["www-authenticate"], "Bearer realm=\"toolcrib\"");
            }
        }
    }
    send(anyone.request(Method::GET, "/v1/servers").header("authorization", format!("bearer  {secret}")))
        .data();
    assert!(!server.process.log().contains(&secret));
    // Whoever can start the process has the config anyway.
    assert_has(Session::start(&sandbox, &["--config", CONFIG]).find("send email"), "chat__send_email");
}

#[test]
fn no_edit_opens_the_server() {
    let sandbox = with_examples();
    let [first, last] = ["first", "last"].map(|name| token(&sandbox, &[name]));
    let server = serve(&sandbox);
    let status = |secret: &str| Client::holding(&server, secret).get("/v1/servers").status;

    // A catalog that cannot be reloaded does not keep a token alive.
    let good = sandbox.read(CONFIG);
    sandbox.write(CONFIG, good.replace("sources = [", "sources = ['missing.json', "));
    run(&sandbox, &["remove", "first"]).ok();
    eventually(|| status(&first) == 401);
    sandbox.write(CONFIG, "[tokens");
    server.process.await_log("keeping the last good tokens");
    assert_eq!([status(&first), status(&last)], [401, 200]);

    sandbox.write(CONFIG, "");
    eventually(|| status(&last) == 401);
    Client::of(&server).get("/v1/servers").failure(401, "unauthorized");

    sandbox.write(CONFIG, good);
    remove(&sandbox, &["first", "last"]);
    Client::of(&serve(&sandbox)).get("/v1/servers").failure(401, "unauthorized");
}

#[test]
fn a_rate_is_one_tokens_over_both_faces() {
    let sandbox = with_examples();
    let secrets = ["ann", "bob"].map(|name| token(&sandbox, &[name, "--rate", "2"]));
    let server = serve(&sandbox);
    let [ann, bob] = secrets.map(|secret| Client::holding(&server, &secret));
    ann.get("/v1/find?query=email").data();
    assert_eq!(ann.mcp("tools/list", json!({})).status, 200);
    for refused in [ann.get("/v1/find?query=email"), ann.mcp("tools/list", json!({}))] {
        assert_has(refused.failure(429, "rate_limited"), "2 a minute");
        assert!((1..=60).contains(&refused.headers["retry-after"].to_str().unwrap().parse().unwrap()));
    }
    bob.get("/v1/find?query=email").data();
    sandbox.write(CONFIG, sandbox.read(CONFIG).replace("rate = 2", ""));
    eventually(|| ann.get("/v1/find?query=email").status == 200);
}

#[test]
fn search_goes_on_and_is_limited_while_the_store_is_down() {
    let sandbox = with_examples();
    // It accepts connections and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    sandbox.write(
        CONFIG,
        format!("store = 'redis://{}'\n{}", silent.local_addr().unwrap(), sandbox.read(CONFIG)),
    );
    let secret = token(&sandbox, &["ci", "--rate", "2"]);
    let server = serve(&sandbox);
    let client = Client::holding(&server, &secret);
    assert_eq!([(); 3].map(|()| client.get("/v1/find?query=email").status), [200, 200, 429]);
}
