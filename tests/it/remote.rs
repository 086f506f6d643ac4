//! Upstreams over Streamable HTTP.

use serde_json::{Value, json};

use crate::support::http_upstream::{HttpUpstream, Replies, Switches};
use crate::support::*;

const CONFIG: [&str; 2] = ["--config", "toolcrib.toml"];

fn upstream(modern: bool, replies: Replies) -> HttpUpstream {
    HttpUpstream::start(Switches {
        modern,
        replies,
        tools: vec![tool("echo", "Echoes")],
        ..Switches::default()
    })
}

/// One of each era and kind of reply.
fn every_kind() -> impl Iterator<Item = HttpUpstream> {
    [false, true]
        .into_iter()
        .flat_map(|modern| [Replies::Json, Replies::Sse].map(|replies| upstream(modern, replies)))
}

fn in_front_of(url: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("toolcrib.toml", format!("[servers.wiki]\nurl = '{url}'"));
    sandbox
}

fn status(url: &str) -> Value {
    in_front_of(url).run(&[&["status", "--format", "json"][..], &CONFIG].concat()).json()["servers"][0].take()
}

fn echo(session: &mut Session, arguments: Value) -> Value {
    session.call("call_tool", json!({"id": "wiki__echo", "arguments": arguments}))
}

#[test]
fn every_page_arrives_whole_and_a_bad_tool_costs_only_itself() {
    let odd = json!({"x-vendor": [1], "inputSchema": {"type": "object"}, "name": "odd", "annotations": {"x-cost": 2}});
    for server in every_kind() {
        server.switches().tools = vec![tool("first", "First"), json!({"name": 5}), odd.clone()];
        let sandbox = in_front_of(&server.url);
        let mut tools =
            sandbox.run(&[&["export", "--to", "mcp"][..], &CONFIG].concat()).json()["tools"].take();
        assert_eq!(tools.as_array().unwrap().len(), 2);
        tools[1].as_object_mut().unwrap().shift_remove("server");
        assert_eq!(tools[1].to_string(), odd.to_string());
    }
}

#[test]
fn unusual_results_come_through() {
    for server in every_kind() {
        let sandbox = in_front_of(&server.url);
        let mut session = Session::start(&sandbox, &CONFIG);
        let mut relayed = |result| echo(&mut session, json!({"result": result}));
        assert_eq!(relayed(json!({"structuredContent": {"a": 1}}))["structuredContent"], json!({"a": 1}));
        let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
        let video = json!({"type": "video", "uri": "clip"});
        let content = relayed(json!({"content": [image, video]}))["content"].take();
        assert_eq!(content, json!([image, {"type": "text", "text": video.to_string()}]));
        let meta = json!({"io.modelcontextprotocol/serverInfo": {"name": "mock", "version": "1"}, "own": 1});
        assert_eq!(relayed(json!({"content": [], "_meta": meta}))["_meta"], json!({"own": 1}));
        let asking = relayed(
            json!({"resultType": "input_required", "inputRequests": {"a": {"method": "sampling/createMessage"}}}),
        );
        assert_has(asking.to_string(), "asked for input");
    }
}

#[test]
fn a_call_that_may_have_run_is_not_sent_again() {
    for server in every_kind() {
        let sandbox = in_front_of(&server.url);
        let mut session = Session::start(&sandbox, &CONFIG);
        assert_has(echo(&mut session, json!({"status": 502})).to_string(), "HTTP 502");
        assert_eq!(server.requests("tools/call").len(), 1);
        assert_eq!(echo(&mut session, json!({}))["content"][0]["text"], "done");
    }
}

#[test]
fn only_a_status_that_proves_it_frees_a_key_and_only_a_dead_session_is_retried() {
    let server = upstream(false, Replies::Json);
    let sandbox = in_front_of(&server.url);
    let mut session = Session::start(&sandbox, &CONFIG);
    let error = |code, text| json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": text}});
    let unknown = [408, 409, 424, 499, 400].map(|status| (status, Value::Null, "may have taken effect", 1));
    let others = [
        (400, error(-32603, "the checkout session failed"), "refused the call", 1),
        (429, Value::Null, "was not run", 2),
        (413, Value::Null, "was not run", 2),
        (400, error(-32000, "Bad Request: No valid session ID provided"), "was not run", 4),
    ];
    for (status, body, says, deliveries) in unknown.into_iter().chain(others) {
        let before = server.requests("tools/call").len();
        let arguments = json!({"status": status, "body": body});
        let call =
            json!({"id": "wiki__echo", "arguments": arguments, "idempotency_key": arguments.to_string()});
        (0..2).for_each(|_| assert_has(session.call("call_tool", call.clone()).to_string(), says));
        assert_eq!(server.requests("tools/call").len() - before, deliveries, "{arguments}");
    }
}

