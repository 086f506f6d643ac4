//! A result for a reader that needs no pages, such as a shell.

use super::deadline::Deadline;
use super::grep::grep;
use super::next_page::search;
use super::select::select;
use super::stored::StoredResult;
use crate::call::CallOutput;
use crate::protocol::{ToolResult, content};
use crate::untrusted;

/// A valid search of a result. With both parts, the pattern searches the path's values.
pub struct ResultFilter<'a> {
    pattern: Option<&'a str>,
    path: Option<&'a str>,
}

impl<'a> ResultFilter<'a> {
    /// Checks a regular expression and a JSONPath, so that a slip in either shows before the tool runs.
    /// `None` if there is neither.
    pub fn new(pattern: Option<&'a str>, path: Option<&'a str>) -> anyhow::Result<Option<Self>> {
        pattern.map(|pattern| grep(std::iter::empty(), pattern, Deadline::start())).transpose()?;
        path.map(|path| select("{}", path, Deadline::start())).transpose()?;
        Ok(pattern.or(path).map(|_| Self { pattern, path }))
    }

    /// Leaves only the matches in `output`, and a note if there are none. After an error it is as it was. It blocks.
    pub fn apply(&self, output: &mut CallOutput) -> anyhow::Result<()> {
        let mut result = output.result.clone();
        result.inline_structured();
        let stored = StoredResult {
            ends_in_structured: result.content.len() > output.result.content.len(),
            content: result.content,
            untrusted: output.is_untrusted,
            max_tokens: usize::MAX,
            ..StoredResult::default()
        };
        let (found, summary) = search(&stored, self.pattern, self.path)?;
        output.notes.extend(found.is_empty().then_some(summary));
        output.result =
            ToolResult::success(Vec::from_iter((!found.is_empty()).then(|| content::text(found))));
        Ok(())
    }
}

/// All of the result of `output`, marked if it is untrusted.
pub fn whole(CallOutput { mut result, is_untrusted, .. }: CallOutput) -> ToolResult {
    if is_untrusted {
        untrusted::flatten(&mut result);
        result.content = untrusted::mark_blocks(result.content);
    }
    result
}
