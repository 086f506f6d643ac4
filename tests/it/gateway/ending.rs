//! No child outlives the gateway. `windows.rs` has the same for Windows.

#![cfg(unix)]

use serde_json::json;

use super::{begin, notes, quit};
use crate::support::upstream::{Upstream, text};
use crate::support::{Sandbox, Session, eventually};

/// A gateway with three children that are hard to stop: one hangs at its start, one is in a call and ignores
/// both the end of its input and SIGTERM, and one does the same behind a shell.
fn with_awkward_children(sandbox: &Sandbox) -> (Session, [Upstream; 3]) {
    let stubborn = notes(json!({"quirks": ["stubborn"], "scripts": {"edit_note": ["hang"]}}));
    let hung = sandbox.upstream("hung", notes(json!({"start": ["hang"]})));
    let [busy, wrapped] = ["busy", "wrapped"].map(|name| sandbox.upstream(name, stubborn.clone()));
    let program = json!(Upstream::program());
    let shell = format!("'sh'\nargs = ['-c', '\"$0\"; true', {program}]");
    let mut session = sandbox
        .gateway(&(hung.toml() + &busy.toml() + &wrapped.toml().replace(&program.to_string(), &shell)));
    text(&session.relay("wrapped__get_note", json!({})));
    begin(&mut session, "endless", "busy__edit_note", json!({}));
    let servers = [hung, busy, wrapped];
    eventually(|| servers[1].calls().len() == 1 && servers.iter().all(|server| server.running().len() == 1));
    (session, servers)
}

#[test]
fn no_child_is_left_after_stdin_closes() {
    let sandbox = Sandbox::new();
    let (session, servers) = with_awkward_children(&sandbox);
    quit(session);
    eventually(|| servers.iter().all(|server| server.running().is_empty()));
}

#[test]
fn no_child_is_left_after_a_signal() {
    for signal in ["TERM", "KILL"] {
        let sandbox = Sandbox::new();
        let (mut session, servers) = with_awkward_children(&sandbox);
        let kill = format!("kill -s {signal} {}", session.process.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        // `wait` would close its input.
        eventually(|| session.process.child.try_wait().unwrap().is_some());
        eventually(|| servers.iter().all(|server| server.running().is_empty()));
    }
}
