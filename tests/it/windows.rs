//! What Windows does in its own way.

#![cfg(windows)]

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::upstream::*;
use crate::support::*;

const SERVER: &str = "my programs (x86)/server.exe";

/// A gateway whose server outstays its input, behind a `.cmd` file as npm makes them, on the server's own `PATH`.
fn behind_a_shim(sandbox: &Sandbox) -> Session {
    let file = json!({"tools": [read_only("get_note", "Read a note")], "quirks": ["stubborn"]});
    let table =
        sandbox.upstream("notes", file).toml().replace(&json!(Upstream::program()).to_string(), "'notes'");
    sandbox.write("my programs (x86)/notes.cmd", "@\"%~dp0server.exe\" %*\r\n");
    fs::copy(Upstream::program(), sandbox.path(SERVER)).unwrap();
    let mut session =
        sandbox.gateway(&format!("{table}env.Path = {}", json!(sandbox.path("my programs (x86)"))));
    assert_eq!(text(&session.relay("notes__get_note", json!({"id": 1}))), r#"{"id":1}"#);
    session
}

/// A program's file cannot be written to while it runs.
fn is_running(sandbox: &Sandbox, program: &str) -> bool {
    File::options().write(true).open(sandbox.path(program)).is_err()
}

#[test]
fn a_server_behind_a_shim_ends_when_the_client_leaves() {
    let sandbox = Sandbox::new();
    let mut session = behind_a_shim(&sandbox);
    assert!(is_running(&sandbox, SERVER));
    drop(session.process.child.stdin.take());
    eventually(|| !is_running(&sandbox, SERVER));
}

#[test]
fn a_server_behind_a_shim_ends_when_toolcrib_is_killed() {
    let sandbox = Sandbox::new();
    let mut session = behind_a_shim(&sandbox);
    session.process.child.kill().unwrap();
    eventually(|| !is_running(&sandbox, SERVER));
}

#[test]
fn a_file_that_is_being_read_can_be_replaced() {
    let sandbox = Sandbox::new();
    sandbox.server("s", [tool("t", "")]).write("out.json", "");
    let _reader = File::open(sandbox.path("out.json")).unwrap();
    sandbox.run(&["export", "tools", "--to", "openai", "--out", "out.json"]).ok();
    assert_has(sandbox.read("out.json"), "s__t");
}

#[test]
fn init_edits_the_packaged_claude_desktop_and_renews_a_copy_that_is_running() {
    let (cached, copy) = ("_npx/node_modules/toolcrib.exe", "my data/toolcrib/bin/toolcrib.exe");
    let claude = "Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    let sandbox = Sandbox::new();
    let (local, data) = (sandbox.path(""), sandbox.path("my data"));
    let sandbox = sandbox.env("LOCALAPPDATA", local).env("XDG_DATA_HOME", data);
    let notes = sandbox.upstream("notes", json!({"tools": [read_only("get_note", "Read a note")]}));
    sandbox.write(claude, json!({"mcpServers": {"notes": notes.entry()}}).to_string());
    let mut program = fs::read(env!("CARGO_BIN_EXE_toolcrib")).unwrap();
    let init = |program: &[u8]| {
        let args = ["init", "--write", "--client", "claude-desktop", "--config", CONFIG];
        Run::from(sandbox.write(cached, program).program(&sandbox.path(cached), &args).output().unwrap()).ok()
    };

    init(&program);
    let file: Value = serde_json::from_str(&sandbox.read(claude)).unwrap();
    assert_eq!(sandbox.path(copy), *file["mcpServers"]["toolcrib"]["command"].as_str().unwrap());

    let mut running = sandbox.program(&sandbox.path(copy), &["serve", "--config", CONFIG]).spawn().unwrap();
    program.push(0);
    init(&program);
    assert!(fs::read(sandbox.path(copy)).unwrap() == program);
    running.kill().unwrap();
    running.wait().unwrap();
}
