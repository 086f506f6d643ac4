//! Servers for a gateway to stand in front of. `tests/upstream` says what their files can hold.
//!
//! ```ignore
//! let notes = sandbox.upstream("notes", json!({"tools": [read_only("get_note", "Read a note")]}));
//! let mut session = sandbox.gateway(&notes.toml());
//! assert_eq!(text(&session.relay("notes__get_note", json!({"id": 1}))), r#"{"id":1}"#);
//! assert_eq!(notes.calls().len(), 1);
//! ```

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{Sandbox, Session, tool};

/// The config that [`Sandbox::gateway`] writes.
pub const CONFIG: &str = "toolcrib.toml";

/// A scripted server: its file, and the log of every process that was started from it.
pub struct Upstream {
    name: String,
    file: PathBuf,
    log: PathBuf,
}

impl Sandbox {
    pub fn upstream(&self, name: &str, file: Value) -> Upstream {
        let path = |extension| self.path(&format!("{name}.upstream.{extension}"));
        let upstream = Upstream { name: name.to_owned(), file: path("json"), log: path("log") };
        upstream.set(file);
        upstream
    }

    /// Writes the config, and serves it on stdio.
    pub fn gateway(&self, config: &str) -> Session {
        Session::start(self.config(CONFIG, config), &["--config", CONFIG])
    }
}

impl Session {
    /// The result of `call_tool`.
    pub fn relay(&mut self, id: &str, arguments: Value) -> Value {
        self.call("call_tool", json!({"id": id, "arguments": arguments}))
    }
}

impl Upstream {
    pub fn program() -> PathBuf {
        let name = format!("examples/upstream{}", std::env::consts::EXE_SUFFIX);
        let program = Path::new(env!("CARGO_BIN_EXE_toolcrib")).with_file_name(name);
        assert!(program.exists(), "run `cargo build --example upstream`, or all of `cargo test`");
        // Under Wine, the path that it was built at has no drive.
        std::path::absolute(program).unwrap()
    }

    /// Replaces its file, which a running server reads at its next `tools/list`.
    pub fn set(&self, file: Value) {
        let draft = self.file.with_extension("draft");
        std::fs::write(&draft, file.to_string()).unwrap();
        std::fs::rename(draft, &self.file).unwrap();
    }

    /// Its table in toolcrib's config. More keys can follow, such as `env.NAME = "value"`.
    pub fn toml(&self) -> String {
        let (name, program) = (json!(self.name), json!(Self::program()));
        let (file, log) = (json!(self.file), json!(self.log));
        format!(
            "[servers.{name}]\ncommand = {program}\nenv.UPSTREAM_FILE = {file}\nenv.UPSTREAM_LOG = {log}\n"
        )
    }

    /// Its entry in a client's `mcpServers`.
    pub fn entry(&self) -> Value {
        json!({"command": Self::program(), "env": {"UPSTREAM_FILE": self.file, "UPSTREAM_LOG": self.log}})
    }

    /// The `pid` and `params` of each `start`, `list`, `call` or `cancelled` so far.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let events = whole_lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    /// The `name`, `arguments` and `_meta` of each call that reached it.
    pub fn calls(&self) -> Vec<Value> {
        self.events("call").into_iter().map(|mut event| event["params"].take()).collect()
    }

    pub fn starts(&self) -> usize {
        self.events("start").len()
    }

    /// Its processes that have not ended. A zombie has.
    pub fn running(&self) -> Vec<String> {
        let runs = |pid: &String| {
            let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
            state.trim_ascii().first().is_some_and(|&state| state != b'Z')
        };
        self.events("start").iter().map(|event| event["pid"].to_string()).filter(runs).collect()
    }
}

pub fn read_only(name: &str, description: &str) -> Value {
    let mut tool = tool(name, description);
    tool["annotations"] = json!({"readOnlyHint": true});
    tool
}

/// The first text of a result that must not be an error.
#[track_caller]
pub fn text(result: &Value) -> &str {
    assert_ne!(result["isError"], true, "{result:#}");
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result:#}"))
}

/// The first text of a result that must be an error.
#[track_caller]
pub fn error_text(result: &Value) -> &str {
    assert_eq!(result["isError"], true, "{result:#}");
    result["content"][0]["text"].as_str().unwrap()
}
