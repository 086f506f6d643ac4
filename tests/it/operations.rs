//! Running `serve --http` as a service: probes, metrics, logs, limits and draining.
//! `tests/clients/test_replicas.py` has what needs Redis or nginx.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::{JoinHandle, spawn};

use reqwest::blocking::{Body, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

const SECRET: &str = "hunter2-4f9a81c7d3e5";

/// A server whose tools `wait` and `report` answer once the file `go` exists.
struct Scene {
    server: HttpServer,
    desk: Upstream,
    sandbox: Sandbox,
}

impl Scene {
    fn new(flags: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        let go = json!({"await": sandbox.path("go")});
        let tools = ["wait", "report", "echo"].map(|name| read_only(name, "Handle a parcel"));
        let scripts = json!({"wait": [go], "report": [{"progress": [1, 2]}, go]});
        let desk = sandbox.upstream("desk", json!({"tools": tools, "scripts": scripts}));
        sandbox.write(CONFIG, format!("{}env.API_TOKEN = '{SECRET}'", desk.toml()));
        Self { server: HttpServer::start(&sandbox, &[&["--config", CONFIG], flags].concat()), desk, sandbox }
    }

    fn get(&self, path: &str) -> Response {
        HttpServer::client().get(format!("{}{path}", self.server.url)).send().unwrap()
    }

    fn post(&self) -> RequestBuilder {
        let request = HttpServer::client().post(format!("{}/mcp", self.server.url));
        request.header("accept", "application/json, text/event-stream")
    }

    fn call(&self, name: &str, arguments: Value) -> RequestBuilder {
        let params = json!({"name": name, "arguments": arguments, "_meta": {"progressToken": 1}});
        self.post().json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}))
    }

    fn find(&self) -> Response {
        self.call("find_tools", json!({"query": "desk__echo"})).send().unwrap()
    }

    /// A call that has reached the server, and the text of its reply.
    fn in_flight(&self, tool: &str) -> JoinHandle<reqwest::Result<String>> {
        let request = self.call("call_tool", json!({"id": tool, "arguments": {"n": "finished"}}));
        let before = self.desk.calls().len();
        let reply = spawn(|| request.send()?.text());
        eventually(|| self.desk.calls().len() > before);
        reply
    }

    fn connect(&self) -> std::io::Result<TcpStream> {
        let stream = TcpStream::connect(self.server.url.trim_start_matches("http://"))?;
        stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).map(|()| stream)
    }

    #[cfg(unix)]
    fn terminate(&self) {
        let id = nix::unistd::Pid::from_raw(self.server.process.child.id() as i32);
        nix::sys::signal::kill(id, nix::sys::signal::SIGTERM).unwrap();
        self.server.process.await_log("draining");
    }

    #[cfg(unix)]
    fn assert_ends_well(&mut self) {
        eventually(|| self.server.process.child.try_wait().unwrap().is_some());
        assert!(self.server.process.child.wait().unwrap().success());
        assert!(self.desk.running().is_empty());
    }
}

#[test]
fn probes_answer_and_every_route_checks_host_and_origin() {
    let scene = Scene::new(&[]);
    assert_eq!(scene.get("/healthz").json::<Value>().unwrap(), json!({"status": "ok"}));
    let ready = json!({"status": "ready", "ranking": "lexical", "store": "local"});
    assert_eq!(scene.get("/readyz").json::<Value>().unwrap(), ready);
    for path in ["/healthz", "/readyz", "/metrics", "/nowhere"] {
        for header in ["host", "origin"] {
            let request = HttpServer::client().get(format!("{}{path}", scene.server.url));
            assert_eq!(request.header(header, "rebound.example.com").send().unwrap().status(), 403, "{path}");
        }
    }
}

#[test]
fn metrics_and_json_logs_count_requests_and_keep_nothing_that_was_sent() {
    let scene = Scene::new(&["--log-format", "json"]);
    scene.call("call_tool", json!({"id": "desk__echo", "arguments": {"n": "private"}})).send().unwrap();
    scene.call("call_tool", json!({"id": "private"})).send().unwrap();
    scene.find();
    scene.get("/healthz");
    (0..3).for_each(|number| assert_eq!(scene.get(&format!("/private{number}?private")).status(), 404));

    let metrics = scene.get("/metrics").text().unwrap();
    let docs = std::fs::read_to_string(format!("{ROOT}/docs/operations.md")).unwrap();
    let names = metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
    names.for_each(|name| assert_has(&docs, name));
    for sample in [
        r#"http_requests_total{route="/mcp",status="200"} 3"#,
        r#"http_requests_total{route="other",status="404"} 3"#,
        r#"http_request_duration_seconds_count{route="/mcp"} 3"#,
        "tools 3",
        "servers_failing 0",
        r#"searches_total{match="strong"} 1"#,
        r#"calls_total{outcome="ok"} 1"#,
        r#"calls_total{outcome="unknown_tool"} 1"#,
    ] {
        assert_has(&metrics, &format!("\ntoolcrib_{sample}\n"));
    }
    assert!(!metrics.contains("desk") && !metrics.contains("private"), "{metrics}");

    scene.sandbox.write(CONFIG, format!("sources = [\"{SECRET}\\u001b\"]"));
    scene.server.process.await_log("keeping the last good catalog");
    let log = scene.server.process.log();
    assert!(["private", "desk__echo", SECRET, "\x1b"].iter().all(|text| !log.contains(text)), "{log}");
    assert_has(&log, "[redacted]");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["time"].is_string() && line["level"].is_string()));
    let requests = lines.iter().filter(|line| line["message"] == "request" && line["millis"].is_number());
    let requests =
        Vec::from_iter(requests.map(|line| json!([line["method"], line["route"], line["status"]])));
    assert_eq!(
        requests,
        [vec![json!(["POST", "/mcp", 200]); 3], vec![json!(["GET", "other", 404]); 3]].concat()
    );
}

