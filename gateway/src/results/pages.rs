//! A page of a result, and the footer that says how to get the rest.

use serde_json::{Value, json};
use tokio::task::block_in_place;
use toolcrib_catalog::text::thousands;
use toolcrib_catalog::tokens;

use super::outline::outline;
use super::split::{self, Part, Position};
use super::stored::{Cursor, StoredResult};
use crate::access::Caller;
use crate::call::CallOutput;
use crate::protocol::{ToolResult, content};
use crate::store::Store;
use crate::untrusted;

/// The id of the unlisted tool that reads a stored result.
pub const NEXT_PAGE: &str = "toolcrib__next_page";

/// Kept free on each page for the markers, and for the footer without its advice.
pub(super) const RESERVED_TOKENS: usize = 200;
/// A result of more pages than this will be searched rather than read, so its first page is only a preview.
const MAX_READ_PAGES: usize = 2;
const PREVIEW_TOKENS: usize = 500;
const MAX_OUTLINE_TOKENS: usize = 250;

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
    let own_blocks = result.content.len();
    let own_structured = result.structured.clone();
    if is_untrusted {
        untrusted::flatten(&mut result);
    }
    // A host shows the model either the text or the structured content, so each has the budget.
    let structured = result.structured.as_ref().map(|structured| structured.get());
    if structured.is_none_or(|text| split::text_fits(text, budget))
        && split::blocks_fit(&result.content, budget)
    {
        // Many clients show a model only the text.
        result.content.extend(structured.filter(|_| own_blocks == 0).map(content::text));
        result.content = with_footer(result.content, is_untrusted, "");
    } else {
        block_in_place(|| result.inline_structured());
        let ends_in_structured = result.content.len() > own_blocks;
        let stored = StoredResult {
            ends_in_structured,
            structured: own_structured.filter(|_| !ends_in_structured),
            content: result.content,
            untrusted: is_untrusted,
            tool: tool.as_ref().map_or("", |tool| tool.id()).to_owned(),
            max_tokens: budget,
            ..StoredResult::default()
        };
        let advice = block_in_place(|| search_advice(&stored));
        result.content = save_and_open(store, caller, stored, &advice).await;
    }
    result.content.extend(notes.iter().map(|note| content::note(note)));
    result
}

/// Stores a result, and gives its first page with `advice` in the footer.
pub(super) async fn save_and_open(
    store: &Store,
    caller: &Caller,
    stored: StoredResult,
    advice: &str,
) -> Vec<Value> {
    let (cursor, is_untrusted) = (Cursor::random(), stored.untrusted);
    let room = stored.max_tokens.saturating_sub(RESERVED_TOKENS + tokens::count(advice));
    let mut part = split::part(&stored.content, cursor.start, room);
    if room > PREVIEW_TOKENS && total_tokens(&stored, &cursor, &part) > MAX_READ_PAGES * room {
        part = split::part(&stored.content, cursor.start, PREVIEW_TOKENS);
    }
    let mut footer = footer(&stored, &cursor, &part, advice);
    if let Err(error) = stored.save(store, caller, &cursor.handle).await {
        footer = format!(
            "The tool ran, but this is only the start of its result, and the rest could not be stored: {error:#}. Tell the user."
        );
    }
    with_footer(part.blocks, is_untrusted, &footer)
}

/// The page at `cursor`, if there is one.
pub(super) fn page(stored: StoredResult, cursor: &Cursor) -> Option<Vec<Value>> {
    if let Some(footer) = &stored.footer {
        return Some(with_footer(stored.content, stored.untrusted, footer));
    }
    let room = stored.max_tokens.saturating_sub(RESERVED_TOKENS);
    let part =
        cursor.start.is_in(&stored.content).then(|| split::part(&stored.content, cursor.start, room))?;
    let footer = footer(&stored, cursor, &part, "");
    Some(with_footer(part.blocks, stored.untrusted, &footer))
}

pub(super) fn with_footer(blocks: Vec<Value>, is_untrusted: bool, footer: &str) -> Vec<Value> {
    let mut blocks = if is_untrusted { untrusted::mark_blocks(blocks) } else { blocks };
    blocks.extend((!footer.is_empty()).then(|| content::note(footer)));
    blocks
}

/// The outline of the result's JSON. Its keys are the server's words.
pub(super) fn marked_outline(stored: &StoredResult, document: &str) -> String {
    let outline = outline(document, (stored.max_tokens / 8).min(MAX_OUTLINE_TOKENS));
    if stored.untrusted { untrusted::marked(&outline) } else { outline }
}

fn search_advice(stored: &StoredResult) -> String {
    const GREP: &str = "To search the whole result, put \"grep\": \"REGEX\" beside the cursor below";
    match stored.json() {
        Some(document) => format!(
            "{GREP}, or \"select\": \"JSONPATH\" such as $.a[?@.b > 1].c. Its outline:\n{}\n",
            marked_outline(stored, &document)
        ),
        None => format!("{GREP} (or, for JSON, \"select\": \"JSONPATH\"). "),
    }
}

fn footer(stored: &StoredResult, cursor: &Cursor, part: &Part, advice: &str) -> String {
    let (number, total) = (cursor.page, total_tokens(stored, cursor, part));
    let size = format!("about {} of the result's {} tokens", thousands(part.tokens), thousands(total));
    let Some(start) = part.next else {
        return format!("Page {number} of {number}: {size}. This is the last.");
    };
    let bytes = |from| split::bytes_from(&stored.content, from);
    let tokens_left = total as f64 * bytes(start) as f64 / bytes(Position::default()) as f64;
    let pages_left = (tokens_left / stored.max_tokens.saturating_sub(RESERVED_TOKENS) as f64).ceil().max(1.0);
    let next = Cursor { page: number.saturating_add(1), start, ..cursor.clone() };
    format!(
        "Page {number} of about {}: {size}. {advice}For the next, call call_read_tool with {}",
        f64::from(number) + pages_left,
        json!({"id": NEXT_PAGE, "arguments": {"cursor": next.to_string()}})
    )
}

/// An estimate from one part, since counting all of a long result takes seconds.
fn total_tokens(stored: &StoredResult, cursor: &Cursor, part: &Part) -> usize {
    let bytes = |from| split::bytes_from(&stored.content, from);
    let part_bytes = bytes(cursor.start) - part.next.map_or(0, bytes);
    bytes(Position::default()) * part.tokens / part_bytes.max(1)
}
