//! The tool that reads on in a stored result, or searches all of it.

use anyhow::Context;
use serde_json::Value;
use tokio::task::block_in_place;
use toolcrib_catalog::text::{quoted, thousands};

use super::deadline::Deadline;
use super::grep::grep;
use super::pages::{self, NEXT_PAGE};
use super::select::select;
use super::split;
use super::stored::{Cursor, StoredResult, no_such_page};
use crate::access::Caller;
use crate::call::{CallOutput, Refusal};
use crate::protocol::{ToolResult, content};
use crate::search::View;
use crate::store::Store;

const MAX_ARGUMENT_BYTES: usize = 4_000;

struct Arguments<'a> {
    cursor: Cursor,
    pattern: Option<&'a str>,
    path: Option<&'a str>,
}

/// Answers a call of [`NEXT_PAGE`].
pub(crate) async fn next_page(
    store: &Store,
    view: &View,
    caller: &Caller,
    arguments: &Value,
) -> Result<CallOutput, Refusal> {
    let Arguments { cursor, pattern, path } = Arguments::read(arguments)?;
    let blocks = if pattern.is_none() && path.is_none() {
        let stored = StoredResult::load(store, view, caller, &cursor.handle).await?;
        block_in_place(|| pages::page(stored, &cursor)).ok_or_else(no_such_page)?
    } else {
        let (handle, stored) = StoredResult::load_source(store, view, caller, cursor.handle).await?;
        let (found, summary) = block_in_place(|| search(&stored, pattern, path))
            .map_err(|error| Refusal::Invalid(error.to_string()))?;
        let content = Vec::from_iter((!found.is_empty()).then(|| content::text(found)));
        if split::blocks_fit(&content, stored.max_tokens.saturating_sub(pages::RESERVED_TOKENS)) {
            pages::with_footer(content, stored.untrusted, &summary)
        } else {
            let matches = StoredResult {
                content,
                ends_in_structured: false,
                structured: None,
                source: Some(handle),
                ..stored
            };
            let advice = format!("{summary} A narrower search gives fewer. ");
            pages::save_and_open(store, caller, matches, &advice).await
        }
    };
    Ok(CallOutput { is_page: true, ..ToolResult::success(blocks).into() })
}

impl<'a> Arguments<'a> {
    fn read(arguments: &'a Value) -> Result<Self, Refusal> {
        let invalid = |problem: String| {
            Refusal::Invalid(format!(
                "{NEXT_PAGE} {problem}. It takes `cursor` and, to search the whole result, `grep` (a regular \
                 expression) or `select` (a JSONPath)."
            ))
        };
        for (key, value) in arguments.as_object().into_iter().flatten() {
            if !["cursor", "grep", "select"].contains(&key.as_str()) {
                return Err(invalid(format!("does not take {}", quoted(key))));
            }
            if !value.is_null() && value.as_str().is_none_or(|text| text.len() > MAX_ARGUMENT_BYTES) {
                let most = thousands(MAX_ARGUMENT_BYTES);
                return Err(invalid(format!("needs `{key}` to be a string of at most {most} bytes")));
            }
        }
        let given = |key| arguments[key].as_str().filter(|text| !text.is_empty());
        let cursor = given("cursor").ok_or_else(|| invalid("needs the cursor that a page gave".into()))?;
        Ok(Self { cursor: Cursor::parse(cursor)?, pattern: given("grep"), path: given("select") })
    }
}

/// What was found, a line each, and a sentence about it. With both, the pattern searches the path's values.
pub(super) fn search(
    stored: &StoredResult,
    pattern: Option<&str>,
    path: Option<&str>,
) -> anyhow::Result<(String, String)> {
    let (deadline, mut found) = (Deadline::start(), String::new());
    if let Some(path) = path {
        let document = stored.json().context("This result is not JSON. Search it with `grep` instead.")?;
        found = select(&document, path, deadline)?;
        if found.is_empty() {
            let outline = pages::marked_outline(stored, &document);
            return Ok((
                found,
                format!("Nothing is at that path. Try `grep`, or follow the outline:\n{outline}"),
            ));
        }
    }
    if let Some(pattern) = pattern {
        found = match path {
            Some(_) => grep(std::iter::once(found.as_str()), pattern, deadline)?,
            None => grep(stored.texts(), pattern, deadline)?,
        };
    }
    let summary = match found.lines().count() {
        0 => "No line matches. Try a shorter pattern, or start it with (?i) to ignore case.".into(),
        1 => "1 match in the whole result.".into(),
        count => format!("{} matches in the whole result.", thousands(count)),
    };
    Ok((found, summary))
}
