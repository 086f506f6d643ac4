//! The usage section of an audit: a few lines, unless everything is asked for.

use toolcrib_audit::tax::SessionAssumptions;
use toolcrib_audit::usage::{FailedLookup, TokenSaving, ToolUsage, UnusedTools, UsageReport};
use toolcrib_catalog::text::{self, counted, thousands};

use super::session_cost::percent_change;
use super::{Cell, Document};

/// How many of a list the summary shows.
const FEW: usize = 3;

pub fn section(doc: &mut Document, usage: &UsageReport, session: &SessionAssumptions, all: bool) {
    let most = if all { usize::MAX } else { FEW };
    let searches =
        format!("{} search{}", thousands(usage.searches), if usage.searches == 1 { "" } else { "es" });
    doc.heading(format!(
        "Use over {}: {searches} and {} in {}",
        counted(usage.days, "day"),
        counted(usage.calls, "call"),
        counted(usage.sessions, "session")
    ));
    doc.item([saving("Without a prompt cache", &usage.saving).into()]);
    doc.item([saving("With a prompt cache", &usage.cached_saving).into()]);
    doc.item([format!(
        "That takes each search and call as one request, with {} tokens of other context.",
        thousands(session.context_tokens)
    )
    .into()]);
    let tax = |unused: &UnusedTools| {
        format!("{}, {} tokens", counted(unused.tool_count, "tool"), thousands(unused.tokens))
    };
    doc.item([format!(
        "Never called: {}. Never found either: {}.",
        tax(&usage.never_called),
        tax(&usage.never_found)
    )
    .into()]);
    misses(doc, "Found nothing: ", &usage.empty_searches, most);
    misses(doc, "No such tool: ", &usage.unknown_ids, most);

    let row = |tool: &ToolUsage| {
        let counts = [
            tool.tokens,
            tool.found,
            tool.calls,
            tool.found_not_called,
            tool.called_wrongly,
            tool.not_recovered,
        ];
        std::iter::once(Cell::foreign(&tool.id)).chain(counts.map(Cell::count)).collect()
    };
    doc.table(
        &["tool", "tokens", "found", "calls", "found, not called", "called wrongly", "not recovered"],
        usage.tools.iter().filter(|tool| all || tool.failures() > 0).take(most).map(row),
    );
}

fn saving(condition: &str, saving: &TokenSaving) -> String {
    let TokenSaving { all_listed, with_search, saved } = *saving;
    let difference = thousands(all_listed.abs_diff(with_search));
    let outcome = if saved < 0 {
        format!("cost {difference} tokens more")
    } else {
        format!("saved {difference} tokens")
    };
    format!(
        "{condition}, search {outcome}: about {} against {} with all listed ({}).",
        thousands(with_search),
        thousands(all_listed),
        percent_change(all_listed, with_search)
    )
}

fn misses(doc: &mut Document, label: &str, misses: &[FailedLookup], most: usize) {
    if misses.is_empty() {
        return;
    }
    let mut runs = vec![Cell::from(label)];
    for (at, miss) in misses.iter().take(most).enumerate() {
        runs.extend((at > 0).then(|| ", ".into()));
        runs.extend([
            Cell::foreign(&text::quoted(&miss.text)),
            format!(" ({})", thousands(miss.count)).into(),
        ]);
    }
    runs.extend(
        (misses.len() > most).then(|| format!(" and {} more", thousands(misses.len() - most)).into()),
    );
    runs.push(".".into());
    doc.item(runs);
}
