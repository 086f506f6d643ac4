//! An MCP server on stdio that does what a file tells it to, faults included. It shares no code with toolcrib.
//!
//! `UPSTREAM_FILE` names a JSON file, which is read at the start and again for each `tools/list`:
//!
//! | Key | Meaning |
//! |---|---|
//! | `tools` | the list, served as it is |
//! | `instructions` | what it says of itself in the handshake |
//! | `protocol` | the one revision that it speaks; 2025-11-25 by default |
//! | `scripts` | for a tool's name, the steps of a call (see [`script`]); any other call echoes its arguments |
//! | `start`, `list` | steps to take before it reads anything, and before it answers `tools/list` |
//! | `quirks` | any of `page_by_one`, `endless_cursor`, `fresh_cursors`, `prompts`, `stubborn`, `unannounced` |
//! | `ttl` | the `ttlMs` of its lists |
//! | `others` | answers by method, such as `resources/list`; with it, prompts, resources and logging are declared |
//!
//! `UPSTREAM_LOG` names a file that gets a line of JSON for each `start`, `list`, `call` and `cancelled`, for
//! each `answer` to a request of its own, and under its method for each request that `others` answers.

#![allow(clippy::unwrap_used)]

mod script;

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, io, process, thread};

use serde_json::{Value, json};

const MODERN: &str = "2026-07-28";
/// A hang ends after this long, so that a test that was killed leaves nothing behind for good.
const FOREVER: Duration = Duration::from_secs(300);

struct Server {
    file: Mutex<Arc<Value>>,
    protocol: String,
    /// The id of the client's `subscriptions/listen`.
    subscription: Mutex<Option<Value>>,
    /// The responses to its own requests.
    answers: Mutex<Vec<Value>>,
}

fn main() {
    let file = read_file();
    let protocol = file["protocol"].as_str().unwrap_or("2025-11-25").to_owned();
    let (subscription, answers) = Default::default();
    let server = Arc::new(Server { file: Mutex::new(file), protocol, subscription, answers });
    if server.has("stubborn") {
        ignore_sigterm();
    }
    log("start", &Value::Null);
    script::run(&server, &server.file()["start"], &Value::Null);
    for line in io::stdin().lines().map_while(Result::ok) {
        let message: Value = serde_json::from_str(&line).unwrap();
        if matches!(message["method"].as_str(), Some("tools/call" | "tools/list")) {
            let server = server.clone();
            thread::spawn(move || server.handle(&message));
        } else {
            server.handle(&message);
        }
    }
    if server.has("stubborn") {
        thread::sleep(FOREVER);
    }
}

impl Server {
    fn file(&self) -> Arc<Value> {
        self.file.lock().unwrap().clone()
    }

    fn has(&self, quirk: &str) -> bool {
        self.file()["quirks"].as_array().is_some_and(|quirks| quirks.contains(&quirk.into()))
    }

    fn handle(&self, message: &Value) {
        let (id, params) = (&message["id"], &message["params"]);
        let Some(method) = message["method"].as_str() else {
            log("answer", message);
            return self.answers.lock().unwrap().push(message.clone());
        };
        if method == "notifications/cancelled" {
            log("cancelled", params);
        } else if method == "subscriptions/listen" && self.protocol == MODERN {
            *self.subscription.lock().unwrap() = Some(id.clone());
            let accepted = json!({"notifications": {"toolsListChanged": true}});
            self.announce("notifications/subscriptions/acknowledged", accepted);
        } else if !id.is_null() {
            match self.answer(method, message) {
                Ok(mut result) => {
                    if self.protocol == MODERN && result["resultType"].is_null() {
                        result["resultType"] = "complete".into();
                    }
                    send(&json!({"jsonrpc": "2.0", "id": id, "result": result}));
                }
                Err(error) => send(&json!({"jsonrpc": "2.0", "id": id, "error": error})),
            }
        }
    }

