//! One live server: its life, its connection for each caller, and its login.
//!
//! An [`Upstream`] has a supervisor for each connection. A connection speaks the protocol over a transport, and
//! what it learns of the server goes into the upstream's [`ServerState`].

mod changes;
mod connection;
mod environment;
mod fault;
mod last_fault;
mod list_cache;
mod listing;
pub mod oauth;
mod probe;
mod records;
mod router;
mod server;
mod state;
mod supervisor;
mod target;
mod transport;

pub(crate) use connection::Subscription;
pub(crate) use environment::Environment;
pub use environment::{Clients, Notice};
pub use fault::Fault;
pub(crate) use fault::RequestError;
pub use listing::{ListKind, Listing};
pub use probe::probe;
pub(crate) use server::Lease;
pub use server::Upstream;
pub use state::ServerState;
