//! A result in pages: the first is returned, and the rest are stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_catalog::text::{quoted, thousands};

use super::split;
use crate::access::Caller;
use crate::call::{CallOutput, Refusal};
use crate::protocol::{ToolResult, content};
use crate::search::View;
use crate::store::Store;
use crate::{random, untrusted};

/// The id of the unlisted tool that gives a page.
pub const NEXT_PAGE: &str = "toolcrib__next_page";

const LIFE: Duration = Duration::from_hours(1);
/// Kept free on each page for the footer and the markers.
const RESERVED_TOKENS: usize = 200;

#[derive(Default, Serialize, Deserialize)]
struct Page {
    content: Vec<Value>,
    footer: String,
    untrusted: bool,
    /// The id of the tool whose result it is.
    #[serde(default)]
    tool: String,
}

/// What a model reads of `output`: all of it if it is within `budget` tokens, or else its first page.
pub(crate) async fn first_page(
    store: &Store,
    caller: &Caller,
    output: CallOutput,
    budget: usize,
) -> ToolResult {
    let CallOutput { mut result, notes, tool, is_untrusted, is_page, .. } = output;
    if is_page {
        return result;
    }
    if is_untrusted {
        untrusted::flatten(&mut result);
    }
    let mut page = Page { untrusted: is_untrusted, ..Page::default() };
    if split::fits(&mut result, budget) {
        // Many clients show a model only the text.
        if let Some(structured) = result.structured.as_ref().filter(|_| result.content.is_empty()) {
            result.content.push(content::text(structured.get()));
        }
        page.content = std::mem::take(&mut result.content);
    } else {
        let (handle, tool) = (random::token(), tool.as_ref().map_or("", |tool| tool.id()));
        let mut pages = tokio::task::block_in_place(|| paginate(&mut result, budget, &handle)).into_iter();
        (page.content, page.footer) = pages.next().unwrap_or_default();
        let rest = (2..).zip(pages).map(|(number, (content, footer))| {
            let page = Page { content, footer, untrusted: is_untrusted, tool: tool.to_owned() };
            (key(store, caller, &format!("{handle}-{number}")), page)
        });
        if let Err(error) = store.put_all(rest, LIFE).await {
            page.footer = format!(
                "The tool ran, but this is only the start of its result, and the rest could not be stored: {error:#}. Tell the user."
            );
        }
    }
    result.content = page.into_content();
    result.content.extend(notes.iter().map(|note| content::note(note)));
    result
}

/// Answers a call of [`NEXT_PAGE`].
pub(crate) async fn next_page(
    store: &Store,
    view: &View,
    caller: &Caller,
    arguments: &Value,
) -> Result<CallOutput, Refusal> {
    if let Some(unknown) =
        arguments.as_object().into_iter().flatten().map(|(key, _)| key).find(|key| *key != "cursor")
    {
        return Err(Refusal::Invalid(format!(
            "{NEXT_PAGE} does not take {}. It takes `cursor`.",
            quoted(unknown)
        )));
    }
    let cursor = arguments["cursor"].as_str().unwrap_or_default();
    let page = store.get::<Page>(&key(store, caller, cursor)).await.map_err(Refusal::store)?;
    // The caller's scope may have been narrowed since the tool ran.
    let in_scope = |page: &Page| {
        page.tool.is_empty() || view.scope.is_everything() || view.catalog().get(&page.tool).is_some()
    };
    let page = page.filter(in_scope).ok_or_else(|| {
        Refusal::Invalid(format!(
            "There is no such page. Give {{\"cursor\": ...}} exactly as the last page did. Pages are kept for {} minutes; \
             after that, only running the tool again gets its result.",
            LIFE.as_secs() / 60
        ))
    })?;
    Ok(CallOutput { is_page: true, ..ToolResult::success(page.into_content()).into() })
}

fn key(store: &Store, caller: &Caller, cursor: &str) -> String {
    format!("page/{}", store.record_name(&caller.name, json!(cursor)))
}

impl Page {
    fn into_content(self) -> Vec<Value> {
        let mut blocks = if self.untrusted { untrusted::mark_blocks(self.content) } else { self.content };
        blocks.extend((!self.footer.is_empty()).then(|| content::note(&self.footer)));
        blocks
    }
}

/// Each page's blocks and footer.
fn paginate(result: &mut ToolResult, budget: usize, handle: &str) -> Vec<(Vec<Value>, String)> {
    result.inline_structured();
    let pages =
        split::into_pages(std::mem::take(&mut result.content), budget.saturating_sub(RESERVED_TOKENS));
    let (count, total) = (pages.len(), thousands(pages.iter().map(|(_, tokens)| tokens).sum()));
    let with_footer = |(number, (content, tokens)): (usize, (_, usize))| {
        let next = json!({"id": NEXT_PAGE, "arguments": {"cursor": format!("{handle}-{}", number + 1)}});
        let rest = if number == count {
            "This is the last.".into()
        } else {
            format!("For the next, call call_read_tool with {next}")
        };
        (
            content,
            format!(
                "Page {number} of {count}: about {} of the result's {total} tokens. {rest}",
                thousands(tokens)
            ),
        )
    };
    (1..).zip(pages).map(with_footer).collect()
}
