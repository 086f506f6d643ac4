//! A running toolcrib: the gateway, the index of its catalog, and the tasks that keep both current.
//! MCP and HTTP are faces on this.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use toolcrib_catalog::text;
use toolcrib_index::{Answer, Example, Index, Match, Request};

use crate::access::{Caller, Scope, View, Views};
use crate::gateway::{Gateway, Offer, State};
use crate::live::LiveIndex;
use crate::model;
use crate::setup::Setup;
use crate::sources::{self, Watcher};

/// With no cached lists, searches in the first moments wait for the servers that start quickly.
const GRACE: Duration = Duration::from_millis(1_500);
/// One that then finds nothing good waits for the others, until this long after the start.
const LONG_GRACE: Duration = Duration::from_secs(8);
/// The most that a request waits for a change that is known to be on its way.
const CATCH_UP: Duration = Duration::from_secs(2);
/// A file is read once it has been still for this long. Half saved, a config would stop its servers.
const SETTLE: Duration = Duration::from_millis(100);

pub struct Service {
    gateway: watch::Sender<Arc<Gateway>>,
    index: LiveIndex,
    views: Views,
    /// By caller. An example holds its caller's words, so it ranks for nobody else.
    learned: watch::Sender<HashMap<String, Arc<[Example]>>>,
    published: watch::Sender<Published>,
    started: Instant,
}

/// An answer, and the view whose tools its positions refer to.
pub struct Found {
    pub answer: Answer,
    pub view: Arc<View>,
    /// What ranked it: the view's index, with what was learned from the caller.
    pub index: Index,
}

/// What goes with the current index.
#[derive(Default)]
struct Published {
    /// The gateway's count of changes when it was built.
    changes: u64,
    withheld: HashMap<String, String>,
    warnings: HashSet<String>,
}

impl Service {
    /// Reads the files and the cached lists. It waits for no server and no model. Call it in a runtime.
    pub fn start(setup: Setup, model: model::Choice) -> anyhow::Result<Arc<Self>> {
        let watcher = Watcher::new();
        let gateway = Arc::new(Gateway::start(setup.load()?, false));
        let (unlisted, Offer { catalog, withheld, warnings, .. }) = (unlisted(&gateway), gateway.offer());
        tracing::info!("serving {}", sources::size(&catalog));
        let index = LiveIndex::start(catalog, gateway.loaded.tuning.clone(), model)?;
        let service = Arc::new(Self {
            gateway: watch::Sender::new(gateway),
            index,
            views: Views::default(),
            learned: Default::default(),
            published: Default::default(),
            started: Instant::now(),
        });
        service.publish(0, unlisted, withheld, warnings);
        tokio::spawn(service.clone().follow_servers());
        // Standard input cannot be read a second time.
        if !setup.sources.iter().any(toolcrib_catalog::Source::is_stdin) {
            tokio::spawn(service.clone().follow_files(setup, watcher));
        }
        Ok(service)
    }

    pub fn gateway(&self) -> Arc<Gateway> {
        self.gateway.borrow().clone()
    }

    pub fn index(&self) -> Index {
        self.index.current()
    }

    /// Ranks each caller's searches with its own learned examples from now on.
    pub fn use_learned(&self, by_caller: HashMap<String, Vec<Example>>) {
        self.learned.send_replace(by_caller.into_iter().map(|(name, own)| (name, own.into())).collect());
    }

    /// What exists for a scope. Everything that a caller is told comes from this, never from [`Self::index`].
    pub async fn view(&self, scope: &Scope) -> anyhow::Result<Arc<View>> {
        self.views.get(|| self.index(), scope).await
    }

    /// Why the tool with this id is not on offer, if it exists. Such a tool is in no limited scope.
    pub fn withheld(&self, scope: &Scope, id: &str) -> Option<String> {
        self.published.borrow().withheld.get(id).filter(|_| scope.is_everything()).cloned()
    }

    /// Searches, and says which servers the search could not cover.
    pub async fn find(&self, caller: &Caller, request: Request) -> anyhow::Result<Found> {
        // Decided first, because a list that arrives during the search is not in its answer.
        let may_wait = self.started.elapsed() < LONG_GRACE
            && !self.gateway().upstreams.values().all(|upstream| is_known(&upstream.state()));
        self.wait_for_lists(GRACE).await;
        let found = self.find_now(caller, request.clone()).await;
        if !may_wait || found.as_ref().is_ok_and(|found| found.answer.ranking.verdict == Match::Strong) {
            return found;
        }
        self.wait_for_lists(LONG_GRACE).await;
        self.find_now(caller, request).await
    }

