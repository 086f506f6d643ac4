//! The audit for a terminal or a pull request: one screen, unless everything is asked for.

use toolcrib_audit::lint::Finding;
use toolcrib_audit::tax::{CatalogTax, ModelTax, ToolTax};
use toolcrib_audit::{Audit, BaselineDiff};
use toolcrib_catalog::text::{self, counted, thousands};

use super::{Cell, Document};

/// How many rows of a list the summary shows.
const FEW: usize = 5;
/// How many of the dearest tools are shown, unless all are asked for.
pub const SHOWN_TOOLS: usize = 3;

/// `all` lists every server and tool, and `each_finding` every finding.
pub fn document(audit: &Audit, all: bool, each_finding: bool) -> Document {
    let (mut doc, tax) = (Document::default(), &audit.tax);
    let (tools, servers) = (counted(tax.tool_count, "tool"), counted(tax.servers.len(), "server"));
    doc.heading(format!("Estimated token tax of {tools} on {servers}"));
    let (Some(first), true) = (tax.models.first(), tax.tool_count > 0) else { return doc };
    models(&mut doc, &tax.models);
    if tax.deferred_tool_count > 0 {
        let (tools, tokens) = (counted(tax.deferred_tool_count, "tool"), thousands(tax.deferred_tokens));
        let counted = format!("This counts {tools} with defer_loading, {tokens} tokens on ");
        doc.paragraph([
            counted.into(),
            Cell::foreign(&first.model),
            ", which a provider bills only once loaded.".into(),
        ]);
    }
    super::session_cost::section(&mut doc, tax);
    if let Some(changes) = &audit.baseline {
        baseline(&mut doc, changes, if all { usize::MAX } else { 2 * FEW });
        new_findings(&mut doc, audit, if all { usize::MAX } else { 4 * FEW });
    }
    breakdown(&mut doc, tax, first, all);
    if let Some(usage) = &audit.usage {
        super::usage::section(&mut doc, usage, &tax.session, all);
    }
    findings(&mut doc, audit, each_finding);
    super::fixes::hint(&mut doc, &audit.fixes, first);
    if tax.tool_count > 1 {
        doc.line("`toolcrib prune` finds the tools and servers that do the same job.");
    }
    doc
}

fn models(doc: &mut Document, models: &[ModelTax]) {
    let row = |tax: &ModelTax| {
        let share = Cell::Number(format!("{:.1}%", tax.context_percent));
        vec![Cell::foreign(&tax.model), Cell::count(tax.total_tokens), share]
    };
    doc.table(&["model", "every request", "of context window"], models.iter().map(row));
}

fn baseline(doc: &mut Document, changes: &BaselineDiff, most: usize) {
    let difference = |before: usize, after: usize| {
        format!("{}{}", if after < before { "-" } else { "+" }, thousands(before.abs_diff(after)))
    };
    let BaselineDiff { before, after, tools, .. } = changes;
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
    if changes.instructions_before != changes.instructions_after {
        let change = difference(changes.instructions_before, changes.instructions_after);
        doc.line(format!("Of that, servers' instructions: {change}."));
    }
    let rows = tools.iter().take(most).map(|tool| {
        let change = Cell::Number(difference(tool.before, tool.after));
        vec![Cell::foreign(&tool.id), tool.change.into(), Cell::count(tool.after), change]
    });
    doc.table(&["tool", "", "tokens", "change"], rows);
}

fn breakdown(doc: &mut Document, tax: &CatalogTax, first: &ModelTax, all: bool) {
    let most = if all { usize::MAX } else { FEW };
    let share = |tokens| Cell::percent(tokens, first.total_tokens);
    doc.heading("Where it goes");
    let has_instructions = first.instruction_tokens > 0;
    let parts = [
        Some(("descriptions", first.parts.description)),
        Some(("parameter prose", first.parts.parameter_prose)),
        Some(("enums", first.parts.enums)),
        Some(("structure", first.parts.structure)),
        has_instructions.then_some(("servers' instructions", first.instruction_tokens)),
        Some(("overhead", first.overhead_tokens)),
    ];
    let part = |(name, tokens): (&str, usize)| {
        format!("{name} {:.0}%", 100.0 * tokens as f64 / first.total_tokens as f64)
    };
    let parts = Vec::from_iter(parts.into_iter().flatten().map(part));
    doc.paragraph(["On ".into(), Cell::foreign(&first.model), format!(": {}.", parts.join(", ")).into()]);
    let servers = tax.servers.iter().take(most).filter(|_| tax.servers.len() > 1).map(|s| {
        let mut row =
            vec![Cell::foreign(&s.server), Cell::count(s.tool_count), Cell::count(s.tokens), share(s.tokens)];
        row.extend(has_instructions.then(|| Cell::count(s.instruction_tokens)));
        row
    });
    if has_instructions {
        doc.table(&["server", "tools", "tokens", "share", "in instructions"], servers);
    } else {
        doc.table(&["server", "tools", "tokens", "share"], servers);
    }
    let tools = tax.tools.iter().take(if all { most } else { SHOWN_TOOLS });
    let row = |tool: &ToolTax| {
        let dearest =
            tool.dearest_parameter.iter().flat_map(|it| [Cell::foreign(&it.name), Cell::count(it.tokens)]);
        [Cell::foreign(&tool.id), Cell::count(tool.tokens), share(tool.tokens)]
            .into_iter()
            .chain(dearest)
            .collect()
    };
    doc.table(&["tool", "tokens", "share", "dearest parameter", "tokens"], tools.map(row));
}

fn new_findings(doc: &mut Document, audit: &Audit, most: usize) {
    let new = Vec::from_iter(audit.findings.iter().filter(|finding| finding.is_new == Some(true)));
    if !new.is_empty() {
        doc.heading(counted(new.len(), "new finding"));
    }
    for finding in new.iter().take(most) {
        doc.item(item(finding).into_iter().chain([format!(" [{}]", finding.rule).into()]));
    }
    if new.len() > most {
        doc.line("`--all` lists the rest.");
    }
}

/// The rules that found something, and each finding if they are few or `all` are wanted.
pub fn findings(doc: &mut Document, audit: &Audit, all: bool) {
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
            doc.item(item(finding));
        }
    }
}

fn item(finding: &Finding) -> Vec<Cell> {
    let file = finding.file.as_ref().zip(finding.line).map(|(file, line)| format!("{file}:{line}: "));
    let place = format!("{}{} {}", file.unwrap_or_default(), finding.tool, finding.pointer);
    let fix = finding.fix.iter().flat_map(|fix| [" Fix: ".into(), Cell::foreign(&text::clip(fix, 300))]);
    let message = format!("{}.", finding.message.trim_end_matches('.'));
    [Cell::foreign(&place), ": ".into(), Cell::foreign(&message)].into_iter().chain(fix).collect()
}
