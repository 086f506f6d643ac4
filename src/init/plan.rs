//! Deciding what happens to each server and each file. Nothing is written here.

use std::collections::BTreeSet;

use super::check::Findings;
use super::journal::Log;
use super::own::{OwnFile, is_same};
use super::pointer::Pointer;
use super::{Found, Request, edit};
use crate::config::Launch;
use crate::config::clients::{Client, ClientFile, Imported};
use crate::config::expand::Expander;
use crate::config::secrets::Secrets;

pub struct Plan {
    pub own: OwnFile,
    pub clients: Vec<ClientPlan>,
    /// Why some files could not be read.
    pub skipped: Vec<String>,
}

pub struct ClientPlan {
    pub found: Found,
    /// One for each of its servers.
    outcomes: Vec<Outcome>,
    /// Its entry for toolcrib, if it has or gets one.
    pub pointer: Option<Pointer>,
}

pub enum Outcome {
    Moves {
        to: String,
        merged: bool,
        launch: Box<Launch>,
    },
    /// An earlier run copied it under this name, from a file that toolcrib does not edit.
    Copied(String),
    Stays(String),
}

impl Plan {
    /// Without `findings`, every server that looks as if it could start is taken to.
    pub fn new(request: &Request, findings: Option<&Findings>) -> anyhow::Result<Self> {
        let mut own = OwnFile::read(&request.config)?;
        let folder = request.config.parent().unwrap_or(&request.config);
        let mut expander = Expander { folder, secrets: Secrets::default() };
        let (found, skipped) = request.find()?;
        let (log, mut clients) = (Log::read()?, Vec::new());
        // A client gets every server that toolcrib has, also one that it keeps in order to guard it.
        let servers =
            found.iter().flat_map(|found| found.file.servers.iter().map(|server| (&found.file, server)));
        let guarded = servers.filter(|(_, server)| server.tie.is_some() && server.project.is_none());
        let guarded: Vec<_> = guarded.map(|(file, server)| (file.client, server.entry.clone())).collect();
        for found in found {
            let mut siblings = BTreeSet::new();
            let outcomes = found.file.servers.iter().map(|server| {
                let earlier = log
                    .earlier(&found.file.path, &request.config, &server.name)
                    .filter(|_| server.project.is_none());
                let mut moves = || {
                    let launch = Box::new(launch(server, &found.file, request, findings, &mut expander)?);
                    if let Some((client, _)) = guarded.iter().find(|(_, entry)| is_same(entry, &server.entry))
                    {
                        return Err(format!(
                            "{} keeps the same server, and would get it unguarded",
                            client.title()
                        ));
                    }
                    Ok(launch)
                };
                let outcome =
                    earlier.and_then(|to| repeated(server, to, &found.file, &own)).unwrap_or_else(|| {
                        let added = |launch| {
                            let (to, merged) = own.add(&server.name, &server.entry, &siblings)?;
                            Ok(Outcome::Moves { to, merged, launch })
                        };
                        moves().and_then(added).unwrap_or_else(Outcome::Stays)
                    });
                if let Outcome::Moves { to, .. } | Outcome::Copied(to) = &outcome {
                    siblings.insert(to.clone());
                }
                outcome
            });
            clients.push(ClientPlan { outcomes: outcomes.collect(), found, pointer: None });
        }
        // A server that fails may print its own secrets.
        crate::secrets::add(&expander.secrets.into_list());
        for client in &mut clients {
            let pointer = Pointer::new(&client.found.file, &own)?;
            client.pointer = (pointer.exists || client.gives_any()).then_some(pointer);
        }
        Ok(Self { own, clients, skipped })
    }
}

/// What becomes of a server that an earlier run put in `own` as `to`, where the user may have edited it since.
/// `None` if it can move like any other.
fn repeated(server: &Imported, to: &str, file: &ClientFile, own: &OwnFile) -> Option<Outcome> {
    let why = match (own.before.servers.get(to), is_editable(file)) {
        (Some(_), false) => return Some(Outcome::Copied(to.to_owned())),
        (Some(old), true) if !is_same(old, &server.entry) => {
            format!("it was moved before, and differs from {to} in toolcrib.toml; remove one of them")
        }
        (None, false) if own.path().exists() => {
            "it was copied before, and has since left toolcrib.toml; `init --undo` with this file forgets that".to_owned()
        }
        _ => return None,
    };
    Some(Outcome::Stays(why))
}

fn is_editable(file: &ClientFile) -> bool {
    use Client::{ClaudeCode, ClaudeDesktop, Codex, Cursor, VsCode};
    matches!(file.client, ClaudeDesktop | ClaudeCode | Cursor | VsCode | Codex)
        && file.path.metadata().is_ok_and(|file| !file.permissions().readonly())
}

/// How toolcrib would start a server, or why it should stay with its client.
fn launch(
    server: &Imported,
    file: &ClientFile,
    request: &Request,
    findings: Option<&Findings>,
    expander: &mut Expander,
) -> Result<Launch, String> {
    if let Some(reason) = server.obstacle.as_ref().or(server.tie.as_ref()) {
        return Err(reason.clone());
    }
    if file.is_of_project && !request.names_config {
        return Err(
            "it belongs to this project, and every project would get it; give it a --config of its own"
                .to_owned(),
        );
    }
    let launch = server.resolve(expander)?.launch;
    if !request.check || !server.entry.is_enabled() {
        return Ok(launch);
    }
    let objection = launch.transport.as_ref().err().cloned();
    objection.or_else(|| findings?.objection(&server.entry, request.tools_only)).map_or(Ok(launch), Err)
}

impl ClientPlan {
    pub fn servers(&self) -> impl Iterator<Item = (&Imported, &Outcome)> {
        self.found.file.servers.iter().zip(&self.outcomes)
    }

    /// Each moved server's name in the client's file, and in toolcrib's.
    pub fn moved(&self) -> impl Iterator<Item = (&str, &str)> {
        self.servers().filter_map(|(server, outcome)| match outcome {
            Outcome::Moves { to, .. } => Some((server.name.as_str(), to.as_str())),
            Outcome::Copied(_) | Outcome::Stays(_) => None,
        })
    }

    /// Whether toolcrib has, or gets, any of the servers in its file.
    pub fn gives_any(&self) -> bool {
        self.outcomes.iter().any(|outcome| !matches!(outcome, Outcome::Stays(_)))
    }

    /// Whether toolcrib edits this file, or leaves that to the user.
    pub fn is_editable(&self) -> bool {
        is_editable(&self.found.file)
    }

    /// The file's new text, if it changes.
    pub fn edited(&self) -> anyhow::Result<Option<String>> {
        let Some(pointer) = self.pointer.as_ref().filter(|_| self.is_editable()) else { return Ok(None) };
        let Found { file, saved } = &self.found;
        let moved: Vec<_> = self.moved().map(|(name, _)| name).collect();
        Ok(Some(edit::point(saved, file.keys, &moved, pointer)?).filter(|text| *text != saved.text))
    }
}
