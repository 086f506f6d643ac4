//! Measuring a result in tokens, and cutting it where a page is full.

use std::borrow::Cow;

use serde_json::Value;
use toolcrib_catalog::tokens;

use crate::protocol::content::{text_of, with_text};

/// Text is counted, and can be cut, in pieces of at most this many bytes, which are at most as many tokens.
const PIECE_BYTES: usize = 256;
/// No token is longer.
const MAX_TOKEN_BYTES: usize = 128;

/// A place in a result's blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub block: usize,
    pub byte: usize,
}

/// The part of a result that one page holds.
#[derive(Default)]
pub(super) struct Part {
    pub blocks: Vec<Value>,
    pub tokens: usize,
    /// Where the next one starts, unless this is the last.
    pub next: Option<Position>,
}

impl Position {
    pub fn is_in(self, blocks: &[Value]) -> bool {
        blocks
            .get(self.block)
            .is_some_and(|block| text_of(block).unwrap_or_default().is_char_boundary(self.byte))
    }
}

pub(super) fn text_fits(text: &str, budget: usize) -> bool {
    text.len() <= budget || (text.len() / MAX_TOKEN_BYTES <= budget && tokens::count(text) <= budget)
}

pub(super) fn blocks_fit(blocks: &[Value], budget: usize) -> bool {
    bytes_from(blocks, Position::default()) / MAX_TOKEN_BYTES <= budget
        && text_fits(&blocks.iter().map(readable).collect::<String>(), budget)
}

/// The bytes of text from `start` to the end.
pub(super) fn bytes_from(blocks: &[Value], start: Position) -> usize {
    blocks[start.block..].iter().map(|block| readable(block).len()).sum::<usize>() - start.byte
}

fn readable(block: &Value) -> Cow<'_, str> {
    match text_of(block) {
        Some(text) => text.into(),
        None if block["type"] == "resource_link" => block.to_string().into(),
        None => "".into(),
    }
}

/// The blocks from `start`, cut at `budget` tokens. Nothing beyond that is counted.
pub(super) fn part(blocks: &[Value], start: Position, budget: usize) -> Part {
    // A multiple of four, so that each part of a blob is base64 by itself.
    let piece_bytes = budget.clamp(4, PIECE_BYTES) / 4 * 4;
    let mut part = Part::default();
    for (index, block) in blocks.iter().enumerate().skip(start.block) {
        let from = if index == start.block { start.byte } else { 0 };
        let (text, mut end) = (readable(block), from);
        let most = if text_of(block).is_some() { piece_bytes } else { text.len() };
        for piece in pieces(&text[from..], most) {
            let cost = tokens::count(piece);
            if part.tokens > 0 && part.tokens + cost > budget {
                part.blocks.extend((end > from).then(|| with_text(block, &text[from..end])));
                return Part { next: Some(Position { block: index, byte: end }), ..part };
            }
            part.tokens += cost;
            end += piece.len();
        }
        part.blocks.push(with_text(block, &text[from..]));
        // The line break that may join it to the next.
        part.tokens += usize::from(!text.is_empty());
    }
    part
}

/// Pieces end after a line where they can, or else before a space, where tokens end too.
fn pieces(mut text: &str, most_bytes: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = &text[..text.floor_char_boundary(most_bytes)];
        let natural = head.rfind('\n').map(|at| at + 1).or_else(|| head.rfind(' ')).filter(|&at| at > 0);
        let (piece, rest) = text.split_at(natural.filter(|_| head.len() < text.len()).unwrap_or(head.len()));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
