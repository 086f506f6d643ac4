//! Indexing and search at 1,000 and 17,000 tools, each beside a peer in the same run: tantivy's own
//! BM25 for words, and the bare model run for meaning. `docs/performance.md` says how to run it.

#![allow(clippy::unwrap_used, missing_docs)]

mod support;

use std::hint::black_box;
use std::ops::ControlFlow;
use std::sync::Arc;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use tantivy::collector::TopDocs;
use tantivy::query::BooleanQuery;
use tantivy::schema::{Schema, TEXT};
use tantivy::{IndexWriter, Term, doc};
use toolcrib_catalog::{Catalog, text};
use toolcrib_index::{Index, Request, VectorCache, Vectors};

const SIZES: [usize; 2] = [1_000, 17_000];

fn plain_tantivy(catalog: &Catalog) -> tantivy::Index {
    let mut schema = Schema::builder();
    let body = schema.add_text_field("body", TEXT);
    let index = tantivy::Index::create_in_ram(schema.build());
    let mut writer: IndexWriter = index.writer(50 << 20).unwrap();
    for tool in catalog.tools() {
        writer.add_document(doc!(body => tool.json())).unwrap();
    }
    writer.commit().unwrap();
    index
}

fn indexing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("index");
    group.sample_size(10);
    for size in SIZES {
        let catalog = Arc::new(support::repeated(None, size));
        group
            .bench_function(BenchmarkId::new("toolcrib", size), |b| b.iter(|| Index::build(catalog.clone())));
        group.bench_function(BenchmarkId::new("plain tantivy", size), |b| b.iter(|| plain_tantivy(&catalog)));
    }
}

fn searching(criterion: &mut Criterion) {
    let (model, queries) = (Arc::new(support::model()), support::queries(None));
    let mut group = criterion.benchmark_group("search");
    group.sample_size(20);
    for size in SIZES {
        let lexical = Index::build(Arc::new(support::repeated(None, size))).unwrap();
        let mut cache = VectorCache::open(env!("CARGO_TARGET_TMPDIR").as_ref(), &model).unwrap();
        let tools = lexical.catalog().tools();
        let vectors = Vectors::embed(tools, &model, Some(&mut cache), &|_, _| ControlFlow::Continue(()));
        let hybrid = lexical.with_vectors(model.clone(), vectors.unwrap().unwrap());
        let peer = plain_tantivy(lexical.catalog()).reader().unwrap().searcher();
        let body = peer.schema().get_field("body").unwrap();

        let mut measure = |name: &str, search: &dyn Fn(&str)| {
            let mut next = queries.iter().cycle();
            group.bench_function(BenchmarkId::new(name, size), |b| b.iter(|| search(next.next().unwrap())));
        };
        measure("words", &|query| drop(black_box(lexical.rank(query, None, 20))));
        measure("plain tantivy", &|query| {
            let terms = text::words(query).iter().map(|word| Term::from_field_text(body, word)).collect();
            let top = TopDocs::with_limit(20).order_by_score();
            drop(black_box(peer.search(&BooleanQuery::new_multiterms_query(terms), &top)));
        });
        measure("words and meaning", &|query| drop(black_box(hybrid.rank(query, None, 20))));
        measure("bare model", &|query| drop(black_box(model.embed(query))));
        measure("whole answer", &|query| {
            drop(black_box(hybrid.find(&Request { query: query.to_owned(), ..Request::default() })));
        });
    }
}

criterion_group!(benches, indexing, searching);
criterion_main!(benches);
