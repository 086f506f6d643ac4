//! Asking the servers for their lists once, for a command that then goes on without them.

use std::time::Duration;

use anyhow::bail;
use toolcrib_gateway::registry::{LoadedInputs, Registry};
use toolcrib_gateway::upstream::Clients;

use crate::{runtime, terminal};

/// A command needs only the tools. The other lists are for the cache, and not worth a long wait.
const OTHER_LISTS: Duration = Duration::from_secs(3);

/// Lists the servers and stops them again. Without `refresh`, a fresh list in the cache will do.
pub fn list_once(loaded: LoadedInputs, refresh: bool) -> anyhow::Result<Registry> {
    runtime::block_on(async {
        let interrupted = runtime::interrupted()?;
        let registry = Registry::start(loaded, Clients::Many, refresh);
        let bar = terminal::progress_bar("listing servers", "{pos}/{len}", registry.upstreams.len() as u64);
        let listed = registry.upstreams.values().map(|upstream| async {
            upstream.until(|state| !state.is_listing_due).await;
            let _ = tokio::time::timeout(OTHER_LISTS, upstream.until(|state| !state.are_others_due)).await;
            upstream.stop();
            bar.inc(1);
        });
        let finished = tokio::select! {
            _ = futures::future::join_all(listed) => true,
            () = interrupted => false,
        };
        registry.shut_down().await;
        if !finished {
            bail!("interrupted");
        }
        runtime::exit_on_interrupt();
        Ok(registry)
    })
}
