//! MCP on the wire, for both sides of the gateway.
//!
//! A relay has to pass on what it does not understand. An SDK's typed model drops unknown fields, rounds numbers
//! and fails a whole message for one odd value, so messages stay JSON here, and only what is read has a type.

mod capabilities;
pub mod content;
mod data;
pub mod headers;
pub mod json_text;
mod message;
mod result;
pub mod revision;

pub use capabilities::Capabilities;
pub(crate) use data::ResultData;
pub use message::{Malformed, Message, Notification, Response, RpcError, RpcRequest};
pub use result::{RpcResult, ToolResult};
