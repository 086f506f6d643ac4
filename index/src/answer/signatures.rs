//! The answer for a model: a few signatures, a line for each runner-up, and a footer.

use toolcrib_catalog::signature::{self, Detail, SHORTENED, Signature};
use toolcrib_catalog::{text, tokens};

use super::page::Page;
use super::request::{Entry, Form};
use crate::names::NameMatch;
use crate::text_cache::{CountedText, Rendering, counted};

/// The percentage of the budget that the first, the second and each later signature may take.
const SHARES: [usize; 3] = [42, 14, 10];
/// There is a signature for each this many tokens of the budget.
const TOKENS_A_SIGNATURE: usize = 333;
/// In a small budget, one tool that can be called is worth more than several lines.
const LEAST_FOR_THE_BEST: usize = 250;
const LINES_HEADING: &str = "Other candidates:";

/// An entry and its text. A twin's text is its id.
struct Written {
    entry: Entry,
    text: String,
    /// For a twin, the place of the entry that stands for it.
    leader: Option<usize>,
}

pub(super) fn write(page: &Page) -> (String, Vec<Entry>) {
    let named = page.hits.iter().filter(|hit| hit.named.is_some_and(|how| how <= NameMatch::Name)).count();
    let signatures = (page.budget / TOKENS_A_SIGNATURE).max(named.min(8)).max(1);
    let frame = tokens::count_familiar(&assemble(page, &[], page.hits.len()))
        + tokens::count_familiar(LINES_HEADING)
        + 4;
    let mut room = page.budget.saturating_sub(frame);

    let mut written: Vec<Written> = Vec::new();
    for &hit in page.hits {
        let forms = || written.iter().map(|other| other.entry.form).filter(|&form| form != Form::Duplicate);
        let place = forms().count();
        let leads = |other: &Written| {
            other.leader.is_none() && page.index.are_duplicates(other.entry.hit.tool, hit.tool)
        };
        let leader = written.iter().position(leads);
        // Once a tool had to make do with a line, the rest do too, so that the order stays the ranking's.
        let may_be_signature =
            leader.is_none() && place < signatures && forms().all(|form| form == Form::Signature);
        let (form, (text, cost)) = match may_be_signature
            .then(|| signature(page, hit.tool, place, room))
            .flatten()
        {
            Some(signature) => (Form::Signature, signature),
            None if leader.is_some() => (Form::Duplicate, counted(signature::id(page.index.tool(hit.tool)))),
            None => (
                Form::Line,
                page.index.texts.get(page.index.catalog(), hit.tool, Rendering::Line).unwrap_or_default(),
            ),
        };
        if place == page.size || (cost >= room && place > 0) {
            break;
        }
        room = room.saturating_sub(cost + 1);
        written.push(Written { entry: Entry { hit, form }, text, leader });
    }
    // Tokens can merge or split where the parts meet, so the whole is what counts.
    loop {
        let text = assemble(page, &written, written.len());
        if written.len() == 1 || tokens::count_familiar(&text) <= page.budget {
            return (text, written.into_iter().map(|written| written.entry).collect());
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
    let (whole, cost) = counted(header.clone() + &signature.write(Detail::FULL));
    if cost <= page.budget {
        return (whole, vec![Entry { hit, form: Form::Signature }]);
    }
    let footer = format!("\n\nTo see all of this tool, repeat the query with max_tokens={cost}.");
    let frame = tokens::count_familiar(&header) + tokens::count_familiar(&footer) + 1;
    let (form, text) = match signature.within(page.budget.saturating_sub(frame)) {
        Some((text, _)) => (Form::Signature, text),
        None => (Form::Line, signature::one_liner(tool)),
    };
    (header + &text + &footer, vec![Entry { hit, form }])
}

/// The longest signature within this place's share. The best hit may exceed its share to stay callable.
fn signature(page: &Page, tool: usize, place: usize, room: usize) -> Option<CountedText> {
    let written = |cut| page.index.texts.get(page.index.catalog(), tool, cut);
    let share = (page.budget / 100 * SHARES[place.min(SHARES.len() - 1)]).min(room);
    if place > 0 {
        return written(Rendering::Signature(share));
    }
    let share = share.max(LEAST_FOR_THE_BEST.min(room));
    [Rendering::Typed(share), Rendering::Signature((share * 3 / 2).min(room)), Rendering::Signature(room)]
        .into_iter()
        .find_map(written)
}

fn assemble(page: &Page, written: &[Written], shown: usize) -> String {
    let with_twins = |at: usize| {
        let twins: Vec<_> =
            written.iter().filter(|twin| twin.leader == Some(at)).map(|twin| &*twin.text).collect();
        let also = if twins.is_empty() { "" } else { "\n  Also on other servers: " };
        [&written[at].text, also, &twins.join(", ")].concat()
    };
    let texts = |form| (0..written.len()).filter(move |&at| written[at].entry.form == form).map(with_twins);
    let mut blocks: Vec<_> =
        page.redirection().into_iter().chain(page.caution()).chain(texts(Form::Signature)).collect();
    let lines: Vec<_> = texts(Form::Line).collect();
    if !lines.is_empty() {
        let heading = written
            .first()
            .filter(|first| first.entry.form == Form::Signature)
            .map(|_| LINES_HEADING.to_owned());
        blocks.push(heading.into_iter().chain(lines).collect::<Vec<_>>().join("\n"));
    }
    let (first, total) = (page.request.offset + 1, text::thousands(page.ranking.total));
    let mut footer = format!("Results {first}-{} of {total}.", page.request.offset + shown);
    if let Some(next) = page.next_offset(shown) {
        footer += &format!(" For more, repeat with offset={next}.");
    }
    if written.is_empty()
        || written
            .iter()
            .any(|Written { entry, text, .. }| entry.form == Form::Line || text.contains(SHORTENED))
    {
        footer += " For a tool's whole signature, use its id as the query.";
    }
    blocks.push(footer);
    blocks.join("\n\n")
}
