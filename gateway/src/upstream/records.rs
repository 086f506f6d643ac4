//! Keeping a server's [`ServerState`]: what each connection learns, who may see it, and its copy on disk.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;

use super::environment::{Clients, Environment, Notice};
use super::fault::Fault;
use super::listing::{ListKind, Listing, OtherLists};
use super::state::ServerState;
use super::target::Target;
use super::{last_fault, list_cache};
use crate::protocol::{Capabilities, Notification};
use crate::secrets;

/// Many SDKs say by default that a list holds for no time at all.
const DEFAULT_TIME_TO_LIVE: Duration = Duration::from_secs(60);

pub(super) struct Records {
    pub target: Arc<Target>,
    pub environment: Environment,
    pub state: watch::Sender<ServerState>,
    /// What the connection that lists offers the server.
    offered: Capabilities,
    was_called: AtomicBool,
    /// Whether a call may have changed the lists. What it added is its caller's, so it must not outlive the process.
    was_changed_by_call: AtomicBool,
}

impl Records {
    /// Starts from the cached lists. With `refresh`, new ones are due however fresh those are.
    pub fn new(target: Arc<Target>, environment: Environment, offered: Capabilities, refresh: bool) -> Self {
        let waits_for_call = matches!(environment.clients, Clients::Command);
        let mut state = ServerState { is_listing_due: true, waits_for_call, ..ServerState::default() };
        if let Some(cached) = list_cache::load(&target.launch.borrow(), offered) {
            state.is_listing_due = refresh || !cached.is_fresh;
            state.expires = expiry(&cached.listing, false, cached.age);
            state.listing = Some(Arc::new(cached.listing));
            state.other_lists = cached.other_lists.map(Arc::new);
        }
        state.are_others_due = state.is_listing_due;
        let (state, (was_called, was_changed_by_call)) = (watch::Sender::new(state), Default::default());
        let records = Self { target, environment, state, offered, was_called, was_changed_by_call };
        records.redact_again();
        records
    }

    pub fn note_call(&self) {
        self.was_called.store(true, Relaxed);
    }

    /// The server has announced a change to lists that every caller sees.
    pub fn note_change(&self) {
        self.was_changed_by_call.fetch_or(self.was_called.load(Relaxed), Relaxed);
    }

    /// If a call may have changed the lists, goes back to the cached ones, which none has. Says whether it did.
    pub fn restore_lists(&self) -> bool {
        self.was_called.store(false, Relaxed);
        if !self.was_changed_by_call.swap(false, Relaxed) {
            return false;
        }
        let cached = list_cache::load(&self.target.launch.borrow(), self.offered);
        let (listing, others) = cached.map(|cached| (cached.listing, cached.other_lists)).unzip();
        self.state.send_modify(|state| {
            state.listing = listing.map(|listing| Arc::new(listing.redacted()));
            state.other_lists = others.flatten().map(|others| Arc::new(others.redacted()));
        });
        self.environment.count_change();
        true
    }

    /// Takes a list of tools that holds nothing of one caller's. A server may leave tools out for a client that
    /// was `offered` less, and those stay, unless the same connection `had` them before.
    pub async fn set_tools(&self, mut listing: Listing, offered: Capabilities, had: &HashSet<String>) {
        let before = self.state.borrow().clone();
        if let Some(known) = before.listing.as_ref().filter(|_| offered != self.offered) {
            let mut missing = without(&known.tools, &listing.tools);
            missing.retain(|tool| !tool["name"].as_str().is_some_and(|name| had.contains(name)));
            listing.tools.extend(missing);
        }
        let (expires, listing) = (expiry(&listing, true, Duration::ZERO), Arc::new(listing));
        let has_others = ["prompts", "resources"].iter().any(|kind| listing.capabilities[kind].is_object());
        let other_lists = if has_others { before.other_lists } else { Some(Arc::default()) };
        self.save(listing.clone(), other_lists).await;
        self.state.send_modify(|state| {
            if state.listing.replace(listing.clone()) != Some(listing) {
                self.environment.count_change();
            }
            (state.is_listing_due, state.fault, state.expires) = (false, None, expires);
        });
    }