#[test]
fn a_large_body_is_refused_whether_or_not_its_length_is_given() {
    let scene = Scene::new(&["--max-body", "1000"]);
    let large = vec![b' '; 8 << 20];
    for body in [Body::from(large.clone()), Body::new(std::io::Cursor::new(vec![b' '; 1_001]))] {
        let reply = scene.post().header("content-type", "application/json").body(body).send().unwrap();
        assert_eq!(reply.status(), 413);
        assert_has(reply.text().unwrap(), "over 1,000 bytes");
    }
    assert_eq!(scene.find().status(), 200);
}

#[test]
fn a_full_server_refuses_at_once_and_still_answers_probes() {
    let scene = Scene::new(&["--max-requests", "2"]);
    let replies = ["report", "wait"].map(|tool| scene.in_flight(tool));
    let refused = scene.find();
    assert_eq!((refused.status().as_u16(), refused.headers()["retry-after"].as_bytes()), (503, &b"1"[..]));
    assert_eq!(scene.get("/readyz").status(), 200);
    assert_has(scene.get("/metrics").text().unwrap(), "toolcrib_http_requests_in_flight 2\n");

    scene.sandbox.write("go", "");
    replies.into_iter().for_each(|reply| assert_has(reply.join().unwrap().unwrap(), "finished"));
    assert_eq!(scene.find().status(), 200);
}

#[test]
fn connections_are_bounded() {
    let scene = Scene::new(&["--max-connections", "2"]);
    let idle = [scene.connect().unwrap(), scene.connect().unwrap()];
    let refused = scene.find();
    assert_eq!(refused.status(), 503);
    assert_has(refused.text().unwrap(), "too many connections");
    drop(idle);
    eventually(|| scene.find().status() == 200);
}

#[test]
fn slow_and_idle_clients_are_dropped_but_a_slow_call_is_not() {
    let scene = Scene::new(&["--client-timeout", "1"]);
    let reply = scene.in_flight("wait");
    let clients = [
        ("", ""),
        ("POST /mcp HTTP/1.1\r\nHo", ""),
        ("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{", "HTTP/1.1 408"),
        ("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", "HTTP/1.1 200"),
    ];
    let clients = clients.map(|(sent, status)| {
        let mut stream = scene.connect().unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        (stream, status)
    });
    for (mut stream, status) in clients {
        let mut until_closed = String::new();
        stream.read_to_string(&mut until_closed).unwrap();
        assert_eq!(until_closed.get(..12).unwrap_or_default(), status);
    }
    scene.sandbox.write("go", "");
    assert_has(reply.join().unwrap().unwrap(), "finished");
}

#[test]
#[cfg(unix)]
fn sigterm_stops_listening_and_lets_calls_finish() {
    let mut scene = Scene::new(&["--drain-timeout", "600"]);
    let (_idle, replies) = (scene.connect().unwrap(), ["report", "wait"].map(|tool| scene.in_flight(tool)));
    scene.terminate();
    eventually(|| scene.connect().is_err());
    scene.sandbox.write("go", "");
    replies.into_iter().for_each(|reply| assert_has(reply.join().unwrap().unwrap(), "finished"));
    scene.assert_ends_well();
    assert_eq!(scene.sandbox.run(&["usage", "--config", CONFIG]).ok().lines().count(), 2);
}

#[test]
#[cfg(unix)]
fn keyed_calls_whose_clients_left_keep_their_places_and_outlast_a_drain() {
    let mut scene = Scene::new(&["--max-requests", "2", "--drain-timeout", "600"]);
    let call = |key| json!({"id": "wait", "idempotency_key": key});
    let params = json!({"name": "call_tool", "arguments": call("b")});
    let over_mcp = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    for (before, (path, body)) in [("/v1/call", call("a")), ("/mcp", over_mcp)].into_iter().enumerate() {
        let head = "Host: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream";
        let (mut stream, length) = (scene.connect().unwrap(), body.to_string().len());
        write!(stream, "POST {path} HTTP/1.1\r\n{head}\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        eventually(|| scene.desk.calls().len() > before);
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        let _ = stream.read_to_end(&mut Vec::new());
    }
    assert_eq!(scene.find().status(), 503);
    scene.terminate();
    eventually(|| scene.connect().is_err());
    scene.sandbox.write("go", "");
    scene.assert_ends_well();

    let mut later = Session::start(&scene.sandbox, &["--config", CONFIG]);
    ["a", "b"].into_iter().for_each(|key| assert_eq!(text(&later.call("call_tool", call(key))), "{}"));
    assert_eq!(scene.desk.calls().len(), 2);
}

#[test]
#[cfg(unix)]
fn during_the_delay_it_serves_but_is_not_ready_and_a_second_signal_ends_it() {
    let mut scene = Scene::new(&["--drain-delay", "600"]);
    scene.terminate();
    assert_eq!([scene.get("/readyz").status(), scene.get("/healthz").status()], [503, 200]);
    let found = scene.find();
    assert_eq!((found.status().as_u16(), found.headers()["connection"].as_bytes()), (200, &b"close"[..]));
    scene.terminate();
    scene.assert_ends_well();
}

#[test]
#[cfg(unix)]
fn a_call_that_never_ends_does_not_keep_it_running() {
    let mut scene = Scene::new(&["--drain-timeout", "0.2"]);
    let reply = scene.in_flight("wait");
    scene.terminate();
    scene.assert_ends_well();
    scene.server.process.await_log("cut off 1 connection");
    assert!(!reply.join().unwrap().unwrap_or_default().contains("finished"));
}
