//! OpenAPI 3 and Swagger 2: one MCP definition an operation.

mod arguments;
mod definitions;
mod operation;
mod request;
mod spec;

pub(super) use definitions::{about, definitions, is_spec};
