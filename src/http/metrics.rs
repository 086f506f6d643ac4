//! The text of `/metrics`, and the counts of HTTP requests in it.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

pub const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// From a search by words to a call that times out.
const SECONDS: [f64; 13] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

type By<const LABELS: usize, M> = Family<[(&'static str, String); LABELS], M>;

static REQUESTS: LazyLock<By<2, Counter>> = LazyLock::new(Family::default);
static DURATIONS: LazyLock<By<1, Histogram>> =
    LazyLock::new(|| Family::new_with_constructor(|| Histogram::new(SECONDS)));

/// Counts an HTTP request. `route` is a pattern, never a path.
pub fn answered(route: &str, status: u16, elapsed: Duration) {
    REQUESTS.get_or_create(&[("route", route.to_owned()), ("status", status.to_string())]).inc();
    DURATIONS.get_or_create(&[("route", route.to_owned())]).observe(elapsed.as_secs_f64());
}

/// The counts so far, then these gauges: each a name, its meaning and its value now.
pub fn text(gauges: &[(&str, &str, usize)]) -> String {
    let mut registry = Registry::with_prefix("toolcrib");
    registry.register("http_requests", "HTTP requests that were answered", REQUESTS.clone());
    registry.register("http_request_duration_seconds", "Time until the reply began", DURATIONS.clone());
    toolcrib_gateway::usage::metrics::register(&mut registry);
    for &(name, meaning, value) in gauges {
        registry.register(name, meaning, ConstGauge::new(value as i64));
    }
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
    text
}
