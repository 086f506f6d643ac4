//! What is known of a server, whichever of its connections learned it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use super::fault::Fault;
use super::listing::{Listing, OtherLists};

/// A server's lists and health.
#[derive(Clone, Default)]
pub struct ServerState {
    /// From this run or from the cache.
    pub listing: Option<Arc<Listing>>,
    /// Likewise.
    pub other_lists: Option<Arc<OtherLists>>,
    /// By caller: the tools that appeared on a token's own connection after its start, and exist for it alone.
    pub private_tools: BTreeMap<String, Arc<[Value]>>,
    /// Why the last start failed or the last connection ended, until a start succeeds.
    pub fault: Option<Fault>,
    /// Whether its tools are about to be listed, or are being listed.
    pub is_listing_due: bool,
    /// The same for its other lists.
    pub are_others_due: bool,
    /// When the server announced a change that is not in `listing` yet.
    pub announced: Option<Instant>,
    /// Whether it starts only for a call, even if a list is due.
    pub(super) waits_for_call: bool,
    /// When `listing` should be fetched again, if the server said so and announces no changes.
    pub(super) expires: Option<Instant>,
}

impl ServerState {
    /// Whether nothing more is to be learned of its tools by waiting.
    pub fn is_known(&self) -> bool {
        self.listing.is_some() || !self.is_listing_due
    }

    /// Whether its tools were asked for, and are not known.
    pub fn is_missing(&self) -> bool {
        self.listing.is_none() && !self.waits_for_call
    }

    /// Why its tools are not known, in a word or two.
    pub fn why_unlisted(&self) -> &'static str {
        match &self.fault {
            None => "still starting",
            Some(fault) if fault.needs_login => "needs a login",
            Some(_) => "down",
        }
    }

    /// Whether it declared this capability.
    pub fn declares(&self, capability: &str) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.capabilities[capability].is_object())
    }
}
