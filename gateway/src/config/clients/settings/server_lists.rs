//! Lists of servers by `serverName`, `serverCommand` or `serverUrl`, as Claude Code and VS Code have them.

use std::path::Path;

use serde_json::Value;

use super::source::{items, strings};
use crate::config::clients::server::ClientServer;
use crate::config::clients::wildcard;
use crate::config::expand::Expander;
use crate::config::secrets::Secrets;

pub fn denies<'a>(lists: impl Iterator<Item = &'a Value>, server: &ClientServer) -> bool {
    lists.flat_map(items).any(|rule| has_name(rule, server) || has_address(rule, server))
}

/// Without a list every server is allowed, and with an empty one none is.
pub fn allows<'a>(lists: impl Iterator<Item = &'a Value>, server: &ClientServer) -> bool {
    let lists: Vec<_> = lists.filter(|list| list.is_array()).collect();
    let rules = || lists.iter().flat_map(|list| items(list));
    let key = if server.entry.url.is_some() { "serverUrl" } else { "serverCommand" };
    // Anyone can choose a name, so it counts only if no rule says how such a server is reached.
    if rules().any(|rule| rule.get(key).is_some()) {
        return rules().any(|rule| has_address(rule, server));
    }
    lists.is_empty() || rules().any(|rule| has_name(rule, server))
}

fn has_name(rule: &Value, server: &ClientServer) -> bool {
    rule["serverName"] == server.name || *rule == server.name
}

fn has_address(rule: &Value, server: &ClientServer) -> bool {
    if let Some(url) = &server.entry.url {
        return rule["serverUrl"]
            .as_str()
            .is_some_and(|pattern| url_matches(&expanded(pattern), &expanded(url)));
    }
    let mut wanted = strings(&rule["serverCommand"]).map(expanded);
    let (Some(program), Some(command)) = (wanted.next(), &server.entry.command) else { return false };
    is_same_program(&program, &expanded(command))
        && wanted.eq(server.entry.args.iter().map(|arg| expanded(arg)))
}

/// A relative path in an entry has been made absolute by now.
fn is_same_program(written: &str, command: &str) -> bool {
    let relative = Path::new(written).strip_prefix(".").unwrap_or(Path::new(written));
    written == command
        || (written.contains(std::path::is_separator) && Path::new(command).ends_with(relative))
}

fn expanded(text: &str) -> String {
    let mut expander = Expander { folder: Path::new(""), secrets: Secrets::default() };
    expander.text("", text).unwrap_or_else(|_| text.to_owned())
}

/// The host is matched apart from the path, so that a star in it cannot reach into the path.
fn url_matches(pattern: &str, url: &str) -> bool {
    let normal = reqwest::Url::parse(url).map_or_else(|_| url.to_owned(), String::from);
    let (wanted_origin, wanted_path) = origin_and_path(pattern);
    [url, &normal].into_iter().map(origin_and_path).any(|(origin, path)| {
        let path = if path.is_empty() { "/" } else { path };
        let paths = [path, path.split(['?', '#']).next().unwrap_or(path)];
        // `localhost:*` also covers the default port.
        [origin.clone(), origin + ":"].iter().any(|origin| wildcard::matches(&wanted_origin, origin))
            && (wanted_path.is_empty() || paths.iter().any(|path| wildcard::matches(wanted_path, path)))
    })
}

fn origin_and_path(url: &str) -> (String, &str) {
    let (scheme, rest) = url.split_once("://").unwrap_or(("*", url));
    let (host, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = host.rsplit('@').next().unwrap_or(host).trim_end_matches('.').replace(".:", ":");
    (format!("{scheme}://{host}").to_lowercase(), path)
}
