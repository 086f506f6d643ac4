//! Logging in to a remote server with OAuth.

mod callback;
mod flow;
mod provider;
mod registration;
mod resource;
mod scopes;
mod well_known;

pub use flow::LoginFlow;
