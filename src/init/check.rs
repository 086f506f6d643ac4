//! Starting each server once before it is moved, to see that it works.

use std::path::Path;

use anyhow::bail;
use futures::StreamExt;

use super::plan::{InitPlan, ServerOutcome};
use super::target_config::is_same;
use crate::{runtime, terminal};
use toolcrib_gateway::config::Launch;
use toolcrib_gateway::config::clients::ClientServer;
use toolcrib_gateway::config::file::ServerEntry;
use toolcrib_gateway::upstream::{Fault, probe};

/// More would slow one another past their timeouts.
const AT_ONCE: usize = 16;

pub struct Findings(Vec<(ServerEntry, Result<(), Fault>)>);

impl Findings {
    /// Asks each server that `plan` would move and that is switched on.
    pub fn gather(plan: &InitPlan) -> anyhow::Result<Self> {
        let mut due = Vec::<(&ClientServer, &Path, &Launch)>::new();
        for client in &plan.clients {
            for (server, outcome) in client.servers() {
                if let ServerOutcome::Moves { launch, .. } = outcome
                    && server.entry.is_enabled()
                    && !due.iter().any(|(other, ..)| is_same(&other.entry, &server.entry))
                {
                    due.push((server, &client.found.file.path, launch));
                }
            }
        }
        let bar = &terminal::progress_bar("starting servers", "{pos}/{len}", due.len() as u64);
        let asked = futures::stream::iter(due).map(|(server, file, launch)| async move {
            let finding = probe(&server.name, file, launch).await;
            bar.inc(1);
            (server.entry.clone(), finding)
        });
        runtime::block_on(async {
            let interrupted = runtime::interrupted()?;
            tokio::select! {
                findings = asked.buffer_unordered(AT_ONCE).collect() => Ok(Self(findings)),
                () = interrupted => bail!("interrupted; nothing was changed"),
            }
        })
    }

    /// Why the server should stay where it is, if it should.
    pub fn objection(&self, entry: &ServerEntry) -> Option<String> {
        let Some((_, finding)) = self.0.iter().find(|(asked, _)| is_same(asked, entry)) else {
            return Some("its entry changed while the servers were being started; run this again".to_owned());
        };
        finding.as_ref().err().map(|fault| format!("{}; {}", fault.cause, fault.remedy))
    }
}