    /// Takes the tools that a token's own connection has by now. Those that nobody else has are its alone.
    pub fn set_private_tools(&self, caller: &str, tools: &[Value]) {
        self.state.send_modify(|state| {
            let own = without(tools, state.listing.as_ref().map_or(&[], |listing| &listing.tools));
            if state.private_tools.remove(caller).as_deref().unwrap_or_default() != own {
                self.environment.count_change();
            }
            state.private_tools.extend((!own.is_empty()).then(|| (caller.to_owned(), own.into())));
        });
    }

    /// Takes prompts and resources that hold nothing of one caller's, and announces what has changed.
    pub async fn set_others(&self, lists: OtherLists) {
        let (lists, before) = (Arc::new(lists), self.state.borrow().clone());
        if let Some(listing) = before.listing.filter(|_| before.other_lists.as_ref() != Some(&lists)) {
            self.save(listing, Some(lists.clone())).await;
        }
        self.state
            .send_modify(|state| (state.other_lists, state.are_others_due) = (Some(lists.clone()), false));
        if before.other_lists.is_none() {
            // Only now can a glob be said to match nothing.
            self.environment.count_change();
        }
        let before = before.other_lists.unwrap_or_default();
        let mut changed = Vec::from_iter(
            [ListKind::Prompts, ListKind::Resources, ListKind::Templates]
                .into_iter()
                .filter(|&kind| before.of(kind) != lists.of(kind))
                .map(ListKind::capability),
        );
        changed.dedup();
        for capability in changed {
            self.announce(
                None,
                Notification::new(&format!("notifications/{capability}/list_changed"), Value::Null),
            );
        }
    }

    /// Passes a notification to the clients that listen.
    pub fn announce(&self, caller: Option<&str>, notification: Notification) {
        let (server, caller) = (self.target.name.clone(), caller.map(str::to_owned));
        let _ = self.environment.notices.send(Notice { server, caller, notification });
    }

    /// Gives the fault as it was recorded: without secrets.
    pub fn set_fault(&self, fault: Fault) -> Fault {
        let fault = Fault { cause: secrets::redact(&fault.cause).into_owned(), ..fault };
        last_fault::save(&self.target.launch.borrow(), &fault);
        self.state.send_modify(|state| {
            if state.fault.replace(fault.clone()).is_none_or(|last| last.cause != fault.cause) {
                tracing::warn!("{}: {}; {}", self.target.name, fault.cause, fault.remedy);
            }
            (state.is_listing_due, state.are_others_due, state.announced) = (false, false, None);
        });
        fault
    }

    /// Masks what has become a secret since it was listed, here and in the cache.
    pub fn redact_again(&self) {
        self.state.send_if_modified(|state| {
            let Some(listing) = state.listing.as_deref().map(|listing| Arc::new(listing.clone().redacted()))
            else {
                return false;
            };
            let others = state.other_lists.as_deref().map(|lists| Arc::new(lists.clone().redacted()));
            if (Some(&listing), &others) != (state.listing.as_ref(), &state.other_lists) {
                let launch = self.target.launch.borrow();
                list_cache::remove(&launch);
                if !self.was_changed_by_call.load(Relaxed) {
                    list_cache::save(&launch, self.offered, listing.clone(), others.clone());
                }
                (state.listing, state.other_lists) = (Some(listing), others);
            }
            false
        });
    }

    async fn save(&self, listing: Arc<Listing>, other_lists: Option<Arc<OtherLists>>) {
        if self.was_changed_by_call.load(Relaxed) {
            return;
        }
        let (launch, offered) = (self.target.launch.borrow().clone(), self.offered);
        let _ = tokio::task::spawn_blocking(move || list_cache::save(&launch, offered, listing, other_lists))
            .await;
    }
}

/// The tools that none of `others` shares a name with.
fn without(tools: &[Value], others: &[Value]) -> Vec<Value> {
    let names: HashSet<_> = others.iter().map(|tool| &tool["name"]).collect();
    tools.iter().filter(|tool| !names.contains(&tool["name"])).cloned().collect()
}

/// A time to live matters unless the server is connected and announces its changes.
fn expiry(listing: &Listing, is_connected: bool, age: Duration) -> Option<Instant> {
    let announces = is_connected && listing.capabilities["tools"]["listChanged"] == true;
    let life = listing.time_to_live.filter(|_| !announces)?;
    Instant::now().checked_add(if life.is_zero() { DEFAULT_TIME_TO_LIVE } else { life }.saturating_sub(age))
}
