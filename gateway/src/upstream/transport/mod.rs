//! How messages get to a server and back. Another kind of server is one more variant of [`Transport`].

mod http;
mod kinds;
mod size_limit;
mod stdio;

pub use kinds::Transport;
