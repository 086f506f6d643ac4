//! Search at 17,000 and 250,000 generated tools, beside the bare model runs that the same queries need.
//! The vectors are random stand-ins, which cost as much to scan as real ones.
//!
//! `cargo bench --bench scale -- [QUERIES [SOURCE]]` repeats the tools of SOURCE, or else the examples.

#![allow(clippy::unwrap_used, clippy::print_stdout, missing_docs)]

mod support;

use std::sync::Arc;
use std::time::{Duration, Instant};

use toolcrib_index::{Index, Vectors};

fn stand_in(tool: usize, dimensions: usize) -> Vec<f32> {
    let mut bytes = vec![0; dimensions];
    blake3::Hasher::new().update(&tool.to_le_bytes()).finalize_xof().fill(&mut bytes);
    let length = bytes.iter().map(|&byte| (f32::from(byte) - 127.5).powi(2)).sum::<f32>().sqrt();
    bytes.into_iter().map(|byte| (f32::from(byte) - 127.5) / length).collect()
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let started = Instant::now();
    (work(), started.elapsed())
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// On Linux.
fn peak_mebibytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}

fn main() {
    let arguments = support::arguments();
    let (model, queries) = (Arc::new(support::model()), support::queries(arguments.first()));
    toolcrib_catalog::tokens::preload();
    println!(
        "| tools | build, s | search p50, ms | bare model p50, ms | ratio | peak MiB |\n|--:|--:|--:|--:|--:|--:|"
    );
    for size in [17_000, 250_000] {
        let catalog = Arc::new(support::repeated(arguments.get(1), size));
        let (index, built) = timed(|| Index::build(catalog).unwrap());
        let vectors =
            Vectors::new(model.dimensions(), (0..size).map(|tool| stand_in(tool, model.dimensions())));
        let index = index.with_vectors(model.clone(), vectors);
        let measure = |query: &String| {
            let (ranking, search) = timed(|| index.rank(query, None, 20).unwrap());
            (search, timed(|| ranking.steps.iter().for_each(|step| drop(model.embed(step)))).1)
        };
        let (searches, runs) = queries.iter().cycle().take(queries.len().max(300)).map(measure).unzip();
        let (search, run, peak) = (median(searches), median(runs), peak_mebibytes().unwrap_or_default());
        println!(
            "| {size} | {:.1} | {search:.2} | {run:.2} | {:.2} | {peak} |",
            built.as_secs_f64(),
            search / run
        );
    }
}
