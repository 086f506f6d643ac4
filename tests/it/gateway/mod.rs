//! toolcrib in front of live servers on stdio, which `tests/upstream` plays.

mod apps;
mod calls;
mod commands;
mod embedding;
mod ending;
mod fidelity;
mod instructions;
mod lifecycle;
mod lists;
mod policy;
mod privacy;
mod prompts_and_resources;
mod results;
mod roots;
mod tasks;

use serde_json::{Value, json};

use crate::support::upstream::read_only;
use crate::support::{Session, tool};

const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];

/// A server with a tool that reads and one that says nothing of itself, and any other keys of its file.
fn notes(mut file: Value) -> Value {
    file["tools"] = json!([read_only("get_note", "Read a note"), tool("edit_note", "Edit a note")]);
    file
}

/// The same server, where `edit_note` takes these steps.
fn notes_that(steps: Value) -> Value {
    notes(json!({"scripts": {"edit_note": steps}}))
}

fn weather() -> Value {
    json!({"tools": [read_only("get_forecast", "Get the weather forecast")]})
}

/// Whether a search for this id shows it. An answer that finds nothing may repeat the query.
fn offers(session: &mut Session, id: &str) -> bool {
    session.find(id).lines().any(|line| line.starts_with(&format!("{id}(")))
}

/// Sends a call whose reply the test reads later, or never. `request` is its progress token too.
fn begin(session: &mut Session, request: &str, id: &str, arguments: Value) {
    let (call, meta) = (json!({"id": id, "arguments": arguments}), json!({"progressToken": request}));
    let params = json!({"name": "call_tool", "arguments": call, "_meta": meta});
    session.send(&json!({"jsonrpc": "2.0", "id": request, "method": "tools/call", "params": params}));
}

fn listed(session: &mut Session) -> Vec<Value> {
    session.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
}

/// Closes stdin, as a client does when it quits, and waits for the exit.
#[track_caller]
fn quit(mut session: Session) {
    drop(session.process.child.stdin.take());
    assert!(session.process.child.wait().unwrap().success(), "{}", session.process.log());
}
