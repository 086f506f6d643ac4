//! One open connection to an upstream, in either protocol era.

mod call;
mod handshake;
mod lifecycle;
mod list;
mod listening;
mod peer;
mod questions;
mod request;
mod roots;
mod subscriptions;
mod task;

pub use lifecycle::Connection;
pub use peer::ConnectionOptions;
pub use subscriptions::Subscription;
