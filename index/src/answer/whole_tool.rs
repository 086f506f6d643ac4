//! The answer to an exact id: the whole tool, or as much as fits and what the rest would take.

use toolcrib_catalog::signature::{self, Detail, Signature};
use toolcrib_catalog::tokens;

use super::page::Page;
use super::remarks;
use super::request::{Entry, Form};
use crate::text_cache::counted;

pub(super) fn write(page: &Page) -> (String, Vec<Entry>) {
    let entry = Entry { hit: page.candidates[0].hit, form: Form::Signature };
    let tool = page.index.tool(entry.hit.tool);
    let signature = Signature::new(tool).with_result_shape(page.result_shape(tool)).with_output_schema();
    let preface = [remarks::redirection(page), remarks::untrusted(page, [&entry])];
    let header: String = preface.into_iter().flatten().map(|remark| remark + "\n\n").collect();
    let (whole, cost) = counted(header.clone() + &signature.write(Detail::FULL));
    if cost <= page.budget {
        return (whole, vec![entry]);
    }
    let needed = cost + page.request.notice.as_ref().map_or(0, |notice| tokens::count(notice) + 1);
    let footer = format!("\n\nTo see all of this tool, repeat the query with max_tokens={needed}.");
    let frame = tokens::count_familiar(&header) + tokens::count_familiar(&footer) + 1;
    let (form, text) = match signature.within(page.budget.saturating_sub(frame)) {
        Some((text, _)) => (Form::Signature, text),
        None => (Form::Line, signature::one_liner(tool)),
    };
    (header + &text + &footer, vec![Entry { form, ..entry }])
}
