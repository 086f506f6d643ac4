//! The pruning for a terminal or a pull request: one screen, unless everything is asked for.

use std::collections::{BTreeMap, HashSet};

use toolcrib_audit::overlap::Relation;
use toolcrib_audit::prune::{CoveredServer, DroppedTool, KeepReason, NamedPair, Pruning};
use toolcrib_catalog::text::{self, counted, thousands};
use toolcrib_index::eval::Comparison;

use super::{Cell, Document};

/// How many rows of a list the summary shows.
const FEW: usize = 5;

/// `all` lists every server, drop and pair, with reasons.
pub fn document(pruning: &Pruning, all: bool) -> Document {
    let mut doc = Document::default();
    let (tools, servers) = (counted(pruning.tool_count, "tool"), counted(pruning.server_count, "server"));
    doc.heading(format!("Overlap among {tools} on {servers}"));
    if pruning.drops.is_empty() {
        doc.line(format!("Nothing to drop at confidence {:.2}.", pruning.threshold));
    } else {
        let (count, saved) = (counted(pruning.drops.len(), "tool"), thousands(pruning.tokens_saved));
        let share = 100.0 * pruning.tokens_saved as f64 / pruning.total_tokens as f64;
        let saving = format!("Dropping {count} saves {saved} tokens ({share:.1}%) a request on ");
        doc.paragraph([saving.into(), Cell::foreign(&pruning.model), ".".into()]);
    }
    if let Some(comparison) = &pruning.recall {
        recall(&mut doc, comparison);
    }
    covered_servers(&mut doc, &pruning.servers, all);
    if all {
        groups(&mut doc, pruning);
    } else {
        dearest_groups(&mut doc, pruning);
    }
    left_alone(&mut doc, pruning, all);
    if !all && !pruning.pairs.is_empty() {
        doc.line("Use `--all` or `--format html` for reasons, `--plan FILE` to review, `--out FILE` to write the rest.");
    }
    doc
}

fn recall(doc: &mut Document, comparison: &Comparison) {
    let Comparison { shared, before: Some(before), after: Some(after), better, worse, .. } = comparison
    else {
        return doc.line("No query has a labelled tool, so there is no recall to compare.");
    };
    let (before, after, better) = (before.percent, after.percent, better.len());
    let change = format!(
        "Recall@5 goes from {before:.1}% to {after:.1}%. Of {shared} labelled, {better} got better and {} worse",
        worse.len()
    );
    let ids: Vec<_> = worse.iter().map(|id| id.as_str().map_or_else(|| id.to_string(), Into::into)).collect();
    let which = (!ids.is_empty()).then(|| [": ".into(), Cell::foreign(&text::some_of(&ids, FEW))]);
    doc.paragraph([change.into()].into_iter().chain(which.into_iter().flatten()).chain([".".into()]));
}

/// "Title", or "Title (5 of 80)".
fn title(title: &str, count: usize, all: bool) -> String {
    if all || count <= FEW { title.to_owned() } else { format!("{title} ({FEW} of {})", thousands(count)) }
}

fn covered_servers(doc: &mut Document, servers: &[CoveredServer], all: bool) {
    if servers.is_empty() {
        return;
    }
    doc.heading(title("Servers that you could remove", servers.len(), all));
    let row = |server: &CoveredServer| {
        let covered = Cell::Number(format!("{} of {}", server.covered, server.tool_count));
        vec![
            Cell::foreign(&server.server),
            Cell::foreign(&some(&server.by, 1, all)),
            covered,
            Cell::count(server.tokens),
            losses(server, all),
        ]
    };
    let shown = servers.iter().take(if all { usize::MAX } else { FEW });
    doc.table(&["server", "covered by", "tools", "tokens", "you would lose"], shown.clone().map(row));
    if let Some(copy) = shown.clone().find(|server| server.identical) {
        let (server, by) = (&copy.server, copy.by.concat());
        doc.paragraph([
            Cell::foreign(server),
            " and ".into(),
            Cell::foreign(&by),
            " are identical. If they are separate instances, such as staging and production, keep both: "
                .into(),
            Cell::foreign(&format!("--keep '{server}__*' --keep '{by}__*'")),
        ]);
    }
}

fn some(names: &[String], few: usize, all: bool) -> String {
    text::some_of(names, if all { names.len() } else { few })
}

fn losses(server: &CoveredServer, all: bool) -> Cell {
    let CoveredServer { lost, unsure, lost_parameters, .. } = server;
    let unsure_tools = if all { unsure.join(", ") } else { counted(unsure.len(), "tool") };
    let parts = [
        (!lost.is_empty()).then(|| some(lost, 2, all)),
        (!unsure.is_empty()).then(|| format!("perhaps {unsure_tools}")),
        (!lost_parameters.is_empty()).then(|| counted(lost_parameters.len(), "parameter")),
    ];
    match Vec::from_iter(parts.into_iter().flatten()).join("; ") {
        losses if losses.is_empty() => "nothing".into(),
        losses => Cell::foreign(&losses),
    }
}

fn dearest_groups(doc: &mut Document, pruning: &Pruning) {
    if pruning.groups.is_empty() {
        return;
    }
    doc.heading(title("Tools to keep in place of others", pruning.groups.len(), false));
    let rows = pruning.groups.iter().take(FEW).map(|group| {
        let drops = Cell::foreign(&text::some_of(&group.drops, 1));
        vec![Cell::foreign(&group.keep), drops, Cell::count(group.tokens_saved), group.why.as_str().into()]
    });
    doc.table(&["keep", "drop", "tokens", "because"], rows);
    match pruning.drops.iter().filter(|drop| !drop.lost_parameters.is_empty()).count() {
        0 => {}
        count => {
            doc.line(format!("{} would lose parameters that the kept tool lacks.", counted(count, "drop")))
        }
    }
}

