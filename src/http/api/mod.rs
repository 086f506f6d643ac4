//! The JSON API under `/v1`.
//!
//! `table.rs` lists the routes. Each route both serves its requests and describes itself in the
//! OpenAPI document, from its handler's types, so the two cannot drift apart.

mod approvals;
mod call;
mod find;
mod listed;
mod native;
mod openapi;
mod parameters;
mod reply;
mod reports;
mod route;
mod servers;
mod table;
mod tools;

pub use reply::{ApiError, ErrorCode};
pub(super) use table::{NO_ROUTE, routes};
