//! A result as a program reads it.

use serde::de::IgnoredAny;
use serde_json::json;

use super::ToolResult;

/// The one value that a result stands for.
pub(crate) enum ResultData {
    /// Valid JSON.
    Json(String),
    Text(String),
}

impl ResultData {
    /// The structured content, else the text if it is JSON, else the text. Several blocks of JSON are an array, which
    /// is how some SDKs send a list. A result without text is the array of its blocks.
    pub fn of(result: &ToolResult) -> Self {
        if let Some(structured) = &result.structured {
            return Self::Json(structured.get().to_owned());
        }
        let is_json = |text: &&str| serde_json::from_str::<IgnoredAny>(text).is_ok();
        match &result.texts()[..] {
            [] if result.content.is_empty() => Self::Text(String::new()),
            [] => Self::Json(json!(result.content).to_string()),
            [only] if is_json(only) => Self::Json((*only).to_owned()),
            several if several.iter().all(is_json) => Self::Json(format!("[{}]", several.join(","))),
            texts => Self::Text(texts.join("\n")),
        }
    }
}

impl ToolResult {
    /// Of its text blocks and embedded resources.
    pub(crate) fn texts(&self) -> Vec<&str> {
        let blocks = self.content.iter();
        blocks.filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str())).collect()
    }
}
