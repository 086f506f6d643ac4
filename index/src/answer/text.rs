//! The answer for a model: remarks, signatures, a line for each runner-up, and a footer.

use std::collections::HashSet;

use toolcrib_catalog::signature::{self, SHORTENED};
use toolcrib_catalog::tokens;

use super::packing::{WrittenTool, pack};
use super::page::{Page, candidates};
use super::remarks;
use super::request::{Entry, Form};
use super::selection::{Limits, Role, select};
use crate::confidence::Match;
use crate::rank::{Hit, LineRanking};

/// About what the footer and the headings take.
const FRAME_TOKENS: usize = 25;

/// The tools for the whole query or for one of its lines, and what is said above them.
struct Section {
    heading: Vec<String>,
    selected: Vec<(Hit, Role)>,
}

pub(super) fn write(page: &Page) -> (String, Vec<Entry>) {
    let sections = if page.is_by_line() { line_sections(page) } else { vec![whole_section(page)] };
    let mut room = page.budget.saturating_sub(FRAME_TOKENS);
    // Tokens can merge or split where the parts meet, and the remarks depend on the tools, so the whole is what counts.
    loop {
        let written: Vec<_> =
            sections.iter().map(|section| pack(page, &section.selected, room / sections.len())).collect();
        let entries: Vec<_> = written.iter().flatten().map(|tool| tool.entry).collect();
        let texts = sections.iter().zip(&written).map(|(section, tools)| section_text(page, section, tools));
        let preface =
            [remarks::redirection(page), remarks::too_many_lines(page), remarks::untrusted(page, &entries)];
        let text = Vec::from_iter(preface.into_iter().flatten().chain(texts).chain(footer(page, &written)))
            .join("\n\n");
        let excess = tokens::count_familiar(&text).saturating_sub(page.budget);
        if excess == 0 || room == 0 {
            return (text, entries);
        }
        room = room.saturating_sub(excess.max(room / 16));
    }
}

fn whole_section(page: &Page) -> Section {
    let selected = select(page.index, page.ranking, page.candidates, Limits::of_page(page));
    Section { heading: remarks::cautions(page), selected }
}

/// Each tool is shown once: under the first line that it is best for or, failing that, the first that has it.
fn line_sections(page: &Page) -> Vec<Section> {
    let best_of = |line: &LineRanking| {
        line.ranking.hits.first().filter(|_| line.ranking.verdict != Match::None).map(|hit| hit.tool)
    };
    let bests: HashSet<_> = page.ranking.lines.iter().filter_map(best_of).collect();
    let mut shown = HashSet::new();
    let mut sections = Vec::new();
    for line in &page.ranking.lines {
        let mut heading = vec![remarks::heading(line)];
        heading.extend(remarks::caution(&line.query, &line.ranking));
        let (best, mut own) = (best_of(line), candidates(page.index, &line.ranking));
        if let Some(best) = best.filter(|best| shown.contains(best)) {
            heading.push(format!("See {} above.", signature::id(page.index.tool(best))));
            own.clear();
        }
        let is_elsewhere =
            |tool: usize| Some(tool) != best && (bests.contains(&tool) || shown.contains(&tool));
        own.retain(|candidate| !is_elsewhere(candidate.hit.tool));
        let selected = select(page.index, &line.ranking, &own, Limits::OF_LINE);
        shown.extend(selected.iter().map(|(hit, _)| hit.tool));
        sections.push(Section { heading: vec![heading.join(" ")], selected });
    }
    sections
}

fn section_text(page: &Page, section: &Section, tools: &[WrittenTool]) -> String {
    let gap = if page.is_by_line() { "\n" } else { "\n\n" };
    let mut out = section.heading.join("\n");
    let mut before: Option<&WrittenTool> = None;
    for (place, tool) in tools.iter().enumerate().filter(|(_, tool)| tool.entry.form != Form::Duplicate) {
        let is_listed = |tool: &WrittenTool| tool.entry.form == Form::Line && tool.role != Role::Prerequisite;
        match before {
            None if out.is_empty() => {}
            None => out += gap,
            Some(before) if before.role == Role::Prerequisite && tool.role == Role::Prerequisite => {
                out += "\n"
            }
            Some(_) if tool.role == Role::Prerequisite => out.extend([gap, "May be needed first:\n"]),
            Some(before) if is_listed(before) && is_listed(tool) => out += "\n",
            Some(_) if is_listed(tool) => out.extend([gap, "Other candidates:\n"]),
            Some(_) => out += gap,
        }
        out += &tool.text;
        let duplicates = tools.iter().filter(|other| other.role == Role::DuplicateOf(place));
        let duplicates: Vec<_> = duplicates.map(|other| other.text.as_str()).collect();
        if !duplicates.is_empty() {
            out += &format!("\n  Also on other servers: {}", duplicates.join(", "));
        }
        before = Some(tool);
    }
    out
}

fn footer(page: &Page, written: &[Vec<WrittenTool>]) -> Option<String> {
    let tools = || written.iter().flatten();
    let more = match page.next_offset(tools().count()) {
        Some(next) => Some(format!("For more, repeat with offset={next}.")),
        None => page.is_by_line().then(|| "For more, search for one step alone.".to_owned()),
    };
    let is_partial = tools().any(|tool| tool.entry.form == Form::Line || tool.text.contains(SHORTENED));
    let whole = is_partial.then(|| "For all of a tool, search for its id.".to_owned());
    let sentences: Vec<_> = more.into_iter().chain(whole).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
