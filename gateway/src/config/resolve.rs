//! From a file as it is written to a [`Config`]. A mistake in the file fails the whole; what depends on the
//! environment fails only its server.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use toolcrib_catalog::text::{self, quoted};
use toolcrib_catalog::{Globs, RESERVED_SERVER, Source};

use super::Seconds;
use super::expand::{Expander, located};
use super::file::{Defaults, File, ServerEntry};
use super::secrets::Secrets;
use super::{Access, Config, Endpoint, Launch, OAuth, Protocol, Server, env_file, self_launch};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_CONNECTIONS: usize = 32;
const OWN_TOOLS: [&str; 3] = ["find_tools", "call_read_tool", "call_tool"];
/// MCP's limit on a tool's name.
const MAX_TOOL_NAME: usize = 128;
const MAX_SERVER_NAME: usize = 256;

/// `path` is the file's, and absolute.
pub fn config(file: &File, path: &Path) -> Result<Config, String> {
    let mut expander = Expander { folder: path.parent().unwrap_or(path), secrets: Secrets::default() };
    let mut config = Config { path: path.to_owned(), always: always(file)?, ..Config::default() };
    for (name, entry) in &file.servers {
        let mut server = check_name(name)
            .and_then(|()| server(entry, &file.defaults, &mut expander))
            .map_err(|cause| format!("server {}: {cause}", quoted(name)))?;
        if let Ok(Endpoint::Stdio { command, args, .. }) = &server.launch.endpoint
            && self_launch::rereads(command, args, path)
        {
            server.launch.endpoint =
                Err("it is toolcrib itself, with this same config; remove it".to_owned());
        }
        if entry.is_enabled() {
            config.servers.insert(name.clone(), server);
        } else {
            config.disabled.push(name.clone());
        }
    }
    for written in &file.sources {
        config.sources.push(source(&expander.text("sources", written)?, expander.folder));
    }
    config.plan = file.plan.as_ref().map(|plan| expander.path("plan", plan)).transpose()?;
    config.overrides = file.overrides.as_ref().map(|path| expander.path("overrides", path)).transpose()?;
    file.search.check()?;
    config.examples =
        file.search.examples.as_ref().map(|path| expander.path("examples", path)).transpose()?;
    config.search = file.search.clone();
    (config.policy, config.results) = (file.policy.clone(), file.results.clone());
    (config.lock, config.usage) = (file.lock.clone(), file.usage);
    config.scripts = file.scripts;
    config.store = super::store::resolve(file, &mut expander)?;
    file.tokens.iter().try_for_each(super::tokens::check)?;
    config.tokens = file.tokens.clone();
    let mut expanded = |key, values: &[String]| -> Vec<String> {
        let skip = |cause: &String| tracing::warn!("{}: {cause}", path.display());
        values.iter().filter_map(|value| expander.text(key, value).inspect_err(skip).ok()).collect()
    };
    config.results.redact = expanded("redact", &file.results.redact);
    config.results.not_secret = expanded("not_secret", &file.results.not_secret);
    config.secrets = expander.secrets.into_list();
    config.secrets.retain(|secret| !config.results.not_secret.contains(&secret.value));
    config.secrets.extend(config.results.redact.iter().cloned().map(Into::into));
    Ok(config)
}

pub fn check_name(name: &str) -> Result<(), String> {
    if name == RESERVED_SERVER {
        Err("that name is reserved; choose another".to_owned())
    } else if name.trim().is_empty() || name.chars().count() > MAX_SERVER_NAME || text::escaped(name) != name
    {
        Err(format!("a name is 1 to {MAX_SERVER_NAME} visible characters; choose another"))
    } else {
        Ok(())
    }
}

fn source(written: &str, folder: &Path) -> Source {
    match written.split_once('=') {
        Some((name, path)) if !name.is_empty() && !located(folder, written).exists() => {
            Source { server: Some(name.to_owned()), path: located(folder, path) }
        }
        _ => Source { server: None, path: located(folder, written) },
    }
}

fn always(file: &File) -> Result<Vec<(String, String)>, String> {
    let unaliased = file.always.iter().filter(|id| !file.aliases.values().any(|aliased| aliased == *id));
    let mut listed = Vec::<(String, String)>::new();
    for (name, id) in unaliased.map(|id| (id, id)).chain(&file.aliases) {
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let problem = match listed.iter().find(|(taken, _)| taken == name) {
            Some((_, same)) if same == id => continue,
            Some(_) => "another tool is listed under that name".to_owned(),
            None if OWN_TOOLS.contains(&name.as_str()) || name.starts_with("toolcrib__") => {
                "that name is toolcrib's own".to_owned()
            }
            None if name != id
                && file.servers.keys().any(|server| name.starts_with(&format!("{server}__"))) =>
            {
                "that could be another tool's id".to_owned()
            }
            None if name.is_empty() || name.len() > MAX_TOOL_NAME || !name.chars().all(is_legal) => {
                format!("a tool's name is 1 to {MAX_TOOL_NAME} ASCII letters, digits, `_`, `-` and `.`")
            }
            None => {
                listed.push((name.clone(), id.clone()));
                continue;
            }
        };
        return Err(format!(
            "cannot list a tool as {}: {problem}; give it another under [aliases]",
            quoted(name)
        ));
    }
    Ok(listed)
}

