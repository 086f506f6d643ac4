//! One live server: the connection that lists it, and those that callers have to themselves.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::changes::{ChangeFollower, Owner};
use super::connection::{Connection, ConnectionOptions};
use super::environment::{Clients, Environment};
use super::fault::Fault;
use super::last_fault;
use super::records::Records;
use super::state::ServerState;
use super::supervisor::{Role, Supervisor};
use super::target::Target;
use crate::config::Launch;
use crate::context::Context;
use crate::protocol::{Capabilities, revision};

/// How long a caller's first child waits for the one that listed to go. Two may fight over a port or a file.
const HANDOVER: Duration = Duration::from_secs(5);
const MAX_WEB_LINKS: usize = 1_024;

/// A server of the config.
pub struct Upstream {
    records: Arc<Records>,
    lister: Arc<Supervisor>,
    owned: Mutex<HashMap<Owner, Arc<Supervisor>>>,
    /// The latest web addresses in its results, each with its caller. Those do not say whose they are.
    web_links: Mutex<VecDeque<(String, String)>>,
    stop: CancellationToken,
}

/// A connection, for as long as a request needs it. It is not idle meanwhile.
pub(crate) struct Lease {
    pub connection: Arc<Connection>,
    supervisor: Arc<Supervisor>,
}

impl Lease {
    /// Notes that the request has ended.
    pub fn finish(&self, was_answered: bool) {
        self.supervisor.called(was_answered);
    }
}

impl Upstream {
    /// Starts from the cached lists. With `refresh`, it fetches new ones however fresh those are.
    pub(crate) fn start(
        name: &str,
        config: &Path,
        launch: &Launch,
        environment: &Environment,
        refresh: bool,
    ) -> Self {
        let offered = match &environment.clients {
            Clients::One(client) => client.capabilities,
            Clients::Command => Capabilities::default(),
            // Whoever shares it could be asked for the roots that everyone then works in.
            Clients::Many => Capabilities { roots: !launch.is_shared, ..Capabilities::ALL },
        };
        let offered = Capabilities { roots: offered.roots || launch.roots.is_some(), ..offered };
        let target = Arc::new(Target::new(name, config, launch));
        let records = Arc::new(Records::new(target, environment.clone(), offered, refresh));
        let stop = CancellationToken::new();
        Self {
            lister: supervise(&records, None, offered, &stop),
            records,
            owned: Mutex::default(),
            web_links: Mutex::default(),
            stop,
        }
    }

    /// As the config has it.
    pub fn name(&self) -> &str {
        &self.records.target.name
    }

    /// As it is now.
    pub fn state(&self) -> ServerState {
        self.records.state.borrow().clone()
    }

    /// Its last fault in any of the user's toolcribs, and how long ago that was.
    pub fn last_fault(&self) -> Option<(Fault, Duration)> {
        last_fault::load(&self.records.target.launch.borrow())
    }

    /// Waits until `done` holds.
    pub async fn until(&self, done: impl FnMut(&ServerState) -> bool) {
        let _ = self.records.state.subscribe().wait_for(done).await;
    }

    pub(crate) fn target(&self) -> &Target {
        &self.records.target
    }

    /// The caller's connection, starting the server if need be.
    pub(crate) async fn connect(&self, context: &Context) -> Result<Lease, Fault> {
        let supervisor = match self.owner(context) {
            None => self.lister.clone(),
            Some(owner) => self.supervisor_of(owner)?,
        };
        if !Arc::ptr_eq(&supervisor, &self.lister) && supervisor.is_dormant() {
            self.lister.retire();
            let _ = timeout(HANDOVER, self.lister.until_closed()).await;
        }
        let connection = supervisor.connect().await?;
        self.records.note_call();
        Ok(Lease { connection, supervisor })
    }

    /// The caller's connection, if it has one now.
    pub(crate) fn running(&self, context: &Context) -> Option<Arc<Connection>> {
        match self.owner(context) {
            None => self.lister.running(),
            Some(owner) => self.owned().get(&owner)?.running(),
        }
    }

    /// Who a connection for this request would belong to. `None` for the one that lists.
    pub(crate) fn owner(&self, Context { caller, client, .. }: &Context) -> Option<Owner> {
        // A modern server is told with each request, so one connection serves all of a caller's clients.
        let is_modern = self
            .records
            .state
            .borrow()
            .listing
            .as_ref()
            .is_some_and(|known| known.protocol == revision::MODERN);
        let capabilities = if is_modern { Capabilities::ALL } else { client.capabilities };
        let launch = self.records.target.launch.borrow();
        let is_own = matches!(self.records.environment.clients, Clients::Many) && !launch.is_shared;
        // A token's folders are on another machine, and by naming this one's it could widen what it may reach.
        let roots = launch.roots.is_some() || (capabilities.roots && caller.is_user);
        let offered = Capabilities { roots, ..capabilities };
        is_own.then(|| Owner { caller: caller.name.clone(), is_token: !caller.is_user, offered })
    }

    fn supervisor_of(&self, owner: Owner) -> Result<Arc<Supervisor>, Fault> {
        let (mut owned, most) = (self.owned(), self.records.target.launch.borrow().max_connections);
        if let Some(supervisor) = owned.get(&owner) {
            return Ok(supervisor.clone());
        }
        // Its task and this table each have a copy. Any other is a caller's that is about to start it.
        let is_unused = |_: &Owner, supervisor: &mut Arc<Supervisor>| {
            supervisor.is_dormant() && Arc::strong_count(supervisor) <= 2
        };
        owned.extract_if(is_unused).for_each(|(_, supervisor)| supervisor.stop());
        if owned.len() >= most {
            return Err(Fault::at_capacity(most));
        }
        let supervisor = supervise(&self.records, Some(owner.clone()), owner.offered, &self.stop);
        owned.insert(owner, supervisor.clone());
        Ok(supervisor)
    }

