//! What `eval --fit` found, as text.

use std::path::Path;

use toolcrib_index::WEIGHTS_FILE;
use toolcrib_index::eval::{FitReport, FitScores};

/// `output` is where the weights were written.
pub fn to_text(report: &FitReport, output: &Path) -> String {
    let order = group(report.order, "it needs at least four queries that a tool answers");
    let verdict =
        group(report.verdict, "it needs several queries that no tool answers, among those that one does");
    format!(
        "Order of the results: {order}\nStrong, weak or none: {verdict}\n\n\
         Wrote {}. Check it with --weights, or use it as {WEIGHTS_FILE} in the model's folder.",
        output.display()
    )
}

fn group(scores: Option<FitScores>, needs: &str) -> String {
    let Some(FitScores { training, held_out, accepted }) = scores else {
        return format!("not fitted; {needs}.");
    };
    let change = |[before, after]: [f64; 2]| format!("{before:.1} to {after:.1}");
    let outcome = if accepted { "fitted" } else { "left as it was" };
    format!(
        "{outcome}. The fit moved its queries from {}, and those held out from {}.",
        change(training),
        change(held_out)
    )
}
