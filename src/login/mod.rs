//! Logging in to a remote server with OAuth.

mod callback;
mod flow;

pub use flow::LoginFlow;
