//! `toolcrib audit` as a whole command, beside the least that any honest count must do: load tiktoken
//! and count the same JSON once. `TOOLCRIB_BENCH_CATALOG` names a catalog in place of the generated one.

#![allow(clippy::unwrap_used, missing_docs)]

mod support;

use std::hint::black_box;
use std::path::Path;

use criterion::{Criterion, criterion_group, criterion_main};
use toolcrib_catalog::{Source, Tool};

fn auditing(criterion: &mut Criterion) {
    let catalog = match std::env::var("TOOLCRIB_BENCH_CATALOG") {
        Ok(path) => toolcrib_catalog::read(&[Source::parse(&path)]).unwrap().catalog,
        Err(_) => support::repeated(None, 1_000),
    };
    let folder = tempfile::tempdir().unwrap();
    for copy in 0..10 {
        for (server, tools) in catalog.servers() {
            let lines: Vec<_> = tools.iter().map(|&tool| catalog.tools()[tool].json()).collect();
            let copies = folder.path().join(copy.to_string());
            std::fs::create_dir_all(&copies).unwrap();
            std::fs::write(copies.join(format!("{server}{copy}.jsonl")), lines.join("\n")).unwrap();
        }
    }
    let json: String = catalog.tools().iter().map(Tool::json).collect();
    let audit = |path: &Path| support::run(&["audit", "--model", "claude-opus-5", path.to_str().unwrap()]);

    let mut group = criterion.benchmark_group("audit");
    group.sample_size(10);
    group.bench_function("load tiktoken and count", |b| {
        b.iter_with_large_drop(|| {
            let vocabulary = tiktoken_rs::o200k_base().unwrap();
            black_box(vocabulary.count_ordinary(&json));
            vocabulary
        });
    });
    group.bench_function("the catalog", |b| b.iter(|| audit(&folder.path().join("0"))));
    group.bench_function("ten times the catalog", |b| b.iter(|| audit(folder.path())));
}

criterion_group!(benches, auditing);
criterion_main!(benches);