fn groups(doc: &mut Document, pruning: &Pruning) {
    let drops: BTreeMap<_, &DroppedTool> = pruning.drops.iter().map(|drop| (&drop.id, drop)).collect();
    if !drops.is_empty() {
        doc.heading("Tools to keep in place of others");
    }
    for group in &pruning.groups {
        let why = format!(": {}. Saves {}.", group.why, counted(group.tokens_saved, "token"));
        doc.paragraph(["Keep ".into(), Cell::foreign(&group.keep), why.into()]);
        for drop in group.drops.iter().map(|id| drops[id]) {
            let lost = (!drop.lost_parameters.is_empty())
                .then(|| [". Loses ".into(), Cell::foreign(&drop.lost_parameters.join(", "))]);
            let runs =
                ["drop ".into(), Cell::foreign(&drop.id), ". ".into(), Cell::foreign(&drop.evidence())];
            doc.item(runs.into_iter().chain(lost.into_iter().flatten()).chain([".".into()]));
        }
    }
}

/// What overlaps and still stays: a count of each kind, and with `all` its members.
fn left_alone(doc: &mut Document, pruning: &Pruning, all: bool) {
    let dropped: HashSet<_> = pruning.drops.iter().map(|drop| &drop.id).collect();
    let pairs = |wanted: &dyn Fn(&NamedPair) -> bool| -> Vec<_> {
        let remains = |pair: &&NamedPair| !dropped.contains(&pair.a) && !dropped.contains(&pair.b);
        // The summary only counts them.
        let runs = |one| if all { pair(one) } else { Vec::new() };
        pruning.pairs.iter().filter(|pair| wanted(pair)).filter(remains).map(runs).collect()
    };
    let mut kinds = Vec::new();
    let mut held = BTreeMap::<_, Vec<_>>::new();
    for tool in &pruning.held {
        let mut runs = vec![Cell::foreign(&tool.id), ", covered by ".into(), Cell::foreign(&tool.covered_by)];
        if !tool.gaps.is_empty() {
            runs.extend([", which ".into(), Cell::foreign(&tool.gaps.join("; "))]);
        }
        held.entry(tool.why).or_default().push(runs);
    }
    kinds.extend(held.into_iter().map(|(why, tools)| ("covered tool", keep_reason(why).to_owned(), tools)));
    let apart = pairs(&|pair| pair.access_differs);
    kinds.push(("pair", "that do one job with another account or on other data".to_owned(), apart));
    let is_overlap = |pair: &NamedPair| pair.relation != Relation::Analog && !pair.access_differs;
    let doubtful = pairs(&|pair| is_overlap(pair) && pair.confidence < pruning.threshold);
    kinds.push(("likely overlap", format!("under --threshold {:.2}", pruning.threshold), doubtful));
    let confusable = pairs(&|pair| pair.confusable);
    kinds.push(("pair", "on different systems that the text does not tell apart".to_owned(), confusable));
    let families = pruning.families.iter().map(|family| {
        let rest = format!(" ({}): ", counted(family.tokens, "token"));
        let (first, values) = (text::some_of(&family.members, 1), family.varying.join(", "));
        vec![Cell::foreign(&first), rest.into(), Cell::foreign(&values)]
    });
    kinds.push((
        "set",
        "of near-identical tools that one tool with an enum could replace".to_owned(),
        families.collect(),
    ));

    kinds.retain(|(.., members)| !members.is_empty());
    if !all && !kinds.is_empty() {
        doc.heading("Left as they are");
    }
    for (noun, rest, members) in kinds {
        let summary = format!("{} {rest}", counted(members.len(), noun));
        if all {
            doc.heading(summary);
            members.into_iter().for_each(|runs| doc.item(runs));
        } else {
            doc.item([summary.into()]);
        }
    }
}

fn pair(pair: &NamedPair) -> Vec<Cell> {
    let joint = if pair.relation == Relation::Subsumed { " within " } else { " and " };
    let (confidence, reasons) = (format!(", {:.2}: ", pair.confidence), pair.reasons.join("; "));
    vec![
        Cell::foreign(&pair.a),
        joint.into(),
        Cell::foreign(&pair.b),
        confidence.into(),
        Cell::foreign(&reasons),
    ]
}

fn keep_reason(why: KeepReason) -> &'static str {
    match why {
        KeepReason::Keep => "spared by --keep",
        KeepReason::Plan => "that the plan keeps",
        KeepReason::Preferred => "of a preferred server",
        KeepReason::Instance => "of a server with several instances; --prefer one to merge them",
        KeepReason::Deprecated => "whose replacement is deprecated",
        KeepReason::NoSchema => "whose replacement has no schema",
        KeepReason::ReadOnly => "marked read-only, whose replacement is not",
        KeepReason::Destructive => "whose replacement is marked otherwise as to being destructive",
        KeepReason::Arguments => "whose replacement does not take all the same arguments",
        KeepReason::Chain => "whose replacement is covered in its turn",
        KeepReason::Stateful => "that can go only with the whole server, whose state they work on",
    }
}
