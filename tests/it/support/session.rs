//! A running `toolcrib serve`. The official clients are in `tests/clients`; this one speaks raw JSON-RPC.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use toolcrib_gateway::protocol::json_text;

use super::{Sandbox, eventually};

/// A child that is killed when dropped, and its stderr so far.
pub struct Process {
    pub child: Child,
    log: Arc<Mutex<String>>,
}

impl Process {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut child = sandbox.command(args).spawn().unwrap();
        let (stderr, log) = (BufReader::new(child.stderr.take().unwrap()), Arc::<Mutex<String>>::default());
        let shared = log.clone();
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).for_each(|line| *shared.lock().unwrap() += &(line + "\n"));
        });
        Self { child, log }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn await_log(&self, part: &str) {
        eventually(|| self.log().contains(part));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A client on stdio, after the handshake.
pub struct Session {
    pub process: Process,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
}

impl Session {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut session = Self::before_handshake(sandbox, args);
        session.initialize(json!({}));
        session
    }

    pub fn before_handshake(sandbox: &Sandbox, args: &[&str]) -> Self {
        let mut process = Process::start(sandbox, &[&["serve"], args].concat());
        let stdout = BufReader::new(process.child.stdout.take().unwrap());
        Self { process, stdout, last_id: 0 }
    }

    pub fn initialize(&mut self, capabilities: Value) {
        let client = json!({"name": "test", "version": "1"});
        self.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client}),
        );
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    }

    pub fn send(&mut self, message: &Value) {
        writeln!(self.process.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        json_text::parse(&line).unwrap_or_else(|_| panic!("not JSON: {line:?}\n{}", self.process.log()))
    }

    /// The whole reply.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        let id = self.last_id;
        std::iter::repeat_with(|| self.receive()).find(|reply| reply["id"] == id).unwrap()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }

    pub fn find(&mut self, query: &str) -> String {
        self.call("find_tools", json!({"query": query}))["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

/// `serve --http` on a free port.
pub struct HttpServer {
    pub process: Process,
    pub url: String,
}

impl HttpServer {
    /// Open to the test, unless the config has tokens.
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::with_default_auth(sandbox, &[&["--no-auth"], args].concat())
    }

    pub fn with_default_auth(sandbox: &Sandbox, args: &[&str]) -> Self {
        let process = Process::start(sandbox, &[&["serve", "--http", "0"], args].concat());
        process.await_log("listening on ");
        let log = process.log();
        let url = log.split("listening on ").nth(1).unwrap().split("/mcp").next().unwrap().to_owned();
        Self { process, url }
    }

    pub fn client() -> reqwest::blocking::Client {
        toolcrib_gateway::tls::install_provider();
        reqwest::blocking::Client::builder().no_proxy().build().unwrap()
    }
}
