//! Bare model runs on all cores, for the queries of a file: the most that a server could answer.

#![allow(clippy::unwrap_used, clippy::print_stdout, missing_docs)]

mod support;

use std::time::Instant;

use rayon::prelude::*;

fn main() {
    let (model, queries) = (support::model(), support::queries(support::arguments().first()));
    let started = Instant::now();
    queries.par_iter().for_each(|query| drop(model.embed(query).unwrap()));
    println!("{{\"runs_per_second\": {:.1}}}", queries.len() as f64 / started.elapsed().as_secs_f64());
}
