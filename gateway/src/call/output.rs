//! What a call gave.

use toolcrib_catalog::Tool;

use super::dry_run::DryRun;
use crate::protocol::ToolResult;

/// A whole result, without secrets.
pub struct CallOutput {
    /// What the tool said.
    pub result: ToolResult,
    /// What toolcrib has to say about it, such as a repair of the arguments.
    pub notes: Vec<String>,
    /// The tool that ran, unless toolcrib answered by itself.
    pub tool: Option<Tool>,
    /// Whether `result` has to be marked before a model reads it.
    pub is_untrusted: bool,
    /// Whether `result` is already a page of another.
    pub is_page: bool,
    /// For a dry run, what the result says, as data.
    pub dry_run: Option<DryRun>,
}

impl From<ToolResult> for CallOutput {
    /// For toolcrib's own words.
    fn from(result: ToolResult) -> Self {
        Self { result, notes: Vec::new(), tool: None, is_untrusted: false, is_page: false, dry_run: None }
    }
}
