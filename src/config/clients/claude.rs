//! Claude Code's settings. They guard a tool by the name `mcp__SERVER__TOOL`, which it loses behind toolcrib.

use std::path::{Path, PathBuf};

use globset::Glob;
use serde_json::Value;

use super::{Imported, switches};
use crate::config::syntax;

/// The settings that go with the servers of a file in `folder`, and an administrator's.
pub fn settings(folder: &Path) -> Result<Vec<Value>, String> {
    let moved = crate::paths::from_env("CLAUDE_CONFIG_DIR").filter(|moved| moved == folder);
    let folder = moved.unwrap_or_else(|| folder.join(".claude"));
    let managed = Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    });
    let files = [
        folder.join("settings.json"),
        folder.join("settings.local.json"),
        managed.join("managed-settings.json"),
    ];
    let read = |file: &PathBuf| {
        toolcrib_catalog::read_text(file)
            .and_then(|text| syntax::json(&text))
            .map_err(|cause| format!("{} may deny some of its tools, but {cause}", file.display()))
    };
    files.iter().filter(|file| file.is_file()).map(read).collect()
}

/// Carries over what toolcrib has words for, and ties the server to its client for the rest.
pub fn apply(settings: &Value, server: &mut Imported) {
    if switches::lists(&settings["disabledMcpjsonServers"], &server.name) {
        server.entry.enabled = Some(false);
    }
    let denied = newly_denied(settings, server);
    server.entry.deny.extend(denied);
    server.tie = server.tie.take().or_else(|| guard(settings, &server.name));
}

/// The same for one project's settings and a server of the user's file. `is_open` if toolcrib runs there.
pub fn apply_of_project(settings: &Value, project: &str, is_open: bool, server: &mut Imported) {
    let denied = newly_denied(settings, server);
    let denies = "some of its tools are denied; deny them in your own settings too";
    if let Some(why) = guard(settings, &server.name).or((!denied.is_empty()).then(|| denies.to_owned())) {
        server.tie.get_or_insert(format!("in the project {project}, {why}"));
    }
    if is_open {
        server.entry.deny.extend(denied);
    }
}

fn newly_denied(settings: &Value, server: &Imported) -> Vec<String> {
    let mut denied = rules(settings, "deny", &server.name);
    denied.retain(|glob| !server.entry.deny.contains(glob));
    denied
}

/// What stands between a call and the server's tools, short of denying them.
fn guard(settings: &Value, name: &str) -> Option<String> {
    let hooks = ["PreToolUse", "PermissionRequest"].map(|event| settings["hooks"][event].as_array());
    let mut matchers = hooks.into_iter().flatten().flatten().filter_map(|hook| hook["matcher"].as_str());
    let asked = Vec::from_iter(rules(settings, "ask", name).iter().map(|glob| format!("{name}__{glob}")));
    if !asked.is_empty() {
        return Some(format!(
            "its client asks before running some of its tools; put `confirm = {asked:?}` under [policy], \
             then take their rules out of `permissions.ask`"
        ));
    }
    let hook = "a hook may check calls of its tools by name, and would not see them behind toolcrib";
    matchers.any(|matcher| singles_out(matcher, &prefix(name))).then(|| hook.to_owned())
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_".contains(c)
}

/// How the names of a server's tools start.
fn prefix(name: &str) -> String {
    format!("mcp__{}__", name.replace(|c| !is_plain(c), "_"))
}

/// Whether a hook's regular expression may match names with this prefix, judging by its literal start.
/// One for every MCP tool runs for toolcrib's too.
fn singles_out(matcher: &str, prefix: &str) -> bool {
    matcher.match_indices("mcp__").any(|(at, _)| {
        let choice =
            matcher[at..].split(['|', ',']).next().unwrap_or_default().trim_end_matches([')', '$', ' ']);
        let (start, pattern) = choice.split_at(choice.find(|c| !is_plain(c)).unwrap_or(choice.len()));
        let is_for_all = start == "mcp__" && pattern.chars().all(|c| ".*+_".contains(c));
        start.starts_with(prefix) || (prefix.starts_with(start) && !pattern.is_empty() && !is_for_all)
    })
}

/// The globs of the server's tools that a list of rules covers: `mcp__SERVER`, or a glob of whole names.
fn rules(settings: &Value, list: &str, name: &str) -> Vec<String> {
    let prefix = prefix(name);
    let rules = settings["permissions"][list].as_array().into_iter().flatten().filter_map(Value::as_str);
    let globs = rules.flat_map(|rule| match rule.strip_prefix(&prefix) {
        Some(tools) => vec![tools],
        None if prefix.strip_suffix("__") == Some(rule) => vec!["*"],
        None if rule.split_once('*').is_some_and(|(start, _)| prefix.starts_with(start)) => {
            remainders(rule, &prefix)
        }
        None => Vec::new(),
    });
    globs.map(str::to_owned).collect()
}

/// What can be left of `rule` for a tool's own name, once it has matched `prefix`.
fn remainders<'a>(rule: &'a str, prefix: &str) -> Vec<&'a str> {
    let matches =
        |glob: &str, text: &str| Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(text));
    let mut globs = Vec::<&str>::new();
    for (at, first) in rule.char_indices() {
        // A star may cover some of each. A glob is also tried on the id, so it may make a later one needless.
        let (start, rest) = (&rule[..at + usize::from(first == '*')], &rule[at..]);
        if matches(start, prefix) && !globs.iter().any(|glob| matches(glob, &format!("__{rest}"))) {
            globs.push(rest);
        }
    }
    globs
}

#[cfg(test)]
mod tests {
    use super::{remainders, singles_out};

    #[test]
    fn a_wildcard_leaves_what_it_says_of_the_tool() {
        let left = |rule| remainders(rule, "mcp__prod-db__").join(" ");
        let rules = ["mcp__*__drop", "mcp__*", "mcp__*prod*", "mcp__*-db__drop"];
        assert_eq!(rules.map(left), ["*__drop", "*", "*prod* *", "*-db__drop drop"]);
    }

    #[test]
    fn a_hook_counts_if_it_may_be_for_this_server_and_is_not_for_all() {
        for matcher in
            ["mcp__db__.*", "Bash|mcp__db__drop", "^mcp__d.*$", "mcp__.*__write.*", "mcp__(a|db)__.*"]
        {
            assert!(singles_out(matcher, "mcp__db__"), "{matcher}");
        }
        for matcher in ["", "*", "Bash", "mcp__.*", "Edit|mcp__.*__.*", "mcp__dbx__.*", "mcp__db"] {
            assert!(!singles_out(matcher, "mcp__db__"), "{matcher}");
        }
    }
}
