//! A long result in pages. The first is returned and the rest are stored, so the tool runs only once.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_catalog::text::thousands;
use toolcrib_catalog::tokens;

use super::{Action, Call, Refusal, note, untrusted};
use crate::access::View;
use crate::store::Store;

/// The id of the unlisted tool that gives a page.
pub const NEXT_PAGE: &str = "toolcrib__next_page";

const LIFE: Duration = Duration::from_secs(60 * 60);
/// Kept free on each page for the footer and the markers.
const RESERVED_TOKENS: usize = 200;
/// Text is counted, and can be cut, in pieces of at most this many bytes, which are at most as many tokens.
/// It is a multiple of four, so that each part of a blob is base64 by itself.
const PIECE_BYTES: usize = 256;

#[derive(Default, Serialize, Deserialize)]
struct Page {
    content: Vec<ContentBlock>,
    footer: String,
    untrusted: bool,
    /// The id of the tool whose result it is.
    #[serde(default)]
    tool: String,
}

/// The result if it is within `budget` tokens, or else its first page.
pub(super) async fn first(
    store: &Store,
    action: &Action<'_>,
    mut result: CallToolResult,
    budget: usize,
    untrusted: bool,
) -> CallToolResult {
    if untrusted {
        untrusted::flatten(&mut result);
    }
    let mut page = Page { untrusted, ..Page::default() };
    if fits(&mut result, budget) {
        page.content = std::mem::take(&mut result.content);
    } else {
        let handle = super::random_token();
        let mut pages = tokio::task::block_in_place(|| paginate(&mut result, budget, &handle)).into_iter();
        (page.content, page.footer) = pages.next().unwrap_or_default();
        let key = |number| key(store, action.call, &format!("{handle}-{number}"));
        let rest = (2..).zip(pages).map(|(number, (content, footer))| {
            (key(number), Page { content, footer, untrusted, tool: action.tool.id().to_owned() })
        });
        if let Err(error) = store.put_all(rest, LIFE).await {
            page.footer = format!(
                "The tool ran, but this is only the start of its result, and the rest could not be stored: {error:#}. Tell the user."
            );
        }
    }
    result.content = page.into_content();
    result
}

/// Answers a call of [`NEXT_PAGE`].
pub(super) async fn next(store: &Store, view: &View, call: &Call) -> Result<CallToolResult, Refusal> {
    let cursor = call.arguments["cursor"].as_str().unwrap_or_default();
    let page = store.get::<Page>(&key(store, call, cursor)).await.map_err(Refusal::store)?;
    // The caller's scope may have been narrowed since the tool ran.
    let in_scope = |page: &Page| view.scope.is_everything() || view.catalog().get(&page.tool).is_some();
    let page = page.filter(in_scope).ok_or_else(|| {
        Refusal::Invalid(format!(
            "There is no such page. Give {{\"cursor\": ...}} exactly as the last page did. Pages are kept for {} minutes; \
             after that, only running the tool again gets its result.",
            LIFE.as_secs() / 60
        ))
    })?;
    Ok(CallToolResult::success(page.into_content()))
}

fn key(store: &Store, call: &Call, cursor: &str) -> String {
    format!("page/{}", call.owned(store, json!(cursor)))
}

impl Page {
    fn into_content(self) -> Vec<ContentBlock> {
        let mut content = if self.untrusted { untrusted::mark(self.content) } else { self.content };
        content.extend((!self.footer.is_empty()).then(|| note(&self.footer)));
        content
    }
}

/// The text that a model would read in a block. Images and sound have none, and are never cut. Any other
/// blob may reach it as base64.
pub(super) fn text_of(block: &mut ContentBlock) -> Option<&mut String> {
    match block {
        ContentBlock::Text(block) => Some(&mut block.text),
        ContentBlock::Resource(block) => match &mut block.resource {
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            ResourceContents::BlobResourceContents { blob, mime_type, .. } => {
                let kind = mime_type.as_deref().and_then(|mime_type| mime_type.split('/').next());
                (!matches!(kind, Some("image" | "audio"))).then_some(blob)
            }
            _ => None,
        },
        _ => None,
    }
}

/// A host shows the model either the text or the structured content, so each has the budget.
fn fits(result: &mut CallToolResult, budget: usize) -> bool {
    let within =
        |text: &str| text.len() <= budget || (text.len() / 128 <= budget && tokens::count(text) <= budget);
    let readable = |block: &mut ContentBlock| text_of(block).cloned().unwrap_or_else(|| link_text(block));
    within(&result.content.iter_mut().map(readable).collect::<String>())
        && result.structured_content.as_ref().is_none_or(|value| within(&value.to_string()))
}

fn link_text(block: &ContentBlock) -> String {
    if matches!(block, ContentBlock::ResourceLink(_)) { json!(block).to_string() } else { String::new() }
}

/// Moves structured content into a last text block, unless the text already says the same.
pub(super) fn inline_structured(result: &mut CallToolResult) {
    let Some(value) = result.structured_content.take() else { return };
    let wrapped =
        value.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    let says_it = |text: &mut String| {
        wrapped.is_some_and(|inner| inner == text.as_str())
            || serde_json::from_str::<Value>(text).is_ok_and(|json| json == value)
    };
    if !result.content.iter_mut().filter_map(text_of).any(says_it) {
        result.content.push(ContentBlock::text(value.to_string()));
    }
}

/// Each page's blocks and footer.
fn paginate(result: &mut CallToolResult, budget: usize, handle: &str) -> Vec<(Vec<ContentBlock>, String)> {
    inline_structured(result);
    let pages =
        split(std::mem::take(&mut result.content), budget.saturating_sub(RESERVED_TOKENS).max(PIECE_BYTES));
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

/// Blocks in order, cut where a page is full, with each page's tokens.
fn split(blocks: Vec<ContentBlock>, room: usize) -> Vec<(Vec<ContentBlock>, usize)> {
    let (mut pages, mut page, mut used) = (Vec::new(), Vec::new(), 0);
    for mut block in blocks {
        let whole = text_of(&mut block).map(std::mem::take);
        let part = |text: &str| {
            let mut part = block.clone();
            text_of(&mut part).into_iter().for_each(|slot| text.clone_into(slot));
            part
        };
        let (link, mut text) = (link_text(&block), String::new());
        let uncut = whole.is_none().then_some(link.as_str());
        for piece in whole.iter().flat_map(|whole| pieces(whole)).chain(uncut) {
            let cost = tokens::count(piece);
            if used > 0 && used + cost > room {
                page.extend((!text.is_empty() && whole.is_some()).then(|| part(&std::mem::take(&mut text))));
                pages.push((std::mem::take(&mut page), std::mem::take(&mut used)));
            }
            text += piece;
            used += cost;
        }
        page.push(part(&text));
    }
    pages.push((page, used));
    pages
}

/// Pieces end after a line where they can, or else before a space, where tokens end too.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = &text[..text.floor_char_boundary(PIECE_BYTES)];
        let natural = head.rfind('\n').map(|at| at + 1).or_else(|| head.rfind(' ')).filter(|&at| at > 0);
        let (piece, rest) = text.split_at(natural.filter(|_| head.len() < text.len()).unwrap_or(head.len()));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
