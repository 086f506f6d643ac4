//! Counts for Prometheus. Every label comes from a fixed list, so none names a tool, a server or a caller.
//!
//! They are global because, like the log, they are written from everywhere and describe the process.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use serde::Serialize;
use toolcrib_index::Answer;
use toolcrib_index::usage::Outcome;

pub const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// From a search by words to a call that times out.
const SECONDS: [f64; 13] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

type By<const LABELS: usize, M> = Family<[(&'static str, String); LABELS], M>;

static REQUESTS: LazyLock<By<2, Counter>> = LazyLock::new(Family::default);
static DURATIONS: LazyLock<By<1, Histogram>> =
    LazyLock::new(|| Family::new_with_constructor(|| Histogram::new(SECONDS)));
static SEARCHES: LazyLock<By<1, Counter>> = LazyLock::new(Family::default);
static ANSWER_TOKENS: LazyLock<Counter> = LazyLock::new(Counter::default);
static CALLS: LazyLock<By<1, Counter>> = LazyLock::new(Family::default);

/// Counts an HTTP request. `route` is a pattern, never a path.
pub fn answered(route: &str, status: u16, elapsed: Duration) {
    REQUESTS.get_or_create(&[("route", route.to_owned()), ("status", status.to_string())]).inc();
    DURATIONS.get_or_create(&[("route", route.to_owned())]).observe(elapsed.as_secs_f64());
}

pub fn searched(answer: &Answer) {
    SEARCHES.get_or_create(&[("match", name(answer.ranking.verdict))]).inc();
    ANSWER_TOKENS.inc_by(answer.tokens as u64);
}

pub fn called(outcome: Outcome) {
    CALLS.get_or_create(&[("outcome", name(outcome))]).inc();
}

/// As the usage log spells it.
fn name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

/// The counts so far, then these gauges: each a name, its meaning and its value now.
pub fn text(gauges: &[(&str, &str, usize)]) -> String {
    let mut registry = Registry::with_prefix("toolcrib");
    registry.register("http_requests", "HTTP requests that were answered", REQUESTS.clone());
    registry.register("http_request_duration_seconds", "Time until the reply began", DURATIONS.clone());
    registry.register("searches", "Searches, by how well the catalog answered", SEARCHES.clone());
    registry.register("answer_tokens", "o200k tokens in their answers", ANSWER_TOKENS.clone());
    registry.register("calls", "Calls of tools, by how they ended", CALLS.clone());
    for &(name, meaning, value) in gauges {
        registry.register(name, meaning, ConstGauge::new(value as i64));
    }
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
    text
}
