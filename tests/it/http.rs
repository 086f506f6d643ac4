//! `serve --http`.

use serde_json::json;

use crate::support::*;

#[test]
fn host_and_origin_are_checked() {
    let allowed = [
        "--allow-host",
        "tools.example.com",
        "--proxy-authenticates",
        "--allow-origin",
        "https://app.example.com",
    ];
    let server = HttpServer::start(&Sandbox::new(), &[&[EXAMPLES][..], &allowed].concat());
    assert_has(server.process.log(), "http://127.0.0.1:");
    for (header, value, status) in [
        ("host", "localhost:1", 200),
        ("host", "Tools.example.com:443", 200),
        ("host", "rebound.example.com", 403),
        ("host", "localhost.example.com", 403),
        ("origin", "http://localhost:6274", 200),
        ("origin", "https://app.example.com", 200),
        ("origin", "http://app.example.com", 403),
        ("origin", "null", 403),
    ] {
        let request = HttpServer::client().post(format!("{}/mcp", server.url)).header(header, value);
        let request = request.header("accept", "application/json, text/event-stream");
        let reply = request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})).send().unwrap();
        assert_eq!(reply.status(), status, "{header}: {value}");
    }
}

#[test]
fn it_does_not_listen_beyond_loopback() {
    assert_has(
        Sandbox::new().run(&["serve", EXAMPLES, "--http", "0.0.0.0:0"]).error(),
        "can be reached from other machines",
    );
}

#[test]
fn a_name_that_opens_the_server_or_could_never_match_is_refused() {
    for (flag, value, says) in [
        ("--allow-host", "tools.example.com", "toolcrib token add"),
        ("--allow-host", "https://tools.example.com", "no scheme"),
        ("--allow-host", "*.example.com", "wildcard"),
        ("--allow-origin", "app.example.com", "a scheme and a host"),
    ] {
        assert_has(Sandbox::new().run(&["serve", EXAMPLES, "--http", "0", flag, value]).error(), says);
    }
}
