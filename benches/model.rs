//! Bare model runs on all cores, for the queries of a file: the most that a server could answer.

#![allow(clippy::unwrap_used, clippy::print_stdout, missing_docs)]

mod support;

use std::time::Instant;

fn main() {
    let (model, queries) = (support::model(), support::queries(support::arguments().first()));
    let started = Instant::now();
    // One more caller than cores, so that no core waits for a run to be handed over.
    let (model, callers) = (&model, rayon::current_num_threads() + 1);
    std::thread::scope(|scope| {
        for share in queries.chunks(queries.len().div_ceil(callers)) {
            scope.spawn(move || share.iter().for_each(|query| drop(model.embed(query).unwrap())));
        }
    });
    println!("{{\"runs_per_second\": {:.1}}}", queries.len() as f64 / started.elapsed().as_secs_f64());
}
