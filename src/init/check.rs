//! Starting each server once before it is moved, to see that it works and offers only what is relayed.

use std::path::Path;
use std::sync::Arc;

use anyhow::bail;
use futures::StreamExt;
use tokio::sync::watch;

use super::plan::{Outcome, Plan};
use super::target_config::is_same;
use crate::config::Launch;
use crate::config::clients::ClientServer;
use crate::config::file::Entry;
use crate::gateway::connection::{Connection, Fault};
use crate::{runtime, terminal};

/// More would slow one another past their timeouts.
const AT_ONCE: usize = 16;

/// What a server offers that is not relayed, or why it does not work.
type Finding = Result<Vec<&'static str>, Fault>;

pub struct Findings(Vec<(Entry, Finding)>);

impl Findings {
    /// Asks each server that `plan` would move and that is switched on.
    pub fn gather(plan: &Plan) -> anyhow::Result<Self> {
        let mut due = Vec::<(&ClientServer, &Path, &Launch)>::new();
        for client in &plan.clients {
            for (server, outcome) in client.servers() {
                if let Outcome::Moves { launch, .. } = outcome
                    && server.entry.is_enabled()
                    && !due.iter().any(|(other, ..)| is_same(&other.entry, &server.entry))
                {
                    due.push((server, &client.found.file.path, launch));
                }
            }
        }
        let bar = &terminal::progress_bar("starting servers", "{pos}/{len}", due.len() as u64);
        let asked = futures::stream::iter(due).map(|(server, file, launch)| async move {
            let finding = ask(&server.name, file, launch).await;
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
    pub fn objection(&self, entry: &Entry, tools_only: bool) -> Option<String> {
        let Some((_, finding)) = self.0.iter().find(|(asked, _)| is_same(asked, entry)) else {
            return Some("its entry changed while the servers were being started; run this again".to_owned());
        };
        let offers = match finding {
            Err(fault) => return Some(format!("{}; {}", fault.cause, fault.remedy)),
            Ok(kinds) if tools_only || kinds.is_empty() => return None,
            Ok(kinds) => kinds.join(" and "),
        };
        Some(format!("it offers {offers}, which toolcrib does not relay; --tools-only moves it anyway"))
    }
}

async fn ask(name: &str, file: &Path, launch: &Launch) -> Finding {
    let connection = Connection::open(name, file, watch::channel(launch.clone()).1, Arc::default()).await?;
    let finding = match connection.list().await {
        Ok(_) => Ok(connection.unrelayed().await),
        Err(fault) => Err(fault),
    };
    connection.close().await;
    finding
}
