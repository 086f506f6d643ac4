//! Moving clients' servers into `toolcrib.toml`, pointing the clients at toolcrib, and undoing both.

mod check;
mod edit;
mod journal;
mod own;
mod plan;
mod pointer;
mod report;
mod saved;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::ValueEnum;

use crate::config::clients::{Client, ClientFile};
use crate::config::itself::same_file;
use crate::config::syntax;
use crate::paths;
use check::Findings;
use journal::Journal;
use plan::Plan;
pub use saved::Saved;

/// What the user asked for. Paths are absolute.
pub struct Request {
    /// If empty, the user-level files. One in the working directory may be anyone's, so it has to be named.
    pub files: Vec<PathBuf>,
    /// If empty, all.
    pub clients: Vec<Client>,
    pub config: PathBuf,
    /// Whether the user named `config`. If not, it is the one that every client and project shares.
    pub names_config: bool,
    pub tools_only: bool,
    pub check: bool,
}

/// A client's file, and what was in it when it was read.
struct Found {
    file: ClientFile,
    saved: Saved,
}

/// What [`write`] would do. Starts nothing and writes nothing.
pub fn preview(request: &Request) -> anyhow::Result<String> {
    Ok(report::plan(&Plan::new(request, None)?, request, None))
}

pub fn write(request: &Request) -> anyhow::Result<String> {
    let mut plan = Plan::new(request, None)?;
    if request.check {
        let findings = Findings::gather(&plan)?;
        // Starting servers takes a while, and a running client may have saved its file since.
        plan = Plan::new(request, Some(&findings))?;
    }
    let edits = plan
        .clients
        .iter()
        .map(|client| client.edited().with_context(|| cannot_edit(&client.found.file.path)));
    let edits = edits.collect::<anyhow::Result<Vec<_>>>()?;

    // In this order a server is in at least one file at every moment, and whatever was done can be undone.
    let mut journal = Journal::open()?;
    let backups = journal.record(&plan, &edits)?;
    plan.own.save()?;
    for (client, edit) in plan.clients.iter().zip(&edits) {
        if let Some(text) = edit {
            client.found.saved.replace(text)?;
        }
    }
    Ok(report::plan(&plan, request, Some(&backups)))
}

pub fn undo(request: &Request) -> anyhow::Result<String> {
    Journal::open()?.undo(|client, path, config| {
        request.includes(client)
            && (!request.names_config || paths::resolved(&request.config) == paths::resolved(config))
            && (request.files.is_empty() || request.files.iter().any(|file| same_file(file, path)))
    })
}

impl Request {
    fn includes(&self, client: Client) -> bool {
        self.clients.is_empty() || self.clients.contains(&client)
    }

    /// The files to work on, and why others were skipped. One that was named has to be readable.
    fn find(&self) -> anyhow::Result<(Vec<Found>, Vec<String>)> {
        let clients = Client::value_variants().iter().filter(|&&client| self.includes(client));
        let usual: Vec<_> =
            clients.flat_map(|client| client.user_files()).filter(|path| path.is_file()).collect();
        let (mut found, mut skipped) = (Vec::<Found>::new(), Vec::new());
        for path in if self.files.is_empty() { &usual } else { &self.files } {
            match read(path) {
                Ok(one) if !self.includes(one.file.client) => {}
                Ok(_) if found.iter().any(|other| same_file(&other.file.path, path)) => {}
                Ok(one) => found.push(one),
                Err(error) if self.files.is_empty() => skipped.push(format!("{error:#}")),
                Err(error) => return Err(error),
            }
        }
        Ok((found, skipped))
    }
}

fn read(path: &Path) -> anyhow::Result<Found> {
    let saved = Saved::read(path)?;
    let file = syntax::document(path, &saved.text).and_then(|document| ClientFile::new(&document, path));
    let file = file.map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
    Ok(Found { file, saved })
}

fn cannot_edit(path: &Path) -> String {
    format!("cannot edit {}", path.display())
}