#[test]
fn an_expired_session_is_replaced() {
    let server = upstream(false, Replies::Json);
    let sandbox = in_front_of(&server.url);
    let mut session = Session::start(&sandbox, &CONFIG);
    for _ in 0..2 {
        assert_eq!(echo(&mut session, json!({}))["content"][0]["text"], "done");
        server.switches().session += 1;
    }
    assert_eq!(server.requests("initialize").len(), 2);
}

#[test]
fn after_an_ordinary_error_for_a_lost_session_only_a_call_that_was_turned_away_is_resent() {
    for (code, message, says, deliveries) in [
        (-32000, "Unknown sessionId", "done", 2),
        (-32600, "Server not initialized", "done", 2),
        (-32603, "the checkout session failed", "may have taken effect", 1),
        (-32000, "Something broke", "may have taken effect", 1),
    ] {
        let server = upstream(false, Replies::Json);
        let sandbox = in_front_of(&server.url);
        let mut session = Session::start(&sandbox, &CONFIG);
        echo(&mut session, json!({}));
        server.switches().session_error = Some(json!({"code": code, "message": message}));
        server.switches().session += 1;
        assert_has(echo(&mut session, json!({})).to_string(), says);
        assert_eq!(server.requests("tools/call").len() - 1, deliveries, "{message}");
        assert_eq!(echo(&mut session, json!({}))["content"][0]["text"], "done");
    }
}

#[test]
fn cookies_compression_and_retry_after_are_understood() {
    let (server, sandbox) = (upstream(false, Replies::Json), Sandbox::new());
    let mut session = sandbox
        .gateway(&format!("[servers.wiki]\nurl = '{}'\nheaders.Cookie = 'login=a=; node=1'", server.url));
    echo(&mut session, json!({"headers": {"set-cookie": "node=2; Path=/"}}));
    let compressed = echo(&mut session, json!({"headers": {"content-encoding": "gzip"}}));
    assert_eq!(compressed["content"][0]["text"], "done");
    let busy =
        echo(&mut session, json!({"status": 429, "body": "Over quota", "headers": {"retry-after": "17"}}));
    ["Over quota", "a wait of 17 s"].iter().for_each(|part| assert_has(busy.to_string(), part));

    for (request, node) in server.requests("tools/call").iter().zip(["node=1", "node=2", "node=2"]) {
        let mut cookies = Vec::from_iter(request["cookie"].to_str().unwrap().split("; "));
        cookies.sort_unstable();
        assert_eq!(cookies, ["login=a=", node]);
    }
}

#[test]
fn arguments_are_mirrored_into_headers() {
    let server = upstream(true, Replies::Json);
    let with = |name, header| {
        let region = json!({"type": "string", "x-mcp-header": header});
        json!({"name": name, "inputSchema": {"type": "object", "properties": {"region": region}}})
    };
    server.switches().tools = vec![with("echo", "Region"), with("misuse", "not a header")];
    assert_eq!(status(&server.url)["tools"], 1);
    let sandbox = in_front_of(&server.url);
    echo(&mut Session::start(&sandbox, &CONFIG), json!({"region": "north"}));
    assert_eq!(server.requests("tools/call")[0]["mcp-param-region"], "north");
}

#[test]
fn a_mislabelled_reply_is_a_fault_and_not_an_empty_list() {
    for modern in [false, true] {
        let status = status(&upstream(modern, Replies::Mislabelled).url);
        assert_has(status["error"].to_string(), "labelled text/event-stream");
    }
}

#[test]
fn the_old_transport_is_given_a_bridge() {
    assert_has(status(&upstream(false, Replies::OldSse).url)["remedy"].to_string(), "mcp-remote");
}

#[test]
fn only_redirects_within_the_origin_are_followed() {
    let (server, other) = (upstream(true, Replies::Json), upstream(true, Replies::Json));
    let via_server = |target: &str| status(&server.url.replace("/mcp", &format!("/redirect?{target}")));
    assert_eq!(via_server(&server.url)["protocol"], "2026-07-28");
    assert_has(via_server(&other.url)["error"].to_string(), "HTTP 307");
    assert!(other.switches().seen.is_empty());
}