    async fn find_now(&self, caller: &Caller, mut request: Request) -> anyhow::Result<Found> {
        let (gateway, view) = (self.gateway(), self.view(&caller.scope).await?);
        let wanted = request.server.as_ref().and_then(|server| gateway.upstreams.get(server));
        let wanted = wanted.filter(|upstream| view.shows(&upstream.name));
        if let Some((upstream, State { listing: None, fault, .. })) =
            wanted.map(|upstream| (upstream, upstream.state()))
        {
            let why = match fault {
                None => "it is still starting; try again shortly".into(),
                Some(fault) if view.scope.is_everything() => format!("{}; {}", fault.cause, fault.remedy),
                // A cause can quote whatever the server printed.
                Some(_) => "it is down; `toolcrib status` shows the operator why".into(),
            };
            bail!("the tools of {} are not known: {why}", upstream.name);
        }
        let missing = gateway.missing_among(|server| view.shows(server));
        if !missing.is_empty() && request.server.is_none() {
            request.notice = Some(format!("Not searched: {}.", text::escaped(&text::some_of(&missing, 3))));
        }
        let learned = self.learned.borrow().get(&caller.name).cloned();
        let index = match learned {
            Some(examples) => {
                view.taught(&caller.name, examples, self.index.teacher()).await.unwrap_or_else(|error| {
                    tracing::debug!("ranking without the learned examples: {error:#}");
                    view.index.clone()
                })
            }
            None => view.index.clone(),
        };
        Ok(Found { answer: self.index.find(index.clone(), request).await?, view, index })
    }

    /// Waits for the servers that were never listed, until `grace` after the start, then catches up.
    async fn wait_for_lists(&self, grace: Duration) {
        if self.started.elapsed() < grace {
            let _ = timeout_at(self.started + grace, self.gateway().until_all(is_known)).await;
        }
        self.catch_up().await;
    }

    /// A view for an answer about the whole catalog, which just after the start waits for the servers' lists.
    pub async fn settled_view(&self, scope: &Scope) -> anyhow::Result<Arc<View>> {
        self.wait_for_lists(LONG_GRACE).await;
        self.view(scope).await
    }

    /// Waits, until `grace` after the start, for the first lists of the servers that could have this tool.
    pub async fn wait_for_id(&self, id: &str, grace: Duration) {
        if self.index().catalog().get(id).is_some() {
            return;
        }
        let gateway = self.gateway();
        let first_lists = async {
            // This only chooses whom to wait for. The id is still looked up whole.
            match gateway.upstreams.values().find(|upstream| id.starts_with(&format!("{}__", upstream.name)))
            {
                Some(upstream) => upstream.until(is_known).await,
                None => gateway.until_all(is_known).await,
            }
            self.indexed(&gateway).await;
        };
        let _ = timeout_at(self.started + grace, first_lists).await;
        self.catch_up().await;
    }

    /// Waits, briefly, until the index has the changes that servers have announced or made.
    pub async fn catch_up(&self) {
        let gateway = self.gateway();
        let caught_up = async {
            gateway.until_all(|state| state.announced.is_none_or(|at| at.elapsed() > CATCH_UP)).await;
            self.indexed(&gateway).await;
        };
        let _ = timeout(CATCH_UP, caught_up).await;
    }

    /// Waits until the index has every list that has arrived.
    async fn indexed(&self, gateway: &Gateway) {
        let changes = *gateway.changes.borrow();
        let _ = self.published.subscribe().wait_for(|published| published.changes >= changes).await;
    }

    async fn follow_servers(self: Arc<Self>) {
        let mut changes = self.gateway().changes.subscribe();
        loop {
            let built = self.published.borrow().changes;
            let Ok(now) = changes.wait_for(|now| *now > built).await.map(|now| *now) else { return };
            let service = self.clone();
            let rebuild = move || {
                let gateway = service.gateway();
                let (unlisted, Offer { catalog, withheld, warnings, .. }) =
                    (unlisted(&gateway), gateway.offer());
                if let Err(error) = service.index.replace(catalog, &gateway.loaded.tuning) {
                    tracing::warn!("keeping the last good catalog: {error:#}");
                }
                service.publish(now, unlisted, withheld, warnings);
            };
            if tokio::task::spawn_blocking(rebuild).await.is_err() {
                return;
            }
        }
    }

    fn publish(
        &self,
        changes: u64,
        unlisted: HashSet<String>,
        withheld: HashMap<String, String>,
        warnings: Vec<String>,
    ) {
        self.views.set_unlisted(unlisted);
        self.published.send_modify(|published| {
            let new = warnings.iter().filter(|warning| !published.warnings.contains(*warning));
            new.for_each(|warning| tracing::warn!("{warning}"));
            *published = Published { changes, withheld, warnings: warnings.into_iter().collect() };
        });
    }

    async fn follow_files(self: Arc<Self>, setup: Setup, mut watcher: Watcher) {
        loop {
            tokio::time::sleep(sources::POLL).await;
            tokio::task::block_in_place(|| {
                let gateway = self.gateway();
                let mut changed = || watcher.changed(setup.paths(&gateway.loaded.config));
                if !changed() {
                    return;
                }
                for _ in 0..10 {
                    std::thread::sleep(SETTLE);
                    if !changed() {
                        break;
                    }
                }
                match setup.load() {
                    Ok(loaded) => {
                        self.gateway.send_replace(Arc::new(gateway.reload(loaded)));
                        gateway.changes.send_modify(|count| *count += 1);
                    }
                    Err(error) => tracing::warn!("keeping the last good catalog: {error:#}"),
                }
            });
        }
    }
}

/// Ask before the offer is made, so that no server is missing from both.
fn unlisted(gateway: &Gateway) -> HashSet<String> {
    let unlisted = gateway.upstreams.values().filter(|upstream| upstream.state().listing.is_none());
    unlisted.map(|upstream| upstream.name.clone()).collect()
}

fn is_known(state: &State) -> bool {
    state.listing.is_some() || !state.listing_due
}
