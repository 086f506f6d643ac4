//! Searching the registry's tools, and keeping the index in step with it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use futures::future::join_all;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use toolcrib_catalog::{text, tokens};
use toolcrib_index::usage::Outcome;
use toolcrib_index::{Answer, Index, MIN_MAX_TOKENS, Match, Request, Style};

use super::embedding::ModelChoice;
use super::history::History;
use super::instructions;
use super::live_index::LiveIndex;
use super::most_used::{MostUsedTool, most_used_tools};
use super::view::{Unindexed, View};
use super::views::Views;
use crate::access::Caller;
use crate::context::Context;
use crate::files;
use crate::registry::{LiveRegistry, Offer, Registry};
use crate::store::Store;
use crate::upstream::{Clients, ServerState};

/// With no cached lists, searches in the first moments wait for the servers that start quickly.
const GRACE: Duration = Duration::from_millis(1_500);
/// One that then finds nothing good waits for the others, until this long after the start.
const LONG_GRACE: Duration = Duration::from_secs(8);
/// The most that a request waits for a change that is known to be on its way.
const CATCH_UP: Duration = Duration::from_secs(2);

pub(crate) struct Searcher {
    registry: LiveRegistry,
    pub(super) index: LiveIndex,
    views: Views,
    history: History,
    /// The registry's count of changes when the index was built.
    indexed_changes: watch::Sender<u64>,
    started: Instant,
}

/// An answer, and the view whose tools its positions refer to.
pub struct Found {
    /// What the model reads, and what it was made from.
    pub answer: Answer,
    /// The caller's view.
    pub view: Arc<View>,
    /// What ranked it: the view's index, with what was learned from the caller.
    pub index: Index,
}

impl Searcher {
    /// Indexes the files and the cached lists. It waits for no server and no model. `learns` is whether search
    /// learns from use when the config does not say.
    pub fn start(
        live: LiveRegistry,
        model: ModelChoice,
        store: Store,
        learns: bool,
    ) -> anyhow::Result<Arc<Self>> {
        let registry = live.current();
        let (catalog, unindexed, warnings) = split(registry.offer());
        tracing::info!("serving {}", files::size(&catalog));
        files::warn(&warnings);
        let searcher = Arc::new(Self {
            index: LiveIndex::start(catalog, registry.loaded.tuning.clone(), model)?,
            history: History::start(live.clone(), store, learns),
            registry: live,
            views: Views::default(),
            indexed_changes: watch::Sender::new(0),
            started: Instant::now(),
        });
        searcher.views.set_unindexed(unindexed);
        tokio::spawn(searcher.clone().follow_registry(warnings.into_iter().collect()));
        Ok(searcher)
    }

    pub fn registry(&self) -> Arc<Registry> {
        self.registry.current()
    }

    /// What exists for a caller. Everything that they are told comes from this, never from the whole index.
    pub async fn view(&self, caller: &Caller) -> anyhow::Result<Arc<View>> {
        self.views.get(|| self.index.current(), caller).await
    }

    /// The same for an answer about the whole catalog, which just after the start waits for the servers' lists.
    pub async fn settled_view(&self, caller: &Caller) -> anyhow::Result<Arc<View>> {
        self.wait_for_lists(LONG_GRACE).await;
        self.view(caller).await
    }

