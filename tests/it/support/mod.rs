//! A scratch folder to run toolcrib in, and ways to talk to it.

pub mod http_upstream;
pub mod llm;
pub mod provider;
mod session;
mod store;
pub mod upstream;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
pub use session::{HttpServer, Session};
pub use store::shared_store;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/catalog");

/// A working folder with a cache and state of its own. Search in it is lexical unless a test asks for the model.
pub struct Sandbox {
    folder: tempfile::TempDir,
    env: Vec<(String, String)>,
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), env: Vec::new() }.env("TOOLCRIB_LEXICAL", "1")
    }

    /// With the default embedding model, which the first such test downloads.
    pub fn with_model() -> Self {
        Self::new().env("TOOLCRIB_LEXICAL", "0")
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `tools/SERVER.json`.
    pub fn server(&self, name: &str, tools: impl IntoIterator<Item = Value>) -> &Self {
        self.write(&format!("tools/{name}.json"), json!({"tools": Vec::from_iter(tools)}).to_string())
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(Path::new(env!("CARGO_BIN_EXE_toolcrib")), args)
    }

    /// Another program, in the same folder and environment.
    pub fn program(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TOOLCRIB_")) {
            command.env_remove(name);
        }
        command.args(args).current_dir(self.folder.path());
        command.env("TOOLCRIB_CACHE_DIR", self.path(".cache")).env("TOOLCRIB_STATE_DIR", self.path(".state"));
        command
            .envs(self.env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.pipe("", args)
    }

    pub fn pipe(&self, stdin: &str, args: &[&str]) -> Run {
        let mut child = self.command(args).spawn().unwrap();
        // A command that fails early does not read its input.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        Run::from(child.wait_with_output().unwrap())
    }

    /// `find` over `tools/`, as JSON.
    pub fn find(&self, query: &str, flags: &[&str]) -> Value {
        self.run(&[&["find", query, "tools", "--format", "json"], flags].concat()).json()
    }

    /// The ids that `find` shows.
    pub fn found(&self, query: &str) -> Vec<String> {
        ids(&self.find(query, &[])["tools"])
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    /// Stdout of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Stderr of a command that must have been unable to run.
    #[track_caller]
    pub fn error(self) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (2, ""), "{self:#?}");
        self.stderr
    }
}

pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

pub fn ids(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap().to_owned()).collect()
}

/// Waits for something that happens in the background. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Asserts that `text` has `part`, and shows the text if not.
#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}
