//! The audit for a terminal or a pull request: one screen, unless everything is asked for.

use toolcrib_audit::tax::Spend;
use toolcrib_audit::{Audit, Changes, ModelTax};
use toolcrib_catalog::text::{self, counted, thousands};

use super::{Cell, Document};

/// How many rows of a list the summary shows.
const FEW: usize = 5;

/// `all` lists every server and tool, and `each_finding` every finding.
pub fn document(audit: &Audit, all: bool, each_finding: bool) -> Document {
    let mut doc = Document::default();
    let (tools, servers) = (counted(audit.tool_count, "tool"), counted(audit.servers.len(), "server"));
    doc.heading(format!("Estimated token tax of {tools} on {servers}"));
    let (Some(first), true) = (audit.models.first(), audit.tool_count > 0) else { return doc };
    models(&mut doc, audit, first);
    if audit.deferred_tool_count > 0 {
        let (tools, tokens) = (counted(audit.deferred_tool_count, "tool"), thousands(audit.deferred_tokens));
        let counted = format!("This counts {tools} with defer_loading, {tokens} tokens on ");
        doc.paragraph([
            counted.into(),
            Cell::foreign(&first.model),
            ", which a provider bills only once loaded.".into(),
        ]);
    }
    if let Some(changes) = &audit.baseline {
        baseline(&mut doc, changes, if all { usize::MAX } else { 2 * FEW });
    }
    places(&mut doc, audit, first, all);
    if let Some(usage) = &audit.usage {
        super::usage::section(&mut doc, usage, all);
    }
    findings(&mut doc, audit, each_finding);
    if audit.tool_count > 1 {
        doc.line("`toolcrib prune` finds the tools and servers that do the same job.");
    }
    doc
}

fn models(doc: &mut Document, audit: &Audit, first: &ModelTax) {
    let session = counted(audit.session.steps as usize, "step");
    let row = |tax: &ModelTax| {
        vec![
            Cell::foreign(&tax.model),
            Cell::count(tax.total_tokens),
            Cell::Number(format!("{:.1}%", tax.context_percent)),
            Cell::count(tax.session.all_listed.tokens),
            Cell::count(tax.session.with_search.tokens),
        ]
    };
    doc.table(
        &["model", "every request", "of context", &session, "with find_tools"],
        audit.models.iter().map(row),
    );

    let priced = |tax: &ModelTax| {
        let costs = [&tax.session.all_listed, &tax.session.with_search]
            .map(|spend: &Spend| [spend.uncached_cost, spend.cached_cost]);
        let cells = costs.as_flattened().iter().map(|cost| Some(Cell::Number(money((*cost)?))));
        std::iter::once(Some(Cell::foreign(&tax.model))).chain(cells).collect()
    };
    let header =
        [&format!("cost of {session}"), "uncached", "cached", "find_tools uncached", "find_tools cached"];
    doc.table(&header, audit.models.iter().filter_map(priced));

    let cost = &first.session;
    let point = format!(
        "{} tokens, or about {} like these",
        thousands(cost.break_even_tokens),
        counted(cost.break_even_tools, "tool")
    );
    let searches = audit.session.searches;
    doc.line(if cost.search_pays {
        let saved = 100 - (100 * cost.with_search.tokens as u128).div_ceil(cost.all_listed.tokens as u128);
        format!("Searching {searches} times, find_tools saves {saved}%. It breaks even at {point}.")
    } else {
        format!("This catalog is too small to need search: find_tools breaks even at {point}.")
    });
}

fn money(amount: f64) -> String {
    if amount < 0.1 { format!("{amount:.4}") } else { format!("{amount:.2}") }
}

fn baseline(doc: &mut Document, changes: &Changes, most: usize) {
    let difference = |before: usize, after: usize| {
        format!("{}{}", if after < before { "-" } else { "+" }, thousands(before.abs_diff(after)))
    };
    let Changes { before, after, tools, .. } = changes;
    doc.heading("Since the baseline");
    let count = |kind: &str| format!("{} {kind}", tools.iter().filter(|tool| tool.change == kind).count());
    let counts = ["grew", "shrank", "came", "went"].map(count).join(", ");
    let totals = format!(
        ": {} to {} ({}). Tools: {counts}.",
        thousands(*before),
        thousands(*after),
        difference(*before, *after)
    );
    doc.paragraph([Cell::foreign(&changes.model), totals.into()]);
    let rows = tools.iter().take(most).map(|tool| {
        let change = Cell::Number(difference(tool.before, tool.after));
        vec![Cell::foreign(&tool.id), tool.change.into(), Cell::count(tool.after), change]
    });
    doc.table(&["tool", "", "tokens", "change"], rows);
}

fn places(doc: &mut Document, audit: &Audit, first: &ModelTax, all: bool) {
    let most = if all { usize::MAX } else { FEW };
    let share = |tokens| Cell::percent(tokens, first.total_tokens);
    doc.heading("Where it goes");
    let parts = [
        ("descriptions", first.parts.description),
        ("parameter prose", first.parts.parameter_prose),
        ("enums", first.parts.enums),
        ("structure", first.parts.structure),
        ("overhead", first.overhead_tokens),
    ];
    let parts = parts
        .map(|(name, tokens)| format!("{name} {:.0}%", 100.0 * tokens as f64 / first.total_tokens as f64));
    doc.paragraph(["On ".into(), Cell::foreign(&first.model), format!(": {}.", parts.join(", ")).into()]);
    let servers = audit.servers.iter().take(most).filter(|_| audit.servers.len() > 1);
    doc.table(
        &["server", "tools", "tokens", "share"],
        servers.map(|s| {
            vec![Cell::foreign(&s.server), Cell::count(s.tool_count), Cell::count(s.tokens), share(s.tokens)]
        }),
    );
    let tools = audit.tools.iter().take(if all { most } else { 3 });
    doc.table(
        &["tool", "tokens", "share"],
        tools.map(|t| vec![Cell::foreign(&t.id), Cell::count(t.tokens), share(t.tokens)]),
    );
}

fn findings(doc: &mut Document, audit: &Audit, all: bool) {
    if audit.findings.is_empty() {
        return doc.line("No findings.");
    }
    let saving = match audit.rules.iter().map(|count| count.saving_o200k_tokens).sum() {
        0 => String::new(),
        saving => format!("; fixing them would save about {} o200k tokens", thousands(saving)),
    };
    doc.heading(counted(audit.findings.len(), "finding") + &saving);
    let rows = audit.rules.iter().map(|count| {
        let rule = count.rule;
        vec![
            rule.name.into(),
            rule.severity.to_string().into(),
            Cell::count(count.tool_count),
            rule.summary.into(),
        ]
    });
    doc.table(&["rule", "severity", "tools", "what is wrong"], rows);

    // A short list is the report itself, not a detail of it.
    if !all && audit.findings.len() > 2 * FEW {
        return doc
            .line("Use `--rule NAME` for a rule's findings, `--explain NAME` for its fix, or `--all`.");
    }
    for count in &audit.rules {
        doc.heading(count.rule.name);
        for finding in audit.findings.iter().filter(|finding| finding.rule == count.rule.name) {
            let place = finding
                .parameter
                .as_ref()
                .map_or(finding.tool.clone(), |name| format!("{} {name}", finding.tool));
            let fix =
                finding.fix.iter().flat_map(|fix| [" Fix: ".into(), Cell::foreign(&text::clip(fix, 300))]);
            let message = format!("{}.", finding.message.trim_end_matches('.'));
            doc.item([Cell::foreign(&place), ": ".into(), Cell::foreign(&message)].into_iter().chain(fix));
        }
    }
}
