//! Telling a model when a server has lost what it kept for it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use crate::context::Context;
use crate::protocol::Capabilities;
use crate::upstream::{Lease, Upstream};

/// The connection that each caller's last call of each server ran on. It outlives edits of the config.
#[derive(Default)]
pub(super) struct Restarts(Mutex<HashMap<ConnectionKey, u64>>);

/// A server, a caller, and what the server was told of the caller's client.
type ConnectionKey = (String, String, Option<Capabilities>);

impl Restarts {
    /// Takes note that a call ran on `lease`. Gives a note for its result if the one before ran on another.
    pub fn note(&self, upstream: &Upstream, context: &Context, lease: &Lease) -> Option<String> {
        let (now, server) = (lease.connection.state_id()?, upstream.name());
        let key = (
            server.to_owned(),
            context.caller.name.clone(),
            upstream.owner(context).map(|owner| owner.offered),
        );
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let latest = latest.entry(key).or_insert(now);
        // A call on the old connection may end after one on the new.
        let before = std::mem::replace(latest, now.max(*latest));
        (before < now).then(|| {
            format!(
                "{server} was restarted before this call. Whatever it kept from your earlier calls, such as open \
                 pages, a login or a transaction, is gone."
            )
        })
    }
}
