//! What `init` tells the user: names and reasons, and never a server's arguments, variables or address.

use std::path::{Path, PathBuf};

use toolcrib_catalog::text::{counted, escaped};

use super::plan::{ClientPlan, InitPlan, ServerOutcome};
use super::request::InitRequest;
use toolcrib_gateway::config::clients::{Client, ClientServer, PROJECT_FILES, is_inherited};
use toolcrib_gateway::secrets;

const INHERITANCE: [&str; 2] = [
    "Behind toolcrib, a server inherits only basic variables and those in its `env`. If it needs a key from your shell,",
    "add `NAME = \"${NAME}\"` to its `env` in the file that lists it, and run this again.",
];

/// `backups` has one item for each client once the plan has been carried out.
pub fn plan(plan: &InitPlan, request: &InitRequest, backups: Option<&[Option<PathBuf>]>) -> String {
    let mut lines = Vec::new();
    for (at, client) in plan.clients.iter().enumerate() {
        lines.extend(section(client, backups.is_some()));
        lines.extend(
            backups.and_then(|all| all[at].as_ref()).map(|path| format!("  Backup: {}", path.display())),
        );
        lines.push(String::new());
    }
    lines.extend(plan.skipped.iter().map(|why| format!("Skipped: {why}")));
    let unread = PROJECT_FILES
        .iter()
        .filter(|file| Path::new(file).is_file() && Client::of_user_file(Path::new(file)).is_none());
    for file in unread.filter(|_| request.files.is_empty()) {
        lines.push(format!(
            "Not read: {file} in this folder. If you trust it, run `toolcrib init {file} --config FILE`."
        ));
    }
    let mut servers = plan.clients.iter().flat_map(ClientPlan::servers);
    if servers.any(|(server, outcome)| {
        matches!(outcome, ServerOutcome::Moves { .. }) && server.entry.command.is_some()
    }) {
        lines.extend(INHERITANCE.map(str::to_owned));
    }
    if let Some(program) = &plan.to_copy {
        let verb = if backups.is_some() { "was" } else { "would be" };
        lines.push(format!(
            "toolcrib is running from a package cache, so it {verb} copied to {} for your clients.",
            program.path.display()
        ));
        lines.push("To upgrade that copy, run `init --write` with the newer version.".to_owned());
    }
    lines.extend(conclusion(plan, request, backups.is_some()));
    lines.iter().map(|line| escaped(line) + "\n").collect()
}

fn section(client: &ClientPlan, done: bool) -> Vec<String> {
    let file = &client.found.file;
    let mut lines = vec![format!("{}: {}", file.client.title(), file.path.display())];
    let verb = match (client.is_editable(), done) {
        (true, false) => "move",
        (true, true) => "moved",
        (false, false) => "copy",
        (false, true) => "copied",
    };
    for (server, outcome) in client.servers() {
        lines.push(match outcome {
            ServerOutcome::Moves { to, merged, .. } => {
                format!("  {verb:<6} {}{}", server.name, remarks(server, to, *merged))
            }
            ServerOutcome::Copied(to) => {
                format!("  copied {} (earlier, as {to}, which stays as it is)", server.name)
            }
            ServerOutcome::Stays(reason) => {
                format!(
                    "  {:<6} {}: {}",
                    if done { "left" } else { "leave" },
                    server.name,
                    secrets::redact(reason)
                )
            }
        });
    }
    let Some(gateway) = &client.gateway else {
        lines.extend(file.servers.is_empty().then(|| "  It has no servers to move.".to_owned()));
        return lines;
    };
    if gateway.exists {
        lines.push("  It already starts toolcrib.".to_owned());
    } else if client.is_editable() {
        lines.push(format!("  {:<6} {}", if done { "added" } else { "add" }, gateway.name));
    }
    if !client.is_editable() && client.gives_any() {
        let rest = if gateway.exists { "." } else { ", and add:" };
        lines.push(format!(
            "  toolcrib does not edit this file. Remove the copied servers from `{}`{rest}",
            file.keys.join(".")
        ));
        let snippet = if gateway.exists { String::new() } else { gateway.snippet(file.client) };
        lines.extend(snippet.lines().map(|line| format!("    {line}")));
    }
    if gateway.is_blocked {
        lines.push(format!("  Its settings would block {}; allow it there too.", gateway.name));
    }
    if file.is_of_project && !gateway.exists {
        lines.push(
            "  This file is probably shared, and that entry has paths of this machine: do not commit it."
                .to_owned(),
        );
    }
    if !gateway.unreachable.is_empty() {
        lines.push(format!(
            "  It cannot hand on {}. To use the servers that need them, give the values in `env` of its {} entry.",
            gateway.unreachable.join(", "),
            gateway.name
        ));
    }
    lines
}

fn remarks(server: &ClientServer, to: &str, merged: bool) -> String {
    let entry = &server.entry;
    let inherited = entry.env.iter().filter(|(name, value)| is_inherited(name, value));
    let inherited: Vec<_> = inherited.map(|(name, _)| name.as_str()).collect();
    let remarks = [
        merged.then(|| format!("one with the same server in toolcrib.toml, {to}")),
        (!merged && to != server.name).then(|| format!("as {to}, because that name is taken")),
        (!entry.is_enabled()).then(|| "switched off".to_owned()),
        (entry.allow.is_some() || !entry.deny.is_empty()).then(|| "with its limits on tools".to_owned()),
        (!inherited.is_empty()).then(|| format!("passing on {} from your shell", inherited.join(", "))),
        (!server.approvals.confirm.is_empty()).then(|| "asking where its client asks".to_owned()),
    ];
    let remarks: Vec<_> = remarks.into_iter().flatten().collect();
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) }
}

fn conclusion(plan: &InitPlan, request: &InitRequest, done: bool) -> Vec<String> {
    if plan.clients.is_empty() {
        let clients = Client::ALL.iter().filter(|&&client| request.includes(client));
        let titles: Vec<_> = clients.map(|client| client.title()).collect();
        return vec![format!("Found no config of {}. Name a file: `toolcrib init FILE`.", titles.join(", "))];
    }
    let is_busy = |client: &ClientPlan| client.edited().is_ok_and(|text| text.is_some());
    if !plan.target.is_changed() && plan.to_copy.is_none() && !plan.clients.iter().any(is_busy) {
        return vec!["There is nothing to change.".to_owned()];
    }
    let (config, servers) = (request.config.display(), counted(plan.target.servers.len(), "server"));
    if done {
        return vec![
            format!("{config} has {servers}, for every client that starts toolcrib."),
            "Restart your clients. `toolcrib init --undo` gives them their servers back.".to_owned(),
        ];
    }
    let mut lines = vec![
        format!("{config} would have {servers}, for every client that starts toolcrib."),
        "Nothing was changed. To do this, add --write.".to_owned(),
    ];
    if request.check {
        lines.push("That starts each server once, and leaves those that fail.".to_owned());
    }
    lines
}
