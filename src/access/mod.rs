//! Who is asking, and what exists for them.
//!
//! The [`Keyring`] turns a secret into a [`Caller`], whose [`Scope`] selects a [`View`]: an index of only
//! the tools in that scope. Every face answers from the view, so what is outside it cannot show.

mod keyring;
mod scope;
mod user_token;
mod view;

pub use keyring::{Keyring, hash, new_secret};
pub use scope::Scope;
pub use user_token::UserToken;
pub use view::{View, Views};

/// Whose request this is.
#[derive(Clone, Default)]
pub struct Caller {
    /// Whose keys, approvals, pages and usage apply, within one config: a token's name, or the store's owner.
    pub name: String,
    pub scope: Scope,
    /// Whether it runs as the user. The holder of a token of the config does not, so its word approves nothing.
    pub is_user: bool,
    /// Whether it came in without a token because there were only files. It reaches no server that is added.
    pub is_anonymous: bool,
    /// The most requests in a minute.
    pub rate: Option<std::num::NonZeroU32>,
    /// Whether a proxy has already sent this request to a replica that did not answer.
    pub is_resending: bool,
    /// Over HTTP, the request's place among those in flight.
    pub place: std::sync::Weak<tokio::sync::OwnedSemaphorePermit>,
}
