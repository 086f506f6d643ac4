//! The entry that makes a client start toolcrib.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use serde_json::{Value, json};
use toolcrib_catalog::RESERVED_SERVER;

use super::program::Program;
use super::target_config::TargetConfig;
use toolcrib_gateway::config::clients::{Client, ClientFile, ClientServer};
use toolcrib_gateway::config::expand::{Piece, pieces};
use toolcrib_gateway::config::file::{File, ServerEntry};
use toolcrib_gateway::config::self_launch;

/// Every client hands these on.
const ALWAYS_SET: [&str; 2] = ["HOME", "PATH"];
/// What older versions of Codex wait for a call.
const CODEX_TIMEOUT: Duration = Duration::from_secs(60);
/// A client waits this much longer than toolcrib, so that toolcrib is the one to say what timed out.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(60);

pub struct GatewayEntry {
    pub name: String,
    /// Whether the client has it already.
    pub exists: bool,
    /// Whether its command is, or becomes, the path of the [`Program`].
    pub starts_program: bool,
    /// The whole entry or, if it exists, what it should have beyond what the user gave it.
    pub fields: Value,
    /// Variables that the config needs, and that this client has no way to hand on.
    pub unreachable: Vec<String>,
    /// Whether the client's settings would keep it from starting this entry.
    pub is_blocked: bool,
}

impl GatewayEntry {
    pub fn new(file: &ClientFile, target: &TargetConfig, program: &Program) -> anyhow::Result<Self> {
        let serves_target = |server: &&ClientServer| {
            let command = server.entry.command.as_deref().unwrap_or_default();
            server.project.is_none() && self_launch::rereads(command, &server.entry.args, target.path())
        };
        let existing = file.gateways.iter().find(serves_target);
        let is_taken = |name: &String| {
            file.servers
                .iter()
                .chain(&file.gateways)
                .any(|other| other.project.is_none() && other.name == *name)
        };
        let mut names =
            (1..).map(|n| if n == 1 { RESERVED_SERVER.to_owned() } else { format!("{RESERVED_SERVER}-{n}") });
        let name = existing.map(|server| server.name.clone()).or_else(|| names.find(|name| !is_taken(name)));

        let (command, config) = (unicode(&program.path)?, unicode(target.path())?);
        let args = ["serve", "--config", config];
        let new = ServerEntry {
            command: Some(command.to_owned()),
            args: args.map(str::to_owned).into(),
            ..ServerEntry::default()
        };
        let name = name.unwrap_or_default();
        let as_listed = existing.cloned().unwrap_or_else(|| file.as_if_listed(&name, &new));
        let mut fields = start(file.client, command, &args);
        if let Some(existing) = existing {
            // A wrapper's arguments would make no sense to toolcrib, and the wrapper is the user's choice.
            let old = existing.entry.command.as_deref().unwrap_or_default();
            let is_outdated = self_launch::is_toolcrib(old) && program.supersedes(Path::new(old));
            fields = if is_outdated { json!({"command": command}) } else { json!({}) };
        }
        let starts_program = fields != json!({});
        let enabled = || target.servers.values().filter(|entry| entry.is_enabled());
        let mut needed = variables(enabled().flat_map(texts).chain(other_texts(&target.before)).collect());
        needed.retain(|name| !ALWAYS_SET.contains(&name.as_str()));
        needed.retain(|name| existing.is_none_or(|server| !server.entry.env.contains_key(name)));
        let unreachable = hand_on(file.client, needed.into_iter().collect(), &mut fields);

        let timeouts =
            enabled().filter_map(|entry| entry.call_timeout.or(target.before.defaults.call_timeout));
        if let Some(longest) = timeouts.map(|seconds| seconds.0).max() {
            let waits = as_listed.entry.call_timeout.map_or(Duration::ZERO, |seconds| seconds.0);
            if longest > waits
                || (file.client == Client::Codex && existing.is_none() && longest > CODEX_TIMEOUT)
            {
                set_timeout(file.client, longest + TIMEOUT_MARGIN, &mut fields);
            }
        }
        Ok(Self {
            name,
            exists: existing.is_some(),
            starts_program,
            fields,
            unreachable,
            is_blocked: as_listed.is_blocked,
        })
    }

