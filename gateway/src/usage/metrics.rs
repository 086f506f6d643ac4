//! Counts for Prometheus. Every label comes from a fixed list, so none names a tool, a server or a caller.
//!
//! They are global because, like the log, they describe the process.

use std::sync::LazyLock;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use serde::Serialize;
use toolcrib_index::Answer;
use toolcrib_index::usage::Outcome;

type Counters = Family<[(&'static str, String); 1], Counter>;

static SEARCHES: LazyLock<Counters> = LazyLock::new(Family::default);
static ANSWER_TOKENS: LazyLock<Counter> = LazyLock::new(Counter::default);
static CALLS: LazyLock<Counters> = LazyLock::new(Family::default);

/// Adds the counts of searches and calls to `registry`.
pub fn register(registry: &mut Registry) {
    registry.register("searches", "Searches, by how well the catalog answered", SEARCHES.clone());
    registry.register("answer_tokens", "o200k tokens in their answers", ANSWER_TOKENS.clone());
    registry.register("calls", "Calls of tools, by how they ended", CALLS.clone());
}

pub(crate) fn searched(answer: &Answer) {
    SEARCHES.get_or_create(&[("match", name(answer.ranking.verdict))]).inc();
    ANSWER_TOKENS.inc_by(answer.tokens as u64);
}

pub(crate) fn called(outcome: Outcome) {
    CALLS.get_or_create(&[("outcome", name(outcome))]).inc();
}

/// As the usage log spells it.
fn name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
