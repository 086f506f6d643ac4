//! The live servers of a config, and the one catalog that they and the definition files make.
//!
//! A [`Gateway`] holds an [`Upstream`] for each server, which in turn holds a connection while it runs.

pub mod connection;
mod last_fault;
mod lists;
mod lock_check;
pub mod oauth;
mod policy;
mod remedy;
mod strays;
mod survey;
mod upstream;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use toolcrib_catalog::{About, Catalog, Tool};

pub use policy::{CallDecision, Concern, Policy};
pub use upstream::{State, Upstream};

use crate::config::Decision;
use crate::setup::Loaded;

/// What one reading of the config set up. An edit makes a new one, which keeps the unchanged upstreams.
pub struct Gateway {
    pub loaded: Loaded,
    pub upstreams: BTreeMap<String, Arc<Upstream>>,
    pub policy: Policy,
    /// Counts the changes to what [`Self::offer`] gives.
    pub changes: watch::Sender<u64>,
    supervisors: TaskTracker,
}

/// The tools on offer.
pub struct Offer {
    pub catalog: Catalog,
    /// The tools that are not for a model, but that policy and the lock would let a server's MCP App call.
    #[allow(dead_code, reason = "nothing relays an app's calls yet")]
    pub app_tools: Vec<Tool>,
    /// The tools that exist but may be neither found nor called, by id, and why.
    pub withheld: HashMap<String, String>,
    pub warnings: Vec<String>,
}

impl Offer {
    /// The catalog, once the warnings are in the log.
    pub fn logged(self) -> Catalog {
        crate::sources::warn(&self.warnings);
        self.catalog
    }
}

impl Gateway {
    /// Starts the servers that have no fresh list in the cache, or with `refresh` all. Call it in a runtime.
    pub fn start(loaded: Loaded, refresh: bool) -> Self {
        let (upstreams, policy, changes, supervisors) = Default::default();
        Self { loaded, upstreams, policy, changes, supervisors }.with_upstreams(&BTreeMap::new(), refresh)
    }

    /// The gateway after an edit. Servers that were removed, or are reached in another way, are stopped.
    pub fn reload(&self, loaded: Loaded) -> Self {
        let (policy, changes, supervisors) =
            (self.policy.clone(), self.changes.clone(), self.supervisors.clone());
        let next = Self { loaded, upstreams: BTreeMap::new(), policy, changes, supervisors }
            .with_upstreams(&self.upstreams, false);
        next.follow_lock(self.loaded.lock.as_ref().ok().and_then(Option::as_ref));
        next
    }

    fn with_upstreams(mut self, before: &BTreeMap<String, Arc<Upstream>>, refresh: bool) -> Self {
        self.policy.tighten(self.loaded.config.clone());
        let servers = &self.loaded.config.servers;
        for (name, upstream) in before {
            match servers.get(name) {
                Some(server) if upstream.adopt(&server.launch) => {
                    upstream.mask_list();
                    self.upstreams.insert(name.clone(), upstream.clone());
                }
                _ => upstream.stop(),
            }
        }
        for (name, server) in servers {
            self.upstreams.entry(name.clone()).or_insert_with(|| {
                let upstream = Arc::new(Upstream::new(
                    name,
                    &self.loaded.config.path,
                    &server.launch,
                    refresh,
                    self.changes.clone(),
                ));
                self.supervisors.spawn(upstream.clone().supervise());
                upstream
            });
        }
        self
    }

    /// Waits until `done` holds for each upstream.
    pub async fn until_all(&self, done: fn(&State) -> bool) {
        for upstream in self.upstreams.values() {
            upstream.until(done).await;
        }
    }

    /// The catalog as it is now: the files' tools and the servers', less those denied, unpinned or pruned.
    pub fn offer(&self) -> Offer {
        let mut warnings = Vec::new();
        let strays = strays::Strays::of(self);
        let mut tools = self.tools(&mut warnings);
        warnings.extend(strays.globs(&tools));
        warnings.extend(self.policy.held_back(&tools));
        let mut withheld = HashMap::new();
        tools.retain_mut(|tool| {
            self.restore_warning(tool);
            tool.set_hints(self.policy.hints(tool));
            let (decision, reason) = self.policy.decide(tool);
            let denied = decision == Decision::Deny;
            withheld.extend(
                denied.then(|| {
                    (tool.id().to_owned(), format!("the user's config denies it, because {reason}"))
                }),
            );
            !denied
        });
        self.hold_to_lock(&mut tools, &mut withheld, &mut warnings);
        let (tools, app_tools): (Vec<_>, Vec<_>) = tools.into_iter().partition(Tool::is_for_model);
        let why = "its server offers it only to its own app, where the user can use it";
        withheld.extend(app_tools.iter().map(|tool| (tool.id().to_owned(), why.to_owned())));
        let mut catalog = Catalog::new(tools, &mut warnings);
        if let Some(plan) = &self.loaded.plan {
            catalog = plan.apply(catalog, &mut warnings);
        }
        if self.missing().is_empty() {
            warnings.extend(self.loaded.stray_examples(&catalog));
        }
        warnings.extend(strays.ids(&catalog, |id| withheld.contains_key(id)));
        Offer { catalog, app_tools, withheld, warnings }
    }

    /// Every tool that the files and the servers have.
    pub fn tools(&self, warnings: &mut Vec<String>) -> Vec<Tool> {
        let mut tools = Vec::new();
        // A file must not speak for a server: its annotations would decide what may be called there.
        for (server, _) in
            self.loaded.files.servers().filter(|(server, _)| self.upstreams.contains_key(*server))
        {
            warnings.push(format!(
                "{server} is a live server, so the definition files' tools for it are left out"
            ));
        }
        tools.extend(
            self.loaded
                .files
                .tools()
                .iter()
                .filter(|tool| !self.upstreams.contains_key(tool.server()))
                .cloned(),
        );
        for (name, upstream) in &self.upstreams {
            let Some(listing) = upstream.state().listing else { continue };
            warnings.extend(listing.warnings.iter().map(|warning| format!("{name}: {warning}")));
            let about =
                About::new(listing.description.iter().chain(&listing.instructions).map(String::as_str));
            for (number, definition) in (1..).zip(&listing.tools) {
                match Tool::new(name, definition) {
                    Ok(tool) => tools.push(tool.with_about(&about)),
                    Err(why) => warnings.push(format!("{name}: skipped tool {number}: {why}")),
                }
            }
        }
        tools
    }

    /// The servers whose tools are not known, each with the reason in a word or two.
    pub fn missing(&self) -> Vec<String> {
        self.missing_among(|_| true)
    }

    /// The same, of only the servers that `shows` accepts.
    pub fn missing_among(&self, shows: impl Fn(&str) -> bool) -> Vec<String> {
        let missing = self.upstreams.values().filter_map(|upstream| {
            let state = upstream.state();
            let why = match state.fault {
                None => "still starting",
                Some(fault) if fault.needs_login => "needs a login",
                Some(_) => "down",
            };
            (state.listing.is_none() && shows(&upstream.name)).then(|| format!("{} ({why})", upstream.name))
        });
        missing.collect()
    }

    /// Stops every server, and waits until no child is left.
    pub async fn shut_down(&self) {
        self.upstreams.values().for_each(|upstream| upstream.stop());
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}
