//! MCP's Streamable HTTP at `/mcp`.

mod headers;
mod routes;
mod sessions;

pub(super) use routes::routes;
