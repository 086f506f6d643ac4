//! One server of a client's file, as toolcrib would write it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::client::Client;
use super::variables::VariableRewriter;
use super::wildcard::literal;
use crate::config::OAuth;
use crate::config::Seconds;
use crate::config::expand::is_variable_name;
use crate::config::file::ServerEntry;

const OLD_TRANSPORT: &str = "it speaks the old HTTP+SSE transport; use its Streamable HTTP address if it has one, \
                             or a bridge: the command `npx -y mcp-remote URL`";
const NOTHING_TO_LAUNCH: &str =
    "it has no command or URL, as when it is built into its client; use it from there";

/// An error says why it cannot be launched.
pub fn translate(raw: &Value, rewriter: &mut VariableRewriter) -> Result<ServerEntry, String> {
    let environment = first(raw, &["environment_id", "experimental_environment"]);
    if environment.is_some_and(|(_, environment)| environment != "local") || raw["remote"] == true {
        return Err("its client starts it on another machine; use it from there".to_owned());
    }
    let mut entry =
        match (first(raw, &["command", "cmd"]), first(raw, &["httpUrl", "serverUrl", "url", "uri"])) {
            (Some((_, command)), _) if *command != "" => local(raw, command, rewriter)?,
            (_, Some((key, url))) => remote(raw, key, url, rewriter)?,
            _ => return Err(NOTHING_TO_LAUNCH.to_owned()),
        };
    (entry.start_timeout, entry.call_timeout) = timeouts(raw, rewriter.client);
    let names =
        |keys| list(raw, keys).map(|names| names.iter().map(|name| literal(name)).collect::<Vec<_>>());
    entry.deny = names(&["disabledTools", "disabled_tools", "excludeTools"])?;
    if first(raw, &["enabled_tools", "includeTools"]).is_some() {
        entry.allow = Some(names(&["enabled_tools", "includeTools"])?);
    } else {
        // To Goose an empty list means every tool.
        entry.allow = Some(names(&["available_tools"])?).filter(|names| !names.is_empty());
    }
    Ok(entry)
}

/// The globs of the tools that an entry lets run unasked. Entries are pasted between clients, so a key counts
/// only in a client that obeys it.
pub fn approved_tools(raw: &Value, client: Client) -> Vec<String> {
    match client {
        Client::GeminiCli if raw["trust"] == true => vec!["*".to_owned()],
        Client::Cline | Client::Windsurf => {
            let names = list(raw, &["autoApprove", "alwaysAllow"]).unwrap_or_default();
            names.iter().map(|name| literal(name)).collect()
        }
        _ => Vec::new(),
    }
}

/// `None` if it is too short to be meant.
pub fn timeout(seconds: f64) -> Option<Seconds> {
    (seconds >= 0.001).then(|| Seconds(Duration::from_secs_f64(seconds.min(Seconds::MAX))))
}

fn local(raw: &Value, command: &Value, rewriter: &mut VariableRewriter) -> Result<ServerEntry, String> {
    let (mut line, holder) = match command {
        Value::Array(_) => (list(raw, &["command"])?, raw),
        // Zed's older shape.
        Value::Object(_) => (vec![scalar("command.path", &command["path"])?], command),
        _ => (vec![scalar("command", command)?], raw),
    };
    line.extend(list(holder, &["args"])?);
    let (command, args) = line.split_first().ok_or(NOTHING_TO_LAUNCH)?;
    let mut env = table(holder, &["env", "environment", "envs"], rewriter)?;
    let only_handed_on = |name: &str| env[name].starts_with(&format!("${{{name}"));
    let own: Vec<_> = env.keys().map(String::as_str).filter(|name| !only_handed_on(name)).collect();
    let args = args.iter().map(|arg| rewriter.text(arg, &own)).collect();
    // Codex hands on a variable if it is set; Goose insists on it.
    for (key, default) in [("env_vars", ":-"), ("env_keys", "")] {
        let names = raw[key].as_array().into_iter().flatten();
        for name in names.filter_map(|name| name.as_str().or(name["name"].as_str())) {
            env.entry(name.to_owned()).or_insert(format!("${{{name}{default}}}"));
        }
    }
    let mut path = |key| raw[key].as_str().filter(|path| !path.is_empty()).map(|path| rewriter.path(path));
    let (cwd, env_file) = (path("cwd"), path("envFile"));
    for name in passed_to_container(&line).filter(|_| env_file.is_none()) {
        env.entry(name.to_owned()).or_insert(format!("${{{name}:-}}"));
    }
    let is_path = cwd.is_none() && command.contains(std::path::is_separator);
    let command = if is_path { rewriter.path(command) } else { rewriter.text(command, &[]) };
    Ok(ServerEntry { command: Some(command), args, env, env_file, cwd, ..ServerEntry::default() })
}

/// The variables that `docker run -e NAME`, or the like, takes from its own environment.
fn passed_to_container(line: &[String]) -> impl Iterator<Item = &str> {
    let pairs = line.windows(2).skip_while(|pair| pair[0] != "run");
    let names = pairs.filter_map(|pair| match pair[0].as_str() {
        "-e" | "--env" => Some(pair[1].as_str()),
        _ => pair[1].strip_prefix("--env="),
    });
    names.filter(|name| is_variable_name(name))
}

