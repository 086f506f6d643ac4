//! The HTTP face: MCP's Streamable HTTP at `/mcp`, a JSON API under `/v1`, and a console at `/`.

mod api;
mod auth;
mod console;
mod guard;
mod health;
mod keyring;
mod limits;
mod listener;
mod mcp;
mod metrics;
mod observe;
mod server;
mod sign_in;
mod user_token;

pub use guard::Allowed;
pub use keyring::hash;
pub use limits::Limits;
pub use server::{parse_address, serve};
pub use user_token::new_secret;
