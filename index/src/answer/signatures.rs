//! The answer for a model: a few signatures, a line for each runner-up, and a footer.

use toolcrib_catalog::signature::{self, Detail, SHORTENED, Signature};
use toolcrib_catalog::{Tool, text, tokens};

use super::{Entry, Form, Page};
use crate::{Match, NameMatch};

/// The percentage of the budget that the first, the second and each later signature may take.
const SHARES: [usize; 3] = [42, 14, 10];
/// There is a signature for each this many tokens of the budget.
const TOKENS_A_SIGNATURE: usize = 333;
/// In a small budget, one tool that can be called is worth more than several lines.
const LEAST_FOR_THE_BEST: usize = 250;
const LINES_HEADING: &str = "Other candidates:";

pub(super) fn write(page: &Page) -> (String, Vec<Entry>) {
    let named = page.hits.iter().filter(|hit| hit.named.is_some_and(|how| how <= NameMatch::Name)).count();
    let signatures = (page.budget / TOKENS_A_SIGNATURE).max(named.min(8)).max(1);
    let frame = tokens::count(&assemble(page, &[], page.hits.len())) + tokens::count(LINES_HEADING) + 4;
    let mut room = page.budget.saturating_sub(frame);

    let mut written: Vec<(Entry, String)> = Vec::new();
    for (place, &hit) in page.hits.iter().enumerate() {
        let tool = page.index.tool(hit.tool);
        // Once a tool had to make do with a line, the rest do too, so that the order stays the ranking's.
        let signature = (place < signatures
            && written.iter().all(|(entry, _)| entry.form == Form::Signature))
        .then(|| signature(tool, place, page.budget, room))
        .flatten();
        let (form, (text, cost)) = match signature {
            Some(signature) => (Form::Signature, signature),
            None => (Form::Line, costed(signature::one_liner(tool))),
        };
        if cost >= room && place > 0 {
            break;
        }
        room = room.saturating_sub(cost + 1);
        written.push((Entry { hit, form }, text));
    }
    // Tokens can merge or split where the parts meet, so the whole is what counts.
    loop {
        let text = assemble(page, &written, written.len());
        if written.len() == 1 || tokens::count(&text) <= page.budget {
            return (text, written.into_iter().map(|(entry, _)| entry).collect());
        }
        written.pop();
    }
}

/// The answer to an exact id: the whole tool, or as much as fits and what the rest would take.
pub(super) fn write_one(page: &Page) -> (String, Vec<Entry>) {
    let hit = page.hits[0];
    let tool = page.index.tool(hit.tool);
    let signature = Signature::new(tool);
    let header = page.redirection().map(|notice| notice + "\n\n").unwrap_or_default();
    let (whole, cost) = costed(header.clone() + &signature.write(Detail::FULL));
    if cost <= page.budget {
        return (whole, vec![Entry { hit, form: Form::Signature }]);
    }
    let footer = format!("\n\nTo see all of this tool, repeat the query with max_tokens={cost}.");
    let frame = tokens::count(&header) + tokens::count(&footer) + 1;
    let (form, text) = match signature.within(page.budget.saturating_sub(frame)) {
        Some((text, _)) => (Form::Signature, text),
        None => (Form::Line, signature::one_liner(tool)),
    };
    (header + &text + &footer, vec![Entry { hit, form }])
}

/// The longest signature within this place's share. The best hit may exceed its share to stay callable.
fn signature(tool: &Tool, place: usize, budget: usize, room: usize) -> Option<(String, usize)> {
    let signature = Signature::new(tool);
    let share = (budget / 100 * SHARES[place.min(SHARES.len() - 1)]).min(room);
    if place > 0 {
        return signature.within(share);
    }
    let share = share.max(LEAST_FOR_THE_BEST.min(room));
    signature
        .typed_within(share)
        .or_else(|| signature.within((share * 3 / 2).min(room)))
        .or_else(|| signature.within(room))
}

fn costed(text: String) -> (String, usize) {
    let cost = tokens::count(&text);
    (text, cost)
}

fn assemble(page: &Page, written: &[(Entry, String)], shown: usize) -> String {
    let texts =
        |form| written.iter().filter(move |(entry, _)| entry.form == form).map(|(_, text)| text.as_str());
    let mut blocks: Vec<String> = page
        .redirection()
        .into_iter()
        .chain(notice(page).into_iter().chain(texts(Form::Signature)).map(Into::into))
        .collect();
    let lines: Vec<_> = texts(Form::Line).collect();
    if !lines.is_empty() {
        let heading =
            written.first().filter(|(entry, _)| entry.form == Form::Signature).map(|_| LINES_HEADING);
        blocks.push(heading.into_iter().chain(lines).collect::<Vec<_>>().join("\n"));
    }
    let (first, total) = (page.request.offset + 1, text::thousands(page.ranking.total));
    let mut footer = format!("Results {first}-{} of {total}.", page.request.offset + shown);
    if let Some(next) = page.next_offset(shown) {
        footer += &format!(" For more, repeat with offset={next}.");
    }
    if written.is_empty()
        || written.iter().any(|(entry, text)| entry.form == Form::Line || text.contains(SHORTENED))
    {
        footer += " For a tool's whole signature, use its id as the query.";
    }
    blocks.push(footer);
    blocks.join("\n\n")
}

fn notice(page: &Page) -> Option<&'static str> {
    match (page.ranking.verdict, page.ranking.hits.first()?.named) {
        (Match::Weak, _) => Some("Weak match: these are the nearest tools, but none may do what you need."),
        (_, Some(NameMatch::Typo | NameMatch::Prefix)) => {
            Some("No tool has that name. Did you mean one of these?")
        }
        _ => None,
    }
}