    /// Takes on new timeouts and limits. `false` if `launch` needs another upstream: the server is reached in
    /// another way, or is down and should be tried again now.
    pub(crate) fn adopt(&self, launch: &Launch) -> bool {
        let old = self.records.target.launch.borrow().clone();
        let is_adopted = old == *launch || (old.is_reached_like(launch) && self.state().fault.is_none());
        if is_adopted {
            self.records.target.launch.send_replace(launch.clone());
            self.records.redact_again();
        }
        is_adopted
    }

    /// Takes note that it gave `caller` a resource at this web address.
    pub(crate) fn note_link(&self, caller: &str, uri: &str) {
        let mut links = self.web_links.lock().unwrap_or_else(PoisonError::into_inner);
        links.push_front((caller.to_owned(), uri.to_owned()));
        links.truncate(MAX_WEB_LINKS);
    }

    pub(crate) fn has_linked(&self, caller: &str, uri: &str) -> bool {
        self.web_links
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .any(|link| link.0 == caller && link.1 == uri)
    }

    /// Whether `launch` would start the same server.
    pub(crate) fn is_reached_by(&self, launch: &Launch) -> bool {
        self.records.target.launch.borrow().endpoint == launch.endpoint
    }

    /// Has it listed anew by a new process, since a running one may be of the version before.
    pub(crate) fn renew(&self) {
        self.lister.retire();
        self.records.state.send_modify(|state| state.is_listing_due = true);
    }

    /// Finds out in the background whether it works now, which [`Self::state`] then says. It may be asked at any
    /// rate, and costs no caller its connection.
    pub fn check(&self) {
        // A child that ends is noticed at once, and a second one might fight it over a port or a file.
        let has_working_child = self.records.target.launch.borrow().is_child()
            && self.records.state.borrow().fault.is_none()
            && self.owned().values().any(|supervisor| !supervisor.is_dormant());
        if !has_working_child {
            self.lister.check();
        }
    }

    /// Makes a list due, unless the server runs, and so has just given one, or has failed.
    pub(crate) fn expire_cached_list(&self) {
        self.records.state.send_modify(|state| {
            state.is_listing_due |= state.fault.is_none() && self.lister.is_dormant();
        });
    }

    /// Lets a server that waits for a call start for its lists, and waits until those are up to date.
    pub(crate) async fn list_if_due(&self) {
        self.records.state.send_modify(|state| state.waits_for_call = false);
        self.until(|state| !state.is_listing_due).await;
    }

    /// Ends the user's own connections, and takes what their calls changed out of the lists.
    pub(crate) async fn forget_users_changes(&self) {
        let users = Vec::from_iter(self.owned().extract_if(|owner, _| !owner.is_token).map(|(_, it)| it));
        users.iter().for_each(|supervisor| supervisor.stop());
        for supervisor in &users {
            supervisor.until_closed().await;
        }
        let is_shared = self.records.target.launch.borrow().is_shared;
        if !is_shared && self.records.restore_lists() {
            self.renew();
        }
    }

    /// Has its tools listed again in the background, if their time to live is over. No child is started for that.
    pub(crate) fn renew_if_expired(&self) {
        let mut has_expired = false;
        self.records.state.send_if_modified(|state| {
            has_expired = state.expires.take_if(|at| *at <= Instant::now()).is_some();
            false
        });
        if has_expired && self.lister.running().is_some() {
            self.lister.follower.relist_tools();
        } else if has_expired && !self.records.target.launch.borrow().is_child() {
            self.renew();
        }
    }

    /// Tells it that the roots of the gateway's one client have changed.
    pub(crate) fn roots_changed(&self) {
        self.lister.running().inspect(|connection| connection.roots_changed());
    }

    /// Stops all its connections, for good.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    fn owned(&self) -> MutexGuard<'_, HashMap<Owner, Arc<Supervisor>>> {
        self.owned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn supervise(
    records: &Arc<Records>,
    owner: Option<Owner>,
    offered: Capabilities,
    stop: &CancellationToken,
) -> Arc<Supervisor> {
    let role = if owner.is_some() { Role::Owned } else { Role::Listing };
    let configured = records.target.launch.borrow().roots.as_deref().map(roots_result);
    let (fixed_roots, standing_client) = match &records.environment.clients {
        Clients::One(client) => (configured, (!client.is_modern).then(|| client.clone())),
        // It is offered roots only so that it lists the tools that need them.
        Clients::Many if role == Role::Listing && offered.roots => {
            (configured.or(Some(roots_result(&[]))), None)
        }
        Clients::Many | Clients::Command => (configured, None),
    };
    let follower = Arc::new(ChangeFollower::new(records.clone(), owner, offered));
    let listener = follower.clone();
    let on_notice = Arc::new(move |notification| listener.notice(notification));
    let options = ConnectionOptions { offered, fixed_roots, standing_client, on_notice };
    Supervisor::start(records.clone(), role, options, follower, stop.child_token())
}

fn roots_result(folders: &[std::path::PathBuf]) -> Value {
    let root = |folder: &std::path::PathBuf| {
        let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
        Some(json!({"uri": reqwest::Url::from_file_path(folder).ok()?.as_str(), "name": name}))
    };
    json!({"roots": Vec::from_iter(folders.iter().filter_map(root))})
}
