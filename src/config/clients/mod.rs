//! Clients' own files, translated into toolcrib's entries. A bad entry costs only itself.

mod claude;
mod entry;
mod known;
mod switches;
mod variables;

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolcrib_catalog::text;

pub use known::{Client, PROJECT_FILES};

use super::expand::Expander;
use super::file::{Defaults, Entry};
use super::secrets::Secrets;
use super::{Config, Server, itself, resolve};
use variables::Rewriter;

pub struct ClientFile {
    pub client: Client,
    /// Absolute.
    pub path: PathBuf,
    /// The keys that lead to its servers.
    pub keys: &'static [&'static str],
    /// Whether it is one of a project's files.
    pub is_of_project: bool,
    pub servers: Vec<Imported>,
    /// The entries that start toolcrib, which are not among `servers`.
    pub gateways: Vec<Imported>,
}

pub struct Imported {
    /// As the client's file has it.
    pub name: String,
    pub entry: Entry,
    /// Why toolcrib cannot launch it.
    pub obstacle: Option<String>,
    /// Why it would not mean the same in a file that every client and project shares.
    pub tie: Option<String>,
    /// The only folder in which the client uses it.
    pub project: Option<PathBuf>,
}

impl ClientFile {
    pub fn new(document: &Value, path: &Path) -> Result<Self, String> {
        let owner = Client::owning(path);
        let client = owner.or_else(|| Client::shaping(document, path)).ok_or(
            "it lists no MCP servers; give toolcrib.toml or a client's config, and give tool definitions as a SOURCE",
        )?;
        let folder = path.parent().unwrap_or(path);
        let place = if owner.is_some() { Place::User } else { Place::of(path, folder) };
        let is_of_project = matches!(place, Place::Project(_));
        let keys = client.keys(document);
        let mut servers = import_all(keys.iter().fold(document, |value, key| &value[key]), client, &place)?;
        switches::apply(client, document, folder, &mut servers)?;
        if client == Client::ClaudeCode {
            add_projects(&document["projects"], &mut servers)?;
            // The user's own rules hold for a project's servers too.
            for file in client.user_files().iter().filter(|_| is_of_project) {
                switches::apply(client, document, file.parent().unwrap_or(file), &mut servers)?;
            }
        }
        let is_toolcrib = |Imported { entry, .. }: &Imported| {
            entry.command.as_ref().is_some_and(|command| itself::arguments(command, &entry.args).is_some())
        };
        let (gateways, servers) = servers.into_iter().partition(is_toolcrib);
        Ok(Self { client, path: path.to_owned(), keys, is_of_project, servers, gateways })
    }

