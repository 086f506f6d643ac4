//! `/healthz`, `/readyz` and `/metrics`. They answer even when the server is full.

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Extension, Json, Router};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::api::ApiError;
use super::limits::Capacity;
use super::metrics;
use toolcrib_gateway::Gateway;
use toolcrib_gateway::access::Caller;

pub(super) const ROUTES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

#[derive(Clone)]
pub(super) struct Health {
    pub gateway: Gateway,
    pub capacity: Capacity,
    pub draining: CancellationToken,
}

impl Health {
    /// For a balancer, which has no token. They say nothing of the catalog.
    pub fn probes(&self) -> Router {
        let routes = Router::new().route("/healthz", get(async || Json(json!({"status": "ok"}))));
        routes.route("/readyz", get(ready)).with_state(self.clone())
    }

    pub fn metrics(&self) -> Router {
        Router::new().route("/metrics", get(scrape)).with_state(self.clone())
    }
}

/// A store that is down does not fail it: that would take every replica out, and search with them.
async fn ready(State(health): State<Health>) -> impl IntoResponse {
    let (code, status) = if health.draining.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining")
    } else {
        (StatusCode::OK, "ready")
    };
    let ranking = if health.gateway.ranks_by_meaning() { "hybrid" } else { "lexical" };
    let store = health.gateway.store().is_up().map_or("local", |is_up| if is_up { "up" } else { "down" });
    (code, Json(json!({"status": status, "ranking": ranking, "store": store})))
}

/// The catalog is counted within the scraper's scope.
async fn scrape(
    State(health): State<Health>,
    Extension(caller): Extension<Caller>,
) -> Result<impl IntoResponse, ApiError> {
    let (view, registry) = (health.gateway.view(&caller).await?, health.gateway.registry());
    let servers = registry.upstreams.values().filter(|upstream| view.shows(upstream.name()));
    let failing = servers.filter(|upstream| upstream.state().fault.is_some()).count();
    let mut gauges = vec![
        (
            "http_requests_in_flight",
            "Requests that count towards --max-requests",
            health.capacity.in_flight(),
        ),
        ("tools", "Tools on offer", view.catalog().tools().len()),
        ("servers_failing", "Live servers that are down or need a login", failing),
        ("ranking_by_meaning", "Whether the model and the vectors are ready", view.index.is_hybrid().into()),
    ];
    gauges.extend(
        health
            .gateway
            .store()
            .is_up()
            .map(|is_up| ("store_up", "Whether the shared store answers", is_up.into())),
    );
    Ok(([(CONTENT_TYPE, metrics::MEDIA_TYPE)], metrics::text(&gauges)))
}