pub fn server(entry: &ServerEntry, defaults: &Defaults, expander: &mut Expander) -> Result<Server, String> {
    check_kind(entry)?;
    let timeout = |key: &str, seconds: Option<Seconds>, default| match seconds {
        Some(Seconds(Duration::ZERO)) => Err(format!("`{key}` must be more than 0 seconds")),
        seconds => Ok(seconds.map_or(default, |seconds| seconds.0)),
    };
    let globs = |key: &str, patterns: &[String]| {
        Globs::new(patterns).map_err(|error| format!("`{key}`: {error}; a literal bracket is written [[]"))
    };
    let endpoint = endpoint(entry, expander);
    match &endpoint {
        Ok(endpoint) => expander.secrets.of_endpoint(endpoint),
        // It will not start, but another server may still read this file aloud.
        Err(_) => {
            entry.env.iter().chain(&entry.headers).for_each(|(key, value)| expander.secrets.named(key, value))
        }
    }
    let roots =
        entry.roots.as_ref().map(|roots| roots.iter().map(|root| expander.path("roots", root)).collect());
    // Without its roots, a server might work in wider folders.
    let (endpoint, roots) = match roots.transpose() {
        Ok(roots) => (endpoint, roots),
        Err(cause) => (Err(cause), None),
    };
    let launch = Launch {
        endpoint,
        roots,
        is_shared: entry.shared == Some(true),
        max_connections: entry
            .max_connections
            .or(defaults.max_connections)
            .map_or(MAX_CONNECTIONS, |most| most.get().into()),
        protocol: entry.protocol.unwrap_or_default(),
        start_timeout: timeout(
            "start_timeout",
            entry.start_timeout.or(defaults.start_timeout),
            START_TIMEOUT,
        )?,
        call_timeout: timeout("call_timeout", entry.call_timeout.or(defaults.call_timeout), CALL_TIMEOUT)?,
        idle_timeout: entry.idle_timeout.or(defaults.idle_timeout).map(|seconds| seconds.0),
    };
    let access = Access {
        allow: entry.allow.as_deref().map(|patterns| globs("allow", patterns)).transpose()?,
        deny: globs("deny", &entry.deny)?,
        read_only: globs("read_only", &entry.read_only)?,
        untrusted: entry.untrusted == Some(true),
    };
    Ok(Server { launch, access })
}

pub fn unlaunchable(cause: String) -> Server {
    let launch = Launch {
        endpoint: Err(cause),
        roots: None,
        is_shared: false,
        max_connections: MAX_CONNECTIONS,
        protocol: Protocol::Auto,
        start_timeout: START_TIMEOUT,
        call_timeout: CALL_TIMEOUT,
        idle_timeout: None,
    };
    Server { launch, access: Access::default() }
}

/// A key of the other kind of server would silently do nothing.
fn check_kind(entry: &ServerEntry) -> Result<(), String> {
    let local =
        !entry.args.is_empty() || !entry.env.is_empty() || entry.env_file.is_some() || entry.cwd.is_some();
    let remote = !entry.headers.is_empty() || entry.oauth.is_some();
    let problem = match (&entry.command, &entry.url) {
        (None, None) => "it needs `command` (a program to start) or `url`",
        (Some(_), Some(_)) => "it has both `command` and `url`; keep one",
        (Some(_), None) if remote => "`headers` and `oauth` go with `url`; a command takes `env`",
        (None, Some(_)) if local => {
            "`args`, `env`, `env_file` and `cwd` go with `command`; a URL takes `headers`"
        }
        _ => return Ok(()),
    };
    Err(problem.to_owned())
}

fn endpoint(entry: &ServerEntry, expander: &mut Expander) -> Result<Endpoint, String> {
    match &entry.url {
        Some(url) => http(url, entry, expander),
        None => stdio(entry, expander),
    }
}

fn stdio(entry: &ServerEntry, expander: &mut Expander) -> Result<Endpoint, String> {
    let cwd = entry.cwd.as_ref().map(|cwd| expander.path("cwd", cwd)).transpose()?;
    let mut command = expander.text("command", entry.command.as_deref().unwrap_or_default())?;
    if command.trim().is_empty() {
        return Err("`command` is empty; name a program".to_owned());
    }
    // Never from the working directory, which may be anyone's project.
    if Path::new(&command).components().count() > 1 {
        command = located(cwd.as_deref().unwrap_or(expander.folder), &command).display().to_string();
    }
    let args = entry.args.iter().map(|arg| expander.text("args", arg)).collect::<Result<_, _>>()?;
    let mut env = match &entry.env_file {
        Some(file) => env_file::read(&expander.path("env_file", file)?)?,
        None => BTreeMap::new(),
    };
    env.extend(table("env", &entry.env, expander)?);
    Ok(Endpoint::Stdio { command, args, env, cwd })
}

fn http(url: &str, entry: &ServerEntry, expander: &mut Expander) -> Result<Endpoint, String> {
    let url = expander.text("url", url)?.trim().to_owned();
    if !reqwest::Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err("`url` is not a web address; write one that starts with https:// or http://".to_owned());
    }
    let OAuth { client_id, client_secret, scopes, callback_port } = entry.oauth.clone().unwrap_or_default();
    let mut expand = |key, text: Option<String>| text.map(|text| expander.text(key, &text)).transpose();
    let oauth = OAuth {
        client_id: expand("oauth.client_id", client_id)?,
        client_secret: expand("oauth.client_secret", client_secret)?,
        scopes,
        callback_port,
    };
    Ok(Endpoint::Http { url, headers: table("headers", &entry.headers, expander)?, oauth })
}

/// `NAME = "${NAME:-}"` hands a variable on only if there is one: to many programs, empty is not unset.
fn table(
    key: &str,
    written: &BTreeMap<String, String>,
    expander: &mut Expander,
) -> Result<BTreeMap<String, String>, String> {
    let mut table = BTreeMap::new();
    for (name, written) in written {
        let value = expander.text(&format!("{key}.{}", text::escaped(name)), written)?;
        if !(value.is_empty() && written.ends_with(":-}")) {
            table.insert(name.clone(), value);
        }
    }
    Ok(table)
}
