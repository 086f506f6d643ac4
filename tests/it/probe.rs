//! Children that take the `server/discover` probe badly.

#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::upstream::{CONFIG, Upstream};
use crate::support::*;

/// The status of a legacy server behind a wrapper that counts each probe and then runs `reaction`.
fn status(sandbox: &Sandbox, reaction: &str) -> Value {
    let server =
        sandbox.upstream("old", json!({"protocol": "2025-06-18", "tools": [tool("echo", "Echoes")]}));
    let script = format!(
        r#"read -r line
        case $line in *server/discover*) echo probe >> "$1"; {reaction}; read -r line;; esac
        {{ printf '%s\n' "$line"; cat; }} | "$0""#
    );
    let args = json!(["-c", script, Upstream::program(), sandbox.path("probes")]);
    let entry = server.toml().replace(&json!(Upstream::program()).to_string(), "'sh'");
    sandbox.write(CONFIG, format!("{entry}args = {args}"));
    sandbox.run(&["status", "--config", CONFIG, "--format", "json"]).json()["servers"][0].take()
}

#[test]
fn a_child_that_exits_on_the_probe_or_ignores_it_is_probed_once() {
    for reaction in ["exit 1", "true"] {
        let sandbox = Sandbox::new();
        for _ in 0..2 {
            let status = status(&sandbox, reaction);
            assert_eq!(
                (&status["protocol"], &status["tools"]),
                (&json!("2025-06-18"), &json!(1)),
                "{status}"
            );
        }
        assert_eq!(sandbox.read("probes"), "probe\n", "{reaction}");
    }
}
