//! Writing the selected tools, each as fully as its role and the room allow.

use toolcrib_catalog::signature;

use super::page::Page;
use super::request::{DEFAULT_MAX_TOKENS, Entry, Form};
use super::selection::Role;
use crate::rank::Hit;
use crate::text_cache::{CountedText, Rendering, counted};

/// The tokens that a signature may take. They grow with a budget that is above the default.
const BEST_TOKENS: usize = 200;
const CLOSE_TOKENS: usize = 90;
const PREREQUISITE_TOKENS: usize = 90;
/// A line that is longer than this gives up its parameters.
const LINE_TOKENS: usize = 150;

/// A tool as the answer has it. A duplicate's text is its id.
pub(super) struct WrittenTool {
    pub(super) entry: Entry,
    pub(super) role: Role,
    pub(super) text: String,
}

/// The start of `selected` that fits in `room` tokens. The first tool is there even if it does not.
pub(super) fn pack(page: &Page, selected: &[(Hit, Role)], mut room: usize) -> Vec<WrittenTool> {
    let mut written: Vec<WrittenTool> = Vec::new();
    for &(hit, role) in selected {
        // Once a tool had to make do with a line, the rest do too, so that the order stays the ranking's.
        let follows_a_line =
            written.iter().any(|tool| tool.entry.form == Form::Line && tool.role != Role::Prerequisite);
        let role = if role == Role::Close && follows_a_line { Role::RunnerUp } else { role };
        let (form, (text, cost)) = write(page, hit.tool, role, room, written.is_empty());
        if cost >= room && !written.is_empty() {
            break;
        }
        room = room.saturating_sub(cost + 1);
        written.push(WrittenTool { entry: Entry { hit, form }, role, text });
    }
    written
}

fn write(page: &Page, position: usize, role: Role, room: usize, is_first: bool) -> (Form, CountedText) {
    let tool = page.index.tool(position);
    let render =
        |rendering| page.index.texts.get(&page.index.catalog, position, rendering, page.result_shape(tool));
    let asked = page.request.max_tokens.unwrap_or(0).max(DEFAULT_MAX_TOKENS);
    let allowed = |tokens: usize| (asked.saturating_mul(tokens) / DEFAULT_MAX_TOKENS).min(room);
    let signatures = match role {
        // The best tool may exceed its share to keep its parameters.
        Role::Best => vec![
            Rendering::Typed(allowed(BEST_TOKENS)),
            Rendering::Signature(allowed(BEST_TOKENS * 3 / 2)),
            Rendering::Signature(room),
        ],
        Role::Close => vec![Rendering::Signature(allowed(CLOSE_TOKENS))],
        Role::Prerequisite => vec![Rendering::Signature(allowed(PREREQUISITE_TOKENS))],
        Role::RunnerUp => Vec::new(),
        Role::DuplicateOf(_) => return (Form::Duplicate, counted(signature::id(tool))),
    };
    if let Some(signature) = signatures.into_iter().find_map(render) {
        return (Form::Signature, signature);
    }
    let most = if is_first { room } else { LINE_TOKENS };
    let line = render(Rendering::ShortCall).filter(|(_, cost)| *cost <= most);
    (Form::Line, line.or_else(|| render(Rendering::OneLiner)).unwrap_or_default())
}