    fn answer(&self, method: &str, request: &Value) -> Result<Value, Value> {
        let (modern, params) = (self.protocol == MODERN, &request["params"]);
        if modern && params["_meta"]["io.modelcontextprotocol/protocolVersion"] != MODERN {
            let data = json!({"supported": [MODERN], "requested": params["protocolVersion"]});
            return Err(json!({"code": -32022, "message": "Unsupported protocol version", "data": data}));
        }
        match method {
            "initialize" if !modern => Ok(json!({
                "protocolVersion": self.protocol,
                "capabilities": self.capabilities(),
                "serverInfo": {"name": "upstream", "version": "1"},
                "instructions": self.file()["instructions"],
            })),
            "server/discover" if modern => {
                Ok(self
                    .cacheable(json!({"supportedVersions": [MODERN], "capabilities": self.capabilities()})))
            }
            "ping" if !modern => Ok(json!({})),
            "prompts/list" if self.has("prompts") => {
                Ok(self.cacheable(json!({"prompts": [{"name": "greet"}]})))
            }
            "tools/list" => self.list(params),
            "tools/call" => {
                log("call", params);
                let echo = || Ok(script::text(params["arguments"].to_string()));
                let steps = &self.file()["scripts"][params["name"].as_str().unwrap()];
                script::run(self, steps, request).unwrap_or_else(echo)
            }
            _ if self.file()["others"][method].is_object() => {
                log(method, params);
                Ok(self.cacheable(self.file()["others"][method].clone()))
            }
            _ => Err(json!({"code": -32601, "message": "Method not found"})),
        }
    }

    fn capabilities(&self) -> Value {
        let mut capabilities = json!({"tools": {"listChanged": !self.has("unannounced")}});
        if self.has("prompts") {
            capabilities["prompts"] = json!({});
        }
        if self.file()["others"].is_object() {
            (capabilities["prompts"], capabilities["resources"]) = (json!({}), json!({}));
            capabilities["logging"] = json!({});
        }
        capabilities
    }

    fn cacheable(&self, mut result: Value) -> Value {
        if self.protocol == MODERN {
            (result["ttlMs"], result["cacheScope"]) =
                (self.file()["ttl"].as_u64().unwrap_or(0).into(), "private".into());
        }
        result
    }

    fn list(&self, params: &Value) -> Result<Value, Value> {
        let file = read_file();
        *self.file.lock().unwrap() = file.clone();
        log("list", params);
        if let Some(outcome) = script::run(self, &file["list"], &Value::Null) {
            return outcome;
        }
        let tools = file["tools"].as_array().unwrap();
        let at: usize = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let next = (at + 1).to_string();
        Ok(self.cacheable(if self.has("endless_cursor") {
            json!({"tools": tools, "nextCursor": "8"})
        } else if self.has("fresh_cursors") {
            json!({"tools": tools, "nextCursor": next})
        } else if self.has("page_by_one") && at + 1 < tools.len() {
            json!({"tools": [tools[at]], "nextCursor": next})
        } else {
            json!({"tools": tools[at..]})
        }))
    }

    /// Sends a notification that a modern client gets only if it has subscribed.
    fn announce(&self, method: &str, mut params: Value) {
        if self.protocol == MODERN {
            let Some(id) = self.subscription.lock().unwrap().clone() else { return };
            params["_meta"] = json!({"io.modelcontextprotocol/subscriptionId": id});
        }
        send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }
}

fn read_file() -> Arc<Value> {
    Arc::new(serde_json::from_slice(&fs::read(env::var("UPSTREAM_FILE").unwrap()).unwrap()).unwrap())
}

fn send(message: &Value) {
    print(&format!("{message}\n"));
}

fn print(text: &str) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

/// One write a line, so that several threads and processes can share the file.
fn log(event: &str, params: &Value) {
    let Some(path) = env::var_os("UPSTREAM_LOG") else { return };
    let line = format!("{}\n", json!({"event": event, "pid": process::id(), "params": params}));
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(line.as_bytes()).unwrap();
}

/// The standard library cannot ignore a signal, but a shell can, and that outlives `exec`.
fn ignore_sigterm() {
    #[cfg(unix)]
    if env::var_os("UPSTREAM_TRAPPED").is_none() {
        use std::os::unix::process::CommandExt;
        let mut shell = process::Command::new("/bin/sh");
        shell.args(["-c", r#"trap "" TERM; exec "$0""#]).arg(env::current_exe().unwrap());
        panic!("{}", shell.env("UPSTREAM_TRAPPED", "1").exec());
    }
}
