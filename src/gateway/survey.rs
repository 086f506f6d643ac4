//! Asking the servers for their tools once, for a command that then goes on without them.

use anyhow::bail;

use super::Gateway;
use crate::setup::Loaded;
use crate::{runtime, terminal};

impl Gateway {
    /// Lists the servers and stops them again. Without `refresh`, a fresh list in the cache will do.
    pub fn survey(loaded: Loaded, refresh: bool) -> anyhow::Result<Self> {
        runtime::block_on(async {
            let interrupted = runtime::interrupted()?;
            let gateway = Self::start(loaded, refresh);
            let bar =
                terminal::progress_bar("listing servers", "{pos}/{len}", gateway.upstreams.len() as u64);
            let surveyed = gateway.upstreams.values().map(|upstream| async {
                upstream.until(|state| !state.listing_due).await;
                upstream.stop();
                bar.inc(1);
            });
            let finished = tokio::select! {
                _ = futures::future::join_all(surveyed) => true,
                () = interrupted => false,
            };
            gateway.shut_down().await;
            if !finished {
                bail!("interrupted");
            }
            runtime::exit_on_interrupt();
            Ok(gateway)
        })
    }
}
