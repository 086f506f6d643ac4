//! Configured secrets, masked in a result.

use rmcp::model::{CallToolResult, ContentBlock};

use crate::secrets;

/// Goes through the result's JSON, so that no kind of content is missed.
pub(super) fn redact(result: CallToolResult) -> CallToolResult {
    let mut json = serde_json::json!(result);
    secrets::redact_json(&mut json);
    serde_json::from_value(json).unwrap_or_else(|_| {
        CallToolResult::error(vec![ContentBlock::text(
            "The tool ran, but its result cannot be shown without a secret.",
        )])
    })
}