    /// Marked each time that the index has taken in a change.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.indexed_changes.subscribe()
    }

    /// Among those that are indexed now. It blocks.
    pub fn most_used_tools(&self, store: &Store) -> Vec<MostUsedTool> {
        most_used_tools(&self.registry(), self.index.current().catalog(), store)
    }

    pub fn ranks_by_meaning(&self) -> bool {
        self.index.current().is_hybrid()
    }

    /// Searches, and says what the search could not cover.
    pub async fn find(&self, context: &Context, request: &Request) -> anyhow::Result<Found> {
        let registry = self.registry();
        registry.upstreams.values().for_each(|upstream| upstream.renew_if_expired());
        // Decided first, because a list that arrives during the search is not in its answer.
        let may_wait = self.started.elapsed() < LONG_GRACE
            && !registry.upstreams.values().all(|upstream| upstream.state().is_known());
        self.wait_for_lists(GRACE).await;
        let mut found = self.find_now(&context.caller, request.clone()).await;
        if may_wait && !found.as_ref().is_ok_and(|found| found.answer.ranking.verdict == Match::Strong) {
            self.wait_for_lists(LONG_GRACE).await;
            found = self.find_now(&context.caller, request.clone()).await;
        }
        self.with_instructions(context, request, found?).await
    }

    /// Takes note of a search, for the usage log and for learning.
    pub fn record_search(&self, caller: &Caller, request: &Request, found: &Found) {
        self.history.searched(&caller.name, request, &found.answer, found.view.catalog());
    }

    /// The same for a call of the tool with this id.
    pub fn record_call(&self, caller: &Caller, id: &str, outcome: Outcome) {
        self.history.called(&caller.name, id, outcome);
    }

    /// Waits, briefly, until all that was recorded is in the store.
    pub async fn flush(&self) {
        self.history.flush().await;
    }

    async fn find_now(&self, caller: &Caller, mut request: Request) -> anyhow::Result<Found> {
        // Asked before the view is taken, which may be from just before the vectors came.
        let is_model_coming = self.index.is_model_coming();
        let (registry, view) = (self.registry(), self.view(caller).await?);
        refuse_unlisted_server(&registry, &view, &request)?;
        let mut notices = list_notices(&registry, &view, &request);
        if is_model_coming && !view.index.is_hybrid() {
            notices.push(
                "Ranked by words alone, as the tools are still being embedded. If none fits, retry soon."
                    .into(),
            );
        }
        request.notice = (!notices.is_empty()).then(|| notices.join(" "));
        let index = match self.history.learned_from(&caller.name) {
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

    /// Adds the instructions of the servers whose tools the answer offers, making room for them if need be.
    async fn with_instructions(
        &self,
        context: &Context,
        request: &Request,
        mut found: Found,
    ) -> anyhow::Result<Found> {
        let (registry, view) = (self.registry(), found.view.clone());
        let servers =
            found.answer.entries.iter().map(|entry| view.catalog().tools()[entry.hit.tool].server());
        let pending = instructions::pending(&registry, context, servers);
        let Some((_, first)) = pending.first().filter(|_| request.style == Style::Signatures) else {
            let lines = instructions::give(&registry, context, &pending, instructions::MAX_TOKENS);
            found.answer.remarks.extend(lines);
            return Ok(found);
        };
        let budget = found.answer.budget;
        let wanted = (tokens::count(first) + 20).min(instructions::MAX_TOKENS).min(budget / 3);
        if found.answer.tokens + wanted > budget && budget - wanted >= MIN_MAX_TOKENS {
            let smaller = Request { max_tokens: Some(budget - wanted), ..request.clone() };
            found = self.find_now(&context.caller, smaller).await.unwrap_or(found);
        }
        let room = budget.saturating_sub(found.answer.tokens).min(instructions::MAX_TOKENS);
        for line in instructions::give(&registry, context, &pending, room) {
            found.answer.tokens += tokens::count(&line) + 1;
            found.answer.text.extend(["\n", &line]);
        }
        Ok(found)
    }

    /// Waits for the servers that were never listed, until `grace` after the start, then catches up.
    async fn wait_for_lists(&self, grace: Duration) {
        if self.started.elapsed() < grace {
            let _ = timeout_at(self.started + grace, self.registry().until_all(ServerState::is_known)).await;
        }
        self.catch_up().await;
    }

    /// Waits, until `grace` after the start, for the first prompts and resources of the servers.
    pub async fn wait_for_other_lists(&self, grace: Duration) {
        let is_known = |state: &ServerState| state.other_lists.is_some() || !state.are_others_due;
        let _ = timeout_at(self.started + grace, self.registry().until_all(is_known)).await;
    }

    /// Waits, until `grace` after the start, for the first lists of the servers that could have this tool.
    /// For a command, which has not started them, it does so now.
    pub async fn wait_for_id(&self, id: &str, grace: Duration) {
        let registry = self.registry();
        let is_command = matches!(registry.environment.clients, Clients::Command);
        // A bare name may turn out to be another server's too.
        if self.index.current().catalog().get(id).is_some_and(|tool| !is_command || tool.id() == id) {
            return;
        }
        // This only chooses whom to wait for. The id is still looked up whole.
        let (named, others): (Vec<_>, Vec<_>) = registry
            .upstreams
            .values()
            .partition(|upstream| id.starts_with(&format!("{}__", upstream.name())));
        // The server may have gained the tool since its list was cached.
        if is_command && !id.ends_with("__") && !registry.offer().knows(id) {
            named.iter().for_each(|upstream| upstream.expire_cached_list());
        }
        let awaited = if named.is_empty() { others } else { named };
        if is_command {
            join_all(awaited.iter().map(|upstream| upstream.list_if_due())).await;
            return self.until_indexed(&registry).await;
        }
        let first_lists = async {
            join_all(awaited.iter().map(|upstream| upstream.until(ServerState::is_known))).await;
            self.until_indexed(&registry).await;
        };
        let _ = timeout_at(self.started + grace, first_lists).await;
        self.catch_up().await;
    }

    /// Waits, briefly, until the index has the changes that servers have announced or made.
    pub async fn catch_up(&self) {
        let registry = self.registry();
        let caught_up = async {
            registry.until_all(|state| state.announced.is_none_or(|at| at.elapsed() > CATCH_UP)).await;
            self.until_indexed(&registry).await;
        };
        let _ = timeout(CATCH_UP, caught_up).await;
    }

    /// Waits until the index has every list that has arrived.
    pub async fn until_indexed(&self, registry: &Registry) {
        let changes = *registry.environment.changes.borrow();
        let _ = self.changes().wait_for(|indexed| *indexed >= changes).await;
    }

    /// `warned` are the warnings that are in the log already.
    async fn follow_registry(self: Arc<Self>, mut warned: HashSet<String>) {
        let mut changes = self.registry().environment.changes.subscribe();
        loop {
            let indexed = *self.indexed_changes.borrow();
            let Ok(now) = changes.wait_for(|now| *now > indexed).await.map(|now| *now) else { return };
            let searcher = self.clone();
            let Ok(warnings) = tokio::task::spawn_blocking(move || searcher.rebuild()).await else { return };
            warnings
                .iter()
                .filter(|warning| !warned.contains(*warning))
                .for_each(|warning| tracing::warn!("{warning}"));
            warned = warnings.into_iter().collect();
            self.indexed_changes.send_replace(now);
        }
    }

    fn rebuild(&self) -> Vec<String> {
        let registry = self.registry();
        let (catalog, unindexed, warnings) = split(registry.offer());
        // Whichever index a view is made from meanwhile, its private tools have to be known as such.
        let before = self.views.unindexed();
        let private = before.private.clone().into_iter().chain(unindexed.private.clone()).collect();
        self.views.set_unindexed(Unindexed { private, ..Unindexed::clone(&before) });
        match self.index.replace(catalog, &registry.loaded.tuning) {
            Ok(()) => self.views.set_unindexed(unindexed),
            Err(error) => tracing::warn!("keeping the last good catalog: {error:#}"),
        }
        warnings
    }
}

fn split(offer: Offer) -> (toolcrib_catalog::Catalog, Unindexed, Vec<String>) {
    let Offer { catalog, app_tools, withheld, private, unlisted, warnings, .. } = offer;
    (catalog, Unindexed { unlisted, withheld, app_tools, private }, warnings)
}

/// A search of one server cannot go on without that server's tools.
fn refuse_unlisted_server(registry: &Registry, view: &View, request: &Request) -> anyhow::Result<()> {
    let wanted = request.server.as_ref().filter(|server| view.lacks(server) && view.shows(server));
    let Some(upstream) = wanted.and_then(|server| registry.upstreams.get(server)) else { return Ok(()) };
    let why = match upstream.state().fault {
        None => "it is still starting; try again shortly".into(),
        Some(fault) if view.scope.is_everything() => format!("{}; {}", fault.cause, fault.remedy),
        // A cause can quote whatever the server printed.
        Some(_) => "it is down; `toolcrib status` shows the operator why".into(),
    };
    bail!("the tools of {} are not known: {why}", upstream.name())
}

/// Names the servers whose tools the view lacks, or has only from an old list.
fn list_notices(registry: &Registry, view: &View, request: &Request) -> Vec<String> {
    let (mut missing, mut outdated) = (Vec::new(), Vec::new());
    let is_searched =
        |name: &str| view.shows(name) && request.server.as_ref().is_none_or(|server| server == name);
    for (name, upstream) in registry.upstreams.iter().filter(|(name, _)| is_searched(name)) {
        let state = upstream.state();
        if view.lacks(name) || state.listing.is_none() {
            missing.push(format!("{name} ({})", state.why_unlisted()));
        } else if state.is_listing_due || state.announced.is_some() {
            outdated.push(name.clone());
        }
    }
    let notices =
        [("Not searched", missing), ("Still being listed again, so its tools may have changed", outdated)];
    let named = notices.into_iter().filter(|(_, servers)| !servers.is_empty());
    named.map(|(what, servers)| format!("{what}: {}.", text::escaped(&text::some_of(&servers, 3)))).collect()
}
