//! What servers offer beside tools: prompts, resources, completions, and notices of their changes.

mod lists;
mod locator;
mod notices;
mod requests;
mod subscriptions;

pub use notices::Notices;
pub use requests::Relay;
pub use subscriptions::ResourceSubscription;
