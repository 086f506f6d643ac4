//! The live servers of a config, and how they follow its edits.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::inputs::LoadedInputs;
use super::policy::Policy;
use crate::upstream::{Clients, Environment, ServerState, Upstream};

/// A server that an edit removes runs on for this long, unlisted. An editor may have saved only part of the file.
const REMOVAL_GRACE: Duration = Duration::from_secs(10);

/// What one reading of the inputs set up. An edit makes a new one, which keeps the unchanged upstreams.
pub struct Registry {
    /// What was read.
    pub loaded: LoadedInputs,
    /// By name.
    pub upstreams: BTreeMap<String, Arc<Upstream>>,
    /// Of every config that has been read so far.
    pub policy: Policy,
    pub(crate) environment: Environment,
    /// Each with the end of its grace.
    removed: Vec<(Arc<Upstream>, Instant)>,
}

impl Registry {
    /// Starts the servers that have no fresh list in the cache, or with `refresh` all. Call it in a runtime.
    pub fn start(loaded: LoadedInputs, clients: Clients, refresh: bool) -> Self {
        let (upstreams, policy, removed) = Default::default();
        Self { loaded, upstreams, policy, environment: Environment::new(clients), removed }
            .with_new_upstreams(refresh)
    }

    /// The registry after an edit. Servers that are now reached in another way are stopped.
    pub(super) fn reload(&self, loaded: LoadedInputs) -> Self {
        let (mut upstreams, mut removed, now) = (BTreeMap::new(), Vec::new(), Instant::now());
        let running = self.upstreams.values().map(|upstream| (upstream.clone(), now + REMOVAL_GRACE));
        for (upstream, until) in running.chain(self.removed.iter().filter(|(_, until)| *until > now).cloned())
        {
            let servers = &loaded.config.servers;
            // Its successor under another name may need the port or the file that it holds.
            let is_renamed = || {
                servers.iter().any(|(name, server)| {
                    !self.upstreams.contains_key(name) && upstream.is_reached_by(&server.launch)
                })
            };
            match servers.get(upstream.name()) {
                Some(server) if upstream.adopt(&server.launch) => {
                    drop(upstreams.insert(upstream.name().to_owned(), upstream))
                }
                None if !is_renamed() => removed.push((upstream, until)),
                _ => upstream.stop(),
            }
        }
        let (policy, environment) = (self.policy.clone(), self.environment.clone());
        Self { loaded, upstreams, policy, environment, removed }.with_new_upstreams(false)
    }

    fn with_new_upstreams(mut self, refresh: bool) -> Self {
        let config = &self.loaded.config;
        self.policy.tighten(config.clone());
        for (name, server) in &config.servers {
            let start =
                || Arc::new(Upstream::start(name, &config.path, &server.launch, &self.environment, refresh));
            let upstream = self.upstreams.entry(name.clone()).or_insert_with(start);
            if self.policy.distrusts(name) {
                upstream.target().distrust();
            }
        }
        self
    }

    /// Stops the removed servers whose grace is over.
    pub(super) fn stop_removed(&self) {
        self.removed
            .iter()
            .filter(|(_, until)| *until <= Instant::now())
            .for_each(|(upstream, _)| upstream.stop());
    }

    /// Waits until `done` holds for each upstream.
    pub async fn until_all(&self, done: fn(&ServerState) -> bool) {
        for upstream in self.upstreams.values() {
            upstream.until(done).await;
        }
    }

    /// The servers whose tools are not known, each with the reason in a word or two.
    pub fn missing(&self) -> Vec<String> {
        self.missing_among(|_| true)
    }

    /// The same, of only the servers that `shows` accepts.
    pub(crate) fn missing_among(&self, shows: impl Fn(&str) -> bool) -> Vec<String> {
        let missing =
            self.upstreams.iter().filter(|(name, upstream)| upstream.state().is_missing() && shows(name));
        missing.map(|(name, upstream)| format!("{name} ({})", upstream.state().why_unlisted())).collect()
    }

    /// Stops every server, and waits until no child is left.
    pub async fn shut_down(&self) {
        let removed = self.removed.iter().map(|(upstream, _)| upstream);
        self.upstreams.values().chain(removed).for_each(|upstream| upstream.stop());
        self.environment.supervisors.close();
        self.environment.supervisors.wait().await;
    }
}
