//! `toolcrib prune --lexical` as a whole command, on 20,000 generated tools and on ten times as many.

#![allow(clippy::unwrap_used, missing_docs)]

mod support;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use serde_json::json;

const VERBS: [[&str; 2]; 5] =
    [["create", "add"], ["get", "fetch"], ["list", "list"], ["update", "edit"], ["delete", "remove"]];
const TOOLS_A_SERVER: usize = 20;

/// A pronounceable word for each number.
fn word(number: usize) -> String {
    const SYLLABLES: [&str; 10] = ["ba", "ce", "di", "fo", "gu", "ka", "lo", "mi", "nu", "ro"];
    format!("{number:03}").bytes().map(|digit| SYLLABLES[usize::from(digit - b'0')]).collect()
}

/// Each product has four servers: its own, a clone, a rewording, and one with other tools. Products share
/// their nouns, so that there are analogs and siblings as well as duplicates.
fn tool(number: usize) -> String {
    let (server, place) = (number / TOOLS_A_SERVER, number % TOOLS_A_SERVER);
    let (product, variant) = (server / 4, server % 4);
    let seed = product * 8 + place / VERBS.len() + if variant == 3 { 4 } else { 0 };
    let (noun, field, product) =
        (word(seed * 7919 % 2_003), word(seed * 104_729 % 499), word(10_000 + product));
    let verb = VERBS[place % VERBS.len()][usize::from(variant == 2)];
    let properties = json!({format!("{noun}_id"): {"type": "string"}, &field: {"type": "string"}});
    let definition = json!({
        "server": format!("{product}-{}", ["main", "fork", "lite", "extra"][variant]),
        "name": format!("{verb}_{noun}"),
        "description": format!("{verb} a {noun} in {product}, with its {field}."),
        "inputSchema": {"type": "object", "properties": properties, "required": [format!("{noun}_id")]},
    });
    format!("{definition}\n")
}

fn pruning(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("prune");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for size in [20_000, 200_000] {
        let path = folder.path().join(format!("{size}.jsonl"));
        std::fs::write(&path, String::from_iter((0..size).map(tool))).unwrap();
        let prune = || support::run(&["prune", "--lexical", path.to_str().unwrap()]);
        group.bench_function(BenchmarkId::new("lexical", size), |b| b.iter(prune));
    }
}

criterion_group!(benches, pruning);
criterion_main!(benches);
