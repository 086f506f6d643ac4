//! One client's file: its servers, and the config that they make.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolcrib_catalog::{Globs, text};

use super::client::{Client, PROJECT_FILES};
use super::server::{Approvals, ClientServer, could_name_another_server, policy_glob};
use super::settings::{self, ClientSettings, FileScope, SettingsSource};
use super::variables::VariableRewriter;
use super::{entry, inherited};
use crate::config::Seconds;
use crate::config::expand::Expander;
use crate::config::file::ServerEntry;
use crate::config::secrets::Secrets;
use crate::config::{Config, PolicyRules, resolve, self_launch};
use crate::paths;

/// One client's config file, and the servers in it.
pub struct ClientFile {
    /// Whose file it is.
    pub client: Client,
    /// Absolute.
    pub path: PathBuf,
    /// The keys that lead to its servers.
    pub keys: &'static [&'static str],
    /// Whether it is one of a project's files.
    pub is_of_project: bool,
    /// In the file's order.
    pub servers: Vec<ClientServer>,
    /// The entries that start toolcrib, which are not among `servers`.
    pub gateways: Vec<ClientServer>,
    settings: Option<Box<dyn ClientSettings>>,
}

impl ClientFile {
    /// Reads the parsed file at `path`. An error gives the cause.
    pub fn new(document: &Value, path: &Path) -> Result<Self, String> {
        let owner = Client::of_user_file(path);
        let client = owner.or_else(|| Client::of_shape(document, path)).ok_or(
            "it lists no MCP servers; give toolcrib.toml or a client's config, and give tool definitions as a SOURCE",
        )?;
        let scope = if owner.is_some() { FileScope::User } else { scope_of(path) };
        let keys = client.keys(document);
        let mut servers = import_all(keys.iter().fold(document, |value, key| &value[key]), client, &scope)?;
        if client == Client::ClaudeCode {
            servers.extend(servers_of_projects(&document["projects"])?);
        }
        let mut file = Self {
            client,
            path: path.to_owned(),
            keys,
            is_of_project: matches!(scope, FileScope::Project(_)),
            servers: Vec::new(),
            gateways: Vec::new(),
            settings: settings::read(&SettingsSource { client, path, document, scope: &scope })?,
        };
        let is_toolcrib = |ClientServer { entry, .. }: &ClientServer| {
            entry
                .command
                .as_ref()
                .is_some_and(|command| self_launch::arguments(command, &entry.args).is_some())
        };
        (file.gateways, file.servers) =
            servers.into_iter().map(|server| file.with_settings(server)).partition(is_toolcrib);
        Ok(file)
    }

    /// What the client would make of this server if the file listed it.
    pub fn as_if_listed(&self, name: &str, entry: &ServerEntry) -> ClientServer {
        self.with_settings(ClientServer {
            name: name.to_owned(),
            entry: entry.clone(),
            ..ClientServer::default()
        })
    }

    fn with_settings(&self, mut server: ClientServer) -> ClientServer {
        if let Some(settings) = &self.settings {
            settings.apply(&mut server);
        }
        let entry = &mut server.entry;
        entry.start_timeout = entry.start_timeout.or(self.client.default_start_timeout().map(Seconds));
        entry.call_timeout.get_or_insert(Seconds(self.client.default_call_timeout()));
        server
    }

    /// What the client would start in the working directory.
    pub fn into_config(self) -> Result<Config, String> {
        let here = std::env::current_dir().unwrap_or_default();
        let (mut servers, elsewhere): (Vec<_>, Vec<_>) = (self.servers.into_iter()).partition(|server| {
            server.project.as_ref().is_none_or(|project| paths::same_file(project, &here))
        });
        if !elsewhere.is_empty() {
            let left = text::counted(elsewhere.len(), "server");
            tracing::warn!(
                "left out {left} of other projects; run toolcrib in a project's folder to use its own"
            );
        }
        for gateway in &self.gateways {
            tracing::warn!(
                "left out {}, which is toolcrib itself; for the servers behind it, give its own config as --config",
                text::quoted(&gateway.name)
            );
        }
        let own: Vec<_> = servers.iter().filter(|s| s.project.is_some()).map(|s| s.name.clone()).collect();
        servers.retain(|server| server.project.is_some() || !own.contains(&server.name));

        let mut config = Config { path: self.path, ..Config::default() };
        let mut expander = Expander { folder: &here, secrets: Secrets::default() };
        let mut approvals = Vec::new();
        for imported in servers {
            let name = free_name(&imported.name, |name| config.servers.contains_key(name));
            let server = imported.resolve(&mut expander).unwrap_or_else(resolve::unlaunchable);
            if imported.entry.is_enabled() {
                approvals.push((name.clone(), imported.approvals));
                config.servers.insert(name, server);
            } else {
                config.disabled.push(name);
            }
        }
        config.policy = policy(&approvals).map_err(|error| error.to_string())?;
        config.secrets = expander.secrets.into_list();
        Ok(config)
    }
}