    /// What the client would start in the working directory.
    pub fn into_config(self) -> Config {
        let here = std::env::current_dir().unwrap_or_default();
        let (mut servers, elsewhere): (Vec<_>, Vec<_>) = (self.servers.into_iter()).partition(|server| {
            server.project.as_ref().is_none_or(|project| itself::same_file(project, &here))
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
        for imported in servers {
            let name = free_name(&imported.name, |name| config.servers.contains_key(name));
            let server = imported.resolve(&mut expander).unwrap_or_else(resolve::unlaunchable);
            if imported.entry.is_enabled() {
                config.servers.insert(name, server);
            } else {
                config.disabled.push(name);
            }
        }
        config.secrets = expander.secrets.into_list();
        config
    }
}

impl Imported {
    /// An error is a mistake in the entry, and not in the environment.
    pub fn resolve(&self, expander: &mut Expander) -> Result<Server, String> {
        let server = resolve::server(&self.entry, &Defaults::default(), expander);
        self.obstacle.clone().map_or(server, Err)
    }
}

/// `wanted` if it is a legal name and free, or the nearest that is.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let tidy = text::clip(&text::one_line(wanted), 200);
    let stem = if tidy.is_empty() { "server" } else { &tidy };
    let mut names = [wanted, stem].map(str::to_owned).into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
    names.find(|name| resolve::check_name(name).is_ok() && !is_taken(name)).unwrap_or_default()
}

/// What a file's relative paths and `${workspaceFolder}` start from.
enum Place {
    /// Whichever folder the client has open.
    User,
    /// Its project's root, in which its servers also run.
    Project(PathBuf),
    /// The folder that it happens to be in.
    Loose(PathBuf),
}

impl Place {
    fn of(path: &Path, folder: &Path) -> Self {
        let file = PROJECT_FILES.iter().find(|file| path.ends_with(file));
        match file.and_then(|file| path.ancestors().nth(Path::new(file).components().count())) {
            Some(root) => Self::Project(root.to_owned()),
            None => Self::Loose(folder.to_owned()),
        }
    }
}

fn import_all(table: &Value, client: Client, place: &Place) -> Result<Vec<Imported>, String> {
    let name = |raw: &Value| raw["name"].as_str().or(raw["uses"].as_str()).unwrap_or("server").to_owned();
    match table {
        Value::Null => Ok(Vec::new()),
        Value::Object(table) => {
            Ok(table.iter().map(|(name, raw)| import(name.clone(), raw, client, place)).collect())
        }
        Value::Array(list) if client == Client::Continue => {
            Ok(list.iter().map(|raw| import(name(raw), raw, client, place)).collect())
        }
        _ => Err("its servers are not a table of names and entries; correct it".to_owned()),
    }
}

fn import(name: String, raw: &Value, client: Client, place: &Place) -> Imported {
    let workspace = match place {
        Place::User => &std::env::current_dir().unwrap_or_default(),
        Place::Project(folder) | Place::Loose(folder) => folder,
    };
    let mut rewriter = Rewriter { client, workspace, used_workspace: false, unanswered: None };
    let (mut entry, obstacle) = match entry::translate(raw, &mut rewriter) {
        Ok(entry) => (entry, rewriter.unanswered.take()),
        Err(obstacle) => (Entry::default(), Some(obstacle)),
    };
    if raw["disabled"] == true || raw["enabled"] == false {
        entry.enabled = Some(false);
    }
    if matches!(place, Place::Project(_)) && entry.command.is_some() && entry.cwd.is_none() {
        entry.cwd = Some(rewriter.path("."));
    }
    let tie = if rewriter.used_workspace && matches!(place, Place::User) {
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
    Imported { name, entry, obstacle, tie: tie.map(str::to_owned), project: None }
}

/// Claude Code's user-level file also has servers for single projects, and projects may limit the others.
fn add_projects(projects: &Value, servers: &mut Vec<Imported>) -> Result<(), String> {
    let here = std::env::current_dir().unwrap_or_default();
    let shared = servers.len();
    for (folder, project) in projects.as_object().into_iter().flatten() {
        let shown = text::escaped(folder);
        let own = import_all(&project["mcpServers"], Client::ClaudeCode, &Place::Project(folder.into()))?;
        let first_own = servers.len();
        servers.extend(own.into_iter().map(|server| Imported {
            tie: Some(format!("it belongs to the project {shown}, and every project would get it")),
            project: Some(folder.into()),
            ..server
        }));
        let (settings, is_open) =
            (claude::settings(Path::new(folder)), itself::same_file(Path::new(folder), &here));
        let (of_user, of_projects) = servers.split_at_mut(shared);
        for server in of_user {
            if of_projects[first_own - shared..].iter().any(|own| own.name == server.name) {
                server.tie.get_or_insert(format!("the project {shown} replaces it, and would get both"));
            }
        }
        for at in (0..shared).chain(first_own..servers.len()) {
            let server = &mut servers[at];
            match &settings {
                Ok(all) => all.iter().for_each(|one| claude::apply_of_project(one, &shown, is_open, server)),
                Err(why) => drop(server.tie.get_or_insert_with(|| why.clone())),
            }
            if switches::lists(&project["disabledMcpServers"], &server.name) {
                server.tie.get_or_insert(format!(
                    "it is switched off in the project {shown}, and would be on there"
                ));
                if is_open {
                    server.entry.enabled = Some(false);
                }
            }
        }
    }
    Ok(())
}
