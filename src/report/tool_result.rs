//! What a tool answered, as the JSON API and `toolcrib call` give it.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use toolcrib_gateway::call::DryRun;
use toolcrib_gateway::protocol::ToolResult;

/// What the tool answered.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ToolResult")]
pub struct CallReply {
    /// MCP content blocks.
    #[schemars(with = "Vec<Map<String, Value>>")]
    content: Vec<Value>,
    #[schemars(with = "Option<Value>")]
    structured_content: Option<Box<RawValue>>,
    /// Whether the tool itself reports a failure.
    is_error: bool,
    /// Only for a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    dry_run: Option<DryRun>,
}

impl CallReply {
    pub fn new(result: ToolResult, dry_run: Option<DryRun>) -> Self {
        Self {
            is_error: result.is_error(),
            content: result.content,
            structured_content: result.structured,
            dry_run,
        }
    }
}
