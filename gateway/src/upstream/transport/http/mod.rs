//! The Streamable HTTP transport: a POST for each message, and a GET for what the server sends in between.

mod bearer;
mod body;
mod client;
mod session;
mod status;

pub use session::HttpSession;
