//! How a model did under each variant of a lab.

use std::collections::BTreeMap;

use toolcrib_catalog::text::{self, counted};

use super::{Cell, Document, page};
use crate::lab::{LabReport, VariantResult};

const CAUSES_SHOWN: usize = 3;

/// The report as a page that needs no other file and no network.
pub fn html(report: &LabReport) -> anyhow::Result<String> {
    Ok(page::LAB.render(report)?)
}

pub fn document(report: &LabReport) -> Document {
    let mut doc = Document::default();
    let (tasks, variants) = (report.tasks.len(), &report.variants);
    doc.heading("Tasks done");
    doc.paragraph([Cell::foreign(&report.model), format!(" on {}.", counted(tasks, "task")).into()]);
    let header = ["variant", "done", "success", "95% interval", "better", "worse", "McNemar p"];
    doc.table(&header, variants.iter().map(|variant| success_row(variant, tasks)));
    for variant in variants.iter().skip(1) {
        doc.item([Cell::foreign(&variant.name), verdict(variant).into()]);
    }
    if !report.unfinished.is_empty() {
        let left_out = counted(report.unfinished.len(), "task");
        doc.line(format!("Left out: {left_out} that not every variant has finished."));
    }

    doc.heading("Calls");
    let header = [
        "variant",
        "done at first try",
        "done after an error",
        "found, not called",
        "called wrongly",
        "not recovered",
    ];
    doc.table(&header, variants.iter().map(calls_row));
    for (at, variant) in variants.iter().enumerate() {
        let mut causes = BTreeMap::<_, usize>::new();
        for cause in report.tasks.iter().filter_map(|task| task.trials[at].failure.as_ref()) {
            *causes.entry(cause).or_default() += 1;
        }
        let mut causes = Vec::from_iter(causes);
        causes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        for (cause, count) in causes.into_iter().take(CAUSES_SHOWN) {
            let failed = format!(" failed {}: ", counted(count, "task"));
            doc.item([Cell::foreign(&variant.name), failed.into(), Cell::foreign(cause)]);
        }
    }

    doc.heading("Billed");
    let cost = variants.iter().any(|variant| variant.cost.is_some()).then_some("cost");
    let header =
        ["variant", "requests", "input tokens", "output tokens"].into_iter().chain(cost).chain(["setup"]);
    doc.table(&Vec::from_iter(header), variants.iter().map(billed_row));
    let estimated: usize = variants.iter().map(|variant| variant.billed.estimated_requests).sum();
    if estimated > 0 {
        doc.line(format!(
            "The endpoint gave no figures for {}, so those are estimates.",
            counted(estimated, "request")
        ));
    }
    doc
}

fn success_row(variant: &VariantResult, tasks: usize) -> Vec<Cell> {
    let interval = variant.success.map(|share| format!("{:.0} to {:.0}", share.low, share.high));
    let mut row = vec![
        Cell::foreign(&variant.name),
        part_of(variant.succeeded, tasks),
        Cell::percent(variant.succeeded, tasks),
        Cell::Number(interval.unwrap_or_default()),
    ];
    row.extend(match &variant.against_baseline {
        Some(test) => {
            let p_value =
                if test.p_value < 0.001 { "<0.001".to_owned() } else { format!("{:.3}", test.p_value) };
            [Cell::count(test.better.len()), Cell::count(test.worse.len()), Cell::Number(p_value)]
        }
        None => ["", "", ""].map(Cell::from),
    });
    row
}

fn verdict(variant: &VariantResult) -> &'static str {
    match &variant.against_baseline {
        Some(test) if test.p_value < 0.05 && test.better.len() > test.worse.len() => {
            " does better than the baseline, which is unlikely to be chance."
        }
        Some(test) if test.p_value < 0.05 => " does worse than the baseline, which is unlikely to be chance.",
        Some(test) if test.better.len() + test.worse.len() > 0 => {
            " differs from the baseline, but that could be chance."
        }
        _ => " did the same tasks as the baseline.",
    }
}

fn calls_row(variant: &VariantResult) -> Vec<Cell> {
    let failures = variant.failures;
    let kinds = [failures.found_not_called, failures.called_wrongly, failures.not_recovered].map(Cell::count);
    let done = [Cell::count(variant.first_try), part_of(variant.recovered, variant.had_error)];
    [Cell::foreign(&variant.name)].into_iter().chain(done).chain(kinds).collect()
}

fn billed_row(variant: &VariantResult) -> Vec<Cell> {
    let billed = variant.billed;
    let counts = [billed.requests, billed.input_tokens, billed.output_tokens].map(Cell::count);
    let cost = variant.cost.map(|cost| Cell::Number(format!("{cost:.4}")));
    [Cell::foreign(&variant.name)]
        .into_iter()
        .chain(counts)
        .chain(cost)
        .chain([Cell::foreign(&variant.setup)])
        .collect()
}

fn part_of(part: usize, whole: usize) -> Cell {
    Cell::Number(format!("{} of {}", text::thousands(part), text::thousands(whole)))
}
