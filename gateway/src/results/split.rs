//! Measuring a result in tokens, and cutting it where a page is full.

use serde_json::Value;
use toolcrib_catalog::tokens;

use crate::protocol::ToolResult;
use crate::protocol::content::text_mut;

/// Text is counted, and can be cut, in pieces of at most this many bytes, which are at most as many tokens.
/// It is a multiple of four, so that each part of a blob is base64 by itself.
const PIECE_BYTES: usize = 256;
/// No token is longer.
const MAX_TOKEN_BYTES: usize = 128;

/// A host shows the model either the text or the structured content, so each has the budget.
pub(super) fn fits(result: &mut ToolResult, budget: usize) -> bool {
    let within = |text: &str| {
        text.len() <= budget || (text.len() / MAX_TOKEN_BYTES <= budget && tokens::count(text) <= budget)
    };
    let readable = |block: &mut Value| text_mut(block).cloned().unwrap_or_else(|| link_text(block));
    result.structured.as_ref().is_none_or(|structured| within(structured.get()))
        && within(&result.content.iter_mut().map(readable).collect::<String>())
}

fn link_text(block: &Value) -> String {
    if block["type"] == "resource_link" { block.to_string() } else { String::new() }
}

/// Blocks in order, cut so that a page has at most `budget` tokens, with each page's tokens.
pub(super) fn into_pages(blocks: Vec<Value>, budget: usize) -> Vec<(Vec<Value>, usize)> {
    let (mut pages, mut page, mut used) = (Vec::new(), Vec::new(), 0);
    for mut block in blocks {
        let whole = text_mut(&mut block).map(std::mem::take);
        let part = |text: &str| {
            let mut part = block.clone();
            text_mut(&mut part).into_iter().for_each(|slot| text.clone_into(slot));
            part
        };
        let (link, mut text) = (link_text(&block), String::new());
        let uncut = whole.is_none().then_some(link.as_str());
        for piece in whole.iter().flat_map(|whole| pieces(whole)).chain(uncut) {
            let cost = tokens::count(piece);
            if used > 0 && used + cost > budget.max(PIECE_BYTES) {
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
