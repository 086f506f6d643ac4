//! A script is a list of steps, each a word or an object with one key.
//!
//! | Step | What it does |
//! |---|---|
//! | `{"sleep": 50}` | waits that many milliseconds |
//! | `{"await": PATH}` | waits until that file exists |
//! | `"hang"`, `"crash"` | never goes on; exits with code 3 |
//! | `{"print": TEXT}`, `{"stderr": TEXT}` | writes to stdout or stderr, adding no newline |
//! | `{"progress": [1, 3]}` | reports 1 of 3, if the call has a progress token |
//! | `"notify"` | announces that the list has changed |
//! | `{"result": {…}}`, `{"error": {…}}` | answers with that |
//! | `{"raw": TEXT}` | answers with that line, in which `$ID` stands for the request's id |
//! | `{"ask": {…}}` | sends that request, and answers with the JSON of its result or error |
//! | `{"megabytes": 5}` | answers with that much text |
//! | `"environment"` | answers with its variables, as a JSON object |

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, io, io::Write, process, thread};

use serde_json::{Value, json};

use crate::{FOREVER, Server, print, send};

/// The result or the error, if a step gives one.
pub fn run(server: &Server, steps: &Value, request: &Value) -> Option<Result<Value, Value>> {
    for step in steps.as_array()? {
        let (name, value) = match step.as_object().and_then(|step| step.iter().next()) {
            Some((name, value)) => (name.as_str(), value),
            None => (step.as_str().unwrap(), &Value::Null),
        };
        match name {
            "sleep" => thread::sleep(Duration::from_millis(value.as_u64().unwrap())),
            "await" => wait(|| Path::new(value.as_str().unwrap()).exists()),
            "hang" => wait(|| false),
            "crash" => process::exit(3),
            "print" => print(value.as_str().unwrap()),
            "stderr" => io::stderr().write_all(value.as_str().unwrap().as_bytes()).unwrap(),
            "progress" => progress(&request["params"]["_meta"]["progressToken"], value),
            "notify" => server.announce("notifications/tools/list_changed", json!({})),
            "result" => return Some(Ok(value.clone())),
            "error" => return Some(Err(value.clone())),
            "raw" => {
                print(&(value.as_str().unwrap().replace("$ID", &request["id"].to_string()) + "\n"));
                wait(|| false);
            }
            "ask" => return Some(Ok(text(ask(server, value.clone(), &request["id"]).to_string()))),
            "megabytes" => {
                let lines = (0..value.as_u64().unwrap() * 50_000).map(|line| format!("line {line:>14}\n"));
                return Some(Ok(text(lines.collect())));
            }
            "environment" => return Some(Ok(text(Value::from_iter(env::vars()).to_string()))),
            _ => panic!("there is no step {step}"),
        }
    }
    None
}

pub fn text(text: String) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn ask(server: &Server, mut request: Value, id: &Value) -> Value {
    (request["jsonrpc"], request["id"]) = ("2.0".into(), id.clone());
    send(&request);
    let answer = || server.answers.lock().unwrap().iter().find(|answer| answer["id"] == *id).cloned();
    wait(|| answer().is_some());
    let answer = answer().unwrap();
    answer.get("result").unwrap_or(&answer["error"]).clone()
}

fn progress(token: &Value, amounts: &Value) {
    if !token.is_null() {
        let params = json!({"progressToken": token, "progress": amounts[0], "total": amounts[1]});
        send(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}));
    }
}

fn wait(done: impl Fn() -> bool) {
    let started = Instant::now();
    while !done() {
        if started.elapsed() > FOREVER {
            process::exit(4);
        }
        thread::sleep(Duration::from_millis(10));
    }
}