fn policy(servers: &[(String, Approvals)]) -> Result<PolicyRules, globset::Error> {
    let (mut allow, mut confirm) = (Vec::new(), Vec::new());
    for (name, approvals) in servers {
        confirm.extend(approvals.confirm.iter().map(|tools| policy_glob(name, tools)));
        if !could_name_another_server(name, servers.iter().map(|(other, _)| other)) {
            allow.extend(approvals.allow.iter().map(|tools| policy_glob(name, tools)));
        }
    }
    Ok(PolicyRules { allow: Globs::new(&allow)?, confirm: Globs::new(&confirm)?, ..PolicyRules::default() })
}

/// `wanted` if it is a legal name and free, or the nearest that is.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let tidy = text::clip(&text::one_line(wanted), 200);
    let stem = if tidy.is_empty() { "server" } else { &tidy };
    let mut names = [wanted, stem].map(str::to_owned).into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
    names.find(|name| resolve::check_name(name).is_ok() && !is_taken(name)).unwrap_or_default()
}

fn scope_of(path: &Path) -> FileScope {
    let file = PROJECT_FILES.iter().find(|file| path.ends_with(file));
    match file.and_then(|file| path.ancestors().nth(Path::new(file).components().count())) {
        Some(root) => FileScope::Project(root.to_owned()),
        None => FileScope::Other(path.parent().unwrap_or(path).to_owned()),
    }
}

fn import_all(table: &Value, client: Client, scope: &FileScope) -> Result<Vec<ClientServer>, String> {
    let name = |raw: &Value| raw["name"].as_str().or(raw["uses"].as_str()).unwrap_or("server").to_owned();
    match table {
        Value::Null => Ok(Vec::new()),
        Value::Object(table) => {
            Ok(table.iter().map(|(name, raw)| import(name.clone(), raw, client, scope)).collect())
        }
        Value::Array(list) if client == Client::Continue => {
            Ok(list.iter().map(|raw| import(name(raw), raw, client, scope)).collect())
        }
        _ => Err("its servers are not a table of names and entries; correct it".to_owned()),
    }
}

fn import(name: String, raw: &Value, client: Client, scope: &FileScope) -> ClientServer {
    let workspace = match scope {
        FileScope::User => &std::env::current_dir().unwrap_or_default(),
        FileScope::Project(folder) | FileScope::Other(folder) => folder,
    };
    let mut rewriter = VariableRewriter { client, workspace, used_workspace: false, unanswered: None };
    let (mut entry, launch_error) = match entry::translate(raw, &mut rewriter) {
        Ok(entry) => (entry, rewriter.unanswered.take()),
        Err(launch_error) => (ServerEntry::default(), Some(launch_error)),
    };
    inherited::add_selectors(&mut entry, client);
    if raw["disabled"] == true || raw["enabled"] == false {
        entry.enabled = Some(false);
    }
    if matches!(scope, FileScope::Project(_)) && entry.command.is_some() && entry.cwd.is_none() {
        entry.cwd = Some(rewriter.path("."));
    }
    let reason_to_stay = if rewriter.used_workspace && matches!(scope, FileScope::User) {
        Some("its paths depend on the folder that the client has open; make them absolute")
    } else if raw["sandboxEnabled"] == true {
        Some("its client runs it in a sandbox, which toolcrib would not")
    } else if raw["type"].is_null()
        && entry.url.as_ref().is_some_and(|url| url.trim_end_matches('/').ends_with("/sse"))
    {
        Some(
            "its address is that of the old HTTP+SSE transport; use a bridge: the command `npx -y mcp-remote URL`",
        )
    } else {
        None
    };
    let approvals = Approvals { allow: entry::approved_tools(raw, client), confirm: Vec::new() };
    let reason_to_stay = reason_to_stay.map(str::to_owned);
    ClientServer { name, entry, approvals, launch_error, reason_to_stay, ..ClientServer::default() }
}

/// Claude Code's user-level file also has servers for single projects.
fn servers_of_projects(projects: &Value) -> Result<Vec<ClientServer>, String> {
    let mut servers = Vec::new();
    for (folder, project) in projects.as_object().into_iter().flatten() {
        let reason =
            format!("it belongs to the project {}, and every project would get it", text::escaped(folder));
        let own = import_all(&project["mcpServers"], Client::ClaudeCode, &FileScope::Project(folder.into()))?;
        servers.extend(own.into_iter().map(|server| ClientServer {
            reason_to_stay: Some(reason.clone()),
            project: Some(folder.into()),
            ..server
        }));
    }
    Ok(servers)
}
