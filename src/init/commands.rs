//! The three things that `init` does.

use anyhow::Context;

use super::check::Findings;
use super::edit::cannot_edit;
use super::journal::Journal;
use super::plan::InitPlan;
use super::program::Program;
use super::report;
use super::request::InitRequest;
use toolcrib_gateway::paths::{self, same_file};

/// What [`write`] would do. Starts nothing and writes nothing.
pub fn preview(request: &InitRequest) -> anyhow::Result<String> {
    Ok(report::plan(&InitPlan::new(request, None)?, request, None))
}

pub fn write(request: &InitRequest) -> anyhow::Result<String> {
    let mut plan = InitPlan::new(request, None)?;
    if request.check {
        let findings = Findings::gather(&plan)?;
        // Starting servers takes a while, and a running client may have saved its file since.
        plan = InitPlan::new(request, Some(&|entry| findings.objection(entry)))?;
    }
    let edits = plan
        .clients
        .iter()
        .map(|client| client.edited().with_context(|| cannot_edit(&client.found.file.path)));
    let edits = edits.collect::<anyhow::Result<Vec<_>>>()?;

    // In this order a server is in at least one file at every moment, and whatever was done can be undone.
    let mut journal = Journal::open()?;
    plan.to_copy.iter().try_for_each(Program::copy)?;
    let backups = journal.record(&plan, &edits)?;
    plan.target.save()?;
    for (client, edit) in plan.clients.iter().zip(&edits) {
        if let Some(text) = edit {
            client.found.original.replace(text)?;
        }
    }
    Ok(report::plan(&plan, request, Some(&backups)))
}

pub fn undo(request: &InitRequest) -> anyhow::Result<String> {
    Journal::open()?.undo(|client, path, config| {
        request.includes(client)
            && (!request.names_config || paths::resolved(&request.config) == paths::resolved(config))
            && (request.files.is_empty() || request.files.iter().any(|file| same_file(file, path)))
    })
}
