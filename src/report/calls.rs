//! How a model's recorded calls went.

use crate::eval::recorded_calls::{Failures, Score};
use toolcrib_catalog::text::counted;

use super::{Cell, Document};

pub fn document(score: &Score) -> Document {
    let mut doc = Document::default();
    doc.heading(format!("Recorded calls, for {} of the queries", score.queries));
    let kinds = |f: &Failures| [f.found_not_called, f.called_wrongly, f.not_recovered];
    let row = |name: Cell, failures: &Failures| {
        [name, Cell::count(failures.calls)].into_iter().chain(kinds(failures).map(Cell::count)).collect()
    };
    let failing = score.tools.iter().filter(|(_, failures)| kinds(failures) != [0; 3]);
    let rows = failing
        .map(|(id, failures)| row(Cell::foreign(id), failures))
        .chain([row("all tools".into(), &score.total)]);
    doc.table(&["tool", "calls", "found, not called", "called wrongly", "not recovered"], rows);
    if !score.unmatched.is_empty() {
        doc.line(format!("Left out: {} whose id no query has.", counted(score.unmatched.len(), "recording")));
    }
    doc
}