fn remote(
    raw: &Value,
    key: &str,
    url: &Value,
    rewriter: &mut VariableRewriter,
) -> Result<ServerEntry, String> {
    let kind = first(raw, &["type", "transport", "transportType"]).and_then(|(_, kind)| kind.as_str());
    let implies_old = key == "url" && rewriter.client == Client::Cline;
    if kind.map_or(implies_old, |kind| kind.eq_ignore_ascii_case("sse")) {
        return Err(OLD_TRANSPORT.to_owned());
    }
    if first(raw, &["headersHelper", "http_headers_helper"]).is_some() {
        return Err("its client runs a program to get its headers; use an environment variable".to_owned());
    }
    if raw["authProviderType"].as_str().is_some_and(|provider| provider != "dynamic_discovery")
        || raw["auth"] == "chatgpt"
    {
        return Err("its client signs in to it with an account of its own; use it from there".to_owned());
    }
    if first(&raw["requestOptions"], &["caBundlePath", "clientCertificate", "proxy"]).is_some() {
        return Err(
            "its client reaches it with a certificate or a proxy of its own; use it from there".to_owned()
        );
    }
    let mut headers = table(raw, &["headers", "http_headers"], rewriter)?;
    headers.extend(table(&raw["requestOptions"], &["headers"], rewriter)?);
    for (header, name) in table(raw, &["env_http_headers"], rewriter)? {
        headers.insert(header, format!("${{{name}:-}}"));
    }
    if let Some(name) = raw["bearer_token_env_var"].as_str() {
        headers.insert("Authorization".to_owned(), format!("Bearer ${{{name}}}"));
    }
    let url = Some(rewriter.text(&scalar(key, url)?, &[]));
    Ok(ServerEntry { url, headers, oauth: oauth(raw, rewriter)?, ..ServerEntry::default() })
}

fn oauth(raw: &Value, rewriter: &mut VariableRewriter) -> Result<Option<OAuth>, String> {
    // Codex has `scopes` beside the URL.
    let settings = first(raw, &["oauth", "auth"]).map_or(raw, |(_, settings)| settings);
    let mut text = |keys| Some(rewriter.text(first(settings, keys)?.1.as_str()?, &[]));
    let oauth = OAuth {
        client_id: text(&["clientId", "CLIENT_ID", "client_id"]),
        client_secret: text(&["clientSecret", "CLIENT_SECRET", "client_secret"]),
        scopes: match text(&["scopes", "scope"]) {
            Some(scopes) => scopes.split_whitespace().map(str::to_owned).collect(),
            None => list(settings, &["scopes"])?,
        },
        callback_port: settings["callbackPort"].as_u64().and_then(|port| port.try_into().ok()),
    };
    Ok(Some(oauth).filter(|oauth| *oauth != OAuth::default()))
}

/// For the start, and for a call.
fn timeouts(raw: &Value, client: Client) -> (Option<Seconds>, Option<Seconds>) {
    let read = |key: &str, a_second: f64| timeout(raw[key].as_f64()? / a_second);
    match client {
        Client::Codex => (
            read("startup_timeout_sec", 1.0).or(read("startup_timeout_ms", 1e3)),
            read("tool_timeout_sec", 1.0),
        ),
        Client::GeminiCli | Client::Opencode => (read("timeout", 1e3), read("timeout", 1e3)),
        Client::Continue => (read("connectionTimeout", 1e3), None),
        Client::Goose => (read("timeout", 1.0), read("timeout", 1.0)),
        Client::Cline | Client::Zed => (None, read("timeout", 1.0)),
        // Entries are pasted between clients, and nobody means a call to take under a second.
        _ if raw["timeout"].as_f64() < Some(1e3) => (None, read("timeout", 1.0)),
        _ => (None, read("timeout", 1e3)),
    }
}

/// The first of these spellings that has a value.
fn first<'a>(raw: &'a Value, keys: &[&'static str]) -> Option<(&'static str, &'a Value)> {
    keys.iter().map(|&key| (key, &raw[key])).find(|(_, value)| !value.is_null())
}

fn scalar(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("`{key}` must hold text; correct it")),
    }
}

fn list(raw: &Value, keys: &[&'static str]) -> Result<Vec<String>, String> {
    let Some((key, value)) = first(raw, keys) else { return Ok(Vec::new()) };
    let items = value.as_array().ok_or(format!("`{key}` must be a list, such as [\"a\", \"b\"]"))?;
    items.iter().map(|item| scalar(key, item)).collect()
}

fn table(
    raw: &Value,
    keys: &[&'static str],
    rewriter: &mut VariableRewriter,
) -> Result<BTreeMap<String, String>, String> {
    let Some((key, value)) = first(raw, keys) else { return Ok(BTreeMap::new()) };
    let fields = value.as_object().ok_or(format!("`{key}` must map names to values"))?;
    let set = fields.iter().filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| Ok((name.clone(), rewriter.text(&scalar(key, value)?, &[])))).collect()
}
