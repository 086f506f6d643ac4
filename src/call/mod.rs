//! The call pipeline: what happens between a model's `call_tool` and the result that it reads.
//!
//! ```text
//! resolve -> policy -> upstream -> redact -> result
//! ```

mod arguments;
mod error;
mod redact;
mod resolve;
mod send;

use rmcp::model::{CallToolResult, JsonObject};
use serde_json::Value;
use tokio::sync::mpsc;
use toolcrib_catalog::Tool;
use toolcrib_catalog::signature::{Signature, one_liner};

pub use error::Refusal;

use crate::gateway::connection::Progress;
use crate::service::Service;

const SIGNATURE_TOKENS: usize = 500;

/// A request to run a tool.
#[derive(Default)]
pub struct Call {
    /// The tool's id, or a name that only it has.
    pub id: String,
    /// An object, the same as JSON text, or nothing.
    pub arguments: Value,
    /// Whether the caller may run only read-only tools.
    pub read_only: bool,
    /// The request's `_meta`, for tracing.
    pub meta: JsonObject,
    pub progress: Option<mpsc::Sender<Progress>>,
}

/// Runs a call, at most once. Dropping the future cancels it.
pub async fn run(service: &Service, call: Call) -> Result<CallToolResult, Refusal> {
    let target = resolve::resolve(service, &call).await?;
    let arguments = arguments::object(call.arguments.clone())?;
    send::send(target, arguments, &call).await.map(redact::redact)
}

/// A tool as an error shows it.
fn signature(tool: &Tool) -> String {
    Signature::new(tool).within(SIGNATURE_TOKENS).map_or_else(|| one_liner(tool), |(text, _)| text)
}
