//! Deciding what happens to each server and each file. Nothing is written here.

use std::collections::BTreeSet;

use super::check::Findings;
use super::own::OwnFile;
use super::pointer::Pointer;
use super::{Found, Request, edit};
use crate::config::Launch;
use crate::config::clients::{Client, Imported};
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
    Moves { to: String, merged: bool, launch: Box<Launch> },
    Stays(String),
}

impl Plan {
    /// Without `findings`, every server that looks as if it could start is taken to.
    pub fn new(request: &Request, findings: Option<&Findings>) -> anyhow::Result<Self> {
        let mut own = OwnFile::read(&request.config)?;
        let folder = request.config.parent().unwrap_or(&request.config);
        let mut expander = Expander { folder, secrets: Secrets::default() };
        let (found, skipped) = request.find()?;
        let mut clients = Vec::new();
        for found in found {
            let mut siblings = BTreeSet::new();
            let outcomes = found.file.servers.iter().map(|server| {
                match launch(server, request, findings, &mut expander) {
                    Err(reason) => Outcome::Stays(reason),
                    Ok(launch) => {
                        let (to, merged) = own.add(&server.name, &server.entry, &siblings);
                        siblings.insert(to.clone());
                        Outcome::Moves { to, merged, launch: Box::new(launch) }
                    }
                }
            });
            clients.push(ClientPlan { outcomes: outcomes.collect(), found, pointer: None });
        }
        // A server that fails may print its own secrets.
        crate::secrets::add(&expander.secrets.into_list());
        for client in &mut clients {
            let pointer = Pointer::new(&client.found.file, &own)?;
            client.pointer = (pointer.exists || client.moved().next().is_some()).then_some(pointer);
        }
        Ok(Self { own, clients, skipped })
    }
}

/// How toolcrib would start a server, or why it should stay with its client.
fn launch(
    server: &Imported,
    request: &Request,
    findings: Option<&Findings>,
    expander: &mut Expander,
) -> Result<Launch, String> {
    if let Some(reason) = server.obstacle.as_ref().or(server.tie.as_ref()) {
        return Err(reason.clone());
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
            Outcome::Stays(_) => None,
        })
    }

    /// Whether toolcrib edits this file, or leaves that to the user.
    pub fn is_editable(&self) -> bool {
        use Client::{ClaudeCode, ClaudeDesktop, Codex, Cursor, VsCode};
        let file = &self.found.file;
        matches!(file.client, ClaudeDesktop | ClaudeCode | Cursor | VsCode | Codex)
            && file.path.metadata().is_ok_and(|file| !file.permissions().readonly())
    }

    /// The file's new text, if it changes.
    pub fn edited(&self) -> anyhow::Result<Option<String>> {
        let Some(pointer) = self.pointer.as_ref().filter(|_| self.is_editable()) else { return Ok(None) };
        let Found { file, saved } = &self.found;
        let moved: Vec<_> = self.moved().map(|(name, _)| name).collect();
        Ok(Some(edit::point(saved, file.keys, &moved, pointer)?).filter(|text| *text != saved.text))
    }
}
