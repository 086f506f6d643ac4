//! The registry of a running gateway, replaced whenever its files change.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use toolcrib_catalog::text;

use super::inputs::{Inputs, LoadedInputs};
use super::servers::Registry;
use crate::files::{self, Watcher};
use crate::upstream::Clients;

/// A file is read once it has been still for this long.
const SETTLE: Duration = Duration::from_millis(100);
/// One that never is gets read after so many waits.
const MAX_SETTLE_WAITS: usize = 10;

#[derive(Clone)]
pub(crate) struct LiveRegistry(watch::Sender<Arc<Registry>>);

impl LiveRegistry {
    /// `loaded` is what `inputs` held after `watcher` was made. Call it in a runtime.
    pub fn start(inputs: Inputs, loaded: LoadedInputs, watcher: Watcher, clients: Clients) -> Self {
        let live = Self(watch::Sender::new(Arc::new(Registry::start(loaded, clients, false))));
        // Standard input cannot be read a second time.
        if !inputs.sources.iter().any(toolcrib_catalog::Source::is_stdin) {
            tokio::spawn(live.clone().follow_files(inputs, watcher));
        }
        live
    }

    pub fn current(&self) -> Arc<Registry> {
        self.0.borrow().clone()
    }

    async fn follow_files(self, inputs: Inputs, mut watcher: Watcher) {
        loop {
            files::next_poll().await;
            let registry = self.current();
            registry.stop_removed();
            tokio::task::block_in_place(|| {
                let mut changed = || watcher.changed(inputs.paths(&registry.loaded.config));
                if changed() {
                    let _ = (0..MAX_SETTLE_WAITS).find(|_| {
                        std::thread::sleep(SETTLE);
                        !changed()
                    });
                    self.reload(&registry, &inputs);
                }
            });
        }
    }

    fn reload(&self, registry: &Registry, inputs: &Inputs) {
        // Some editors empty a file before they write it. As a config, that would be one with default policy.
        if let Some(config) = inputs.config.as_deref().filter(|config| is_blank(config)) {
            return tracing::warn!("keeping the last good catalog: {} is empty", config.display());
        }
        match inputs.load() {
            Ok(mut loaded) => {
                let held = loaded.overrides.keep_limits_of(&registry.loaded.overrides);
                if !held.is_empty() {
                    let ids = text::some_of(&held, 5);
                    tracing::warn!(
                        "an edit cannot loosen overrides; restart toolcrib for it to apply to {ids}"
                    );
                }
                let next = registry.reload(loaded);
                next.follow_lock(registry.loaded.lock.as_ref().ok().and_then(Option::as_ref));
                self.0.send_replace(Arc::new(next));
                registry.environment.count_change();
            }
            Err(error) => tracing::warn!("keeping the last good catalog: {error:#}"),
        }
    }
}

fn is_blank(path: &Path) -> bool {
    toolcrib_catalog::read_text(path).is_ok_and(|text| text.trim().is_empty())
}