    /// To paste under the client's servers. JSON is also YAML.
    pub fn snippet(&self, client: Client) -> String {
        let Self { name, fields, .. } = self;
        let lines = |between: &str| {
            let fields = fields.as_object().into_iter().flatten();
            fields.map(|(key, value)| format!("\n  {key}{between}{value}")).collect::<String>()
        };
        match client {
            Client::Codex => format!("[mcp_servers.{name}]{}", lines(" = ")),
            Client::Goose => format!("{name}:\n  name: {name}{}", lines(": ")),
            Client::Continue => format!("- name: {name}{}", lines(": ")),
            _ => format!("{}: {fields}", json!(name)),
        }
    }
}

fn unicode(path: &Path) -> anyhow::Result<&str> {
    path.to_str().with_context(|| {
        format!("a client cannot be given {}, which is not Unicode; rename it", path.display())
    })
}

fn start(client: Client, program: &str, args: &[&str]) -> Value {
    match client {
        Client::ClaudeCode | Client::VsCode => json!({"type": "stdio", "command": program, "args": args}),
        Client::Opencode => json!({"type": "local", "command": ([&[program], args].concat())}),
        Client::Goose => json!({"type": "stdio", "cmd": program, "args": args, "enabled": true}),
        _ => json!({"command": program, "args": args}),
    }
}

fn set_timeout(client: Client, timeout: Duration, fields: &mut Value) {
    let seconds = timeout.as_secs();
    match client {
        Client::Codex => fields["tool_timeout_sec"] = json!(seconds),
        // Cline rejects more than an hour.
        Client::Cline => fields["timeout"] = json!(seconds.min(3600)),
        Client::Goose | Client::Zed => fields["timeout"] = json!(seconds),
        // A timer in JavaScript fires at once if it is set for longer.
        Client::ClaudeCode | Client::GeminiCli | Client::Opencode => {
            fields["timeout"] = json!((seconds * 1000).min(i32::MAX.unsigned_abs().into()));
        }
        Client::ClaudeDesktop | Client::Continue | Client::Cursor | Client::VsCode | Client::Windsurf => {}
    }
}

/// Has the client hand on these variables, by name and never by value. Returns those that it cannot.
fn hand_on(client: Client, names: Vec<String>, fields: &mut Value) -> Vec<String> {
    let each =
        |open: &str, close: &str| names.iter().map(|name| (name, format!("{open}{name}{close}"))).collect();
    let (key, value): (_, Value) = match client {
        // These two give a server their whole environment.
        Client::ClaudeCode | Client::Zed => return Vec::new(),
        Client::ClaudeDesktop => return names,
        Client::Codex => ("env_vars", json!(names)),
        Client::Goose => ("env_keys", json!(names)),
        Client::GeminiCli => ("env", each("${", "}")),
        Client::Continue => ("env", each("${{ secrets.", " }}")),
        Client::Opencode => ("environment", each("{env:", "}")),
        Client::Cursor | Client::VsCode | Client::Windsurf | Client::Cline => ("env", each("${env:", "}")),
    };
    if !names.is_empty() {
        fields[key] = value;
    }
    Vec::new()
}

/// The values of an entry in which variables expand.
fn texts(entry: &ServerEntry) -> impl Iterator<Item = &str> {
    let oauth = entry.oauth.iter().flat_map(|oauth| [&oauth.client_id, &oauth.client_secret]);
    let single = [&entry.command, &entry.env_file, &entry.cwd, &entry.url].into_iter().chain(oauth).flatten();
    let texts = single.chain(&entry.args).chain(entry.env.values()).chain(entry.headers.values());
    texts.map(String::as_str)
}

/// The same outside the servers.
fn other_texts(file: &File) -> impl Iterator<Item = &str> {
    let single = [&file.plan, &file.store, &file.store_prefix, &file.search.examples].into_iter().flatten();
    single.chain(&file.sources).chain(&file.results.redact).map(String::as_str)
}

/// The variables that they refer to.
fn variables(mut texts: Vec<&str>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    while let Some(text) = texts.pop() {
        for piece in pieces(text).unwrap_or_default() {
            if let Piece::Variable { name, default } = piece {
                names.insert(name.to_owned());
                texts.extend(default);
            }
        }
    }
    names
}
