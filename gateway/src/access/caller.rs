//! Whose request it is.

use std::num::NonZeroU32;
use std::sync::Weak;

use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::scope::Scope;

/// The user, or the holder of a token.
#[derive(Clone, Default)]
pub struct Caller {
    /// Whose keys, approvals, pages and usage apply, within one config: a token's name, or the store's owner.
    pub name: String,
    /// What they may know of.
    pub scope: Scope,
    /// Whether it runs as the user. The holder of a token of the config does not, so its word approves nothing.
    pub is_user: bool,
    /// Whether it came in without a token because there were only files. It reaches no server that is added.
    pub is_anonymous: bool,
    /// The most requests in a minute.
    pub rate: Option<NonZeroU32>,
    /// Whether a proxy has already sent this request to a replica that did not answer.
    pub is_resending: bool,
    /// Over HTTP, the request's place among those in flight.
    pub place: Weak<OwnedSemaphorePermit>,
    /// Cancelled when what let them in no longer does, or now has another scope.
    pub revoked: CancellationToken,
}
