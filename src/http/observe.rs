//! A line in the log and a count in the metrics for each request.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;

use super::metrics;
use crate::terminal;

/// Nothing that the client wrote is kept: a route is its pattern, without the ids in it or the query.
pub(super) async fn request(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
    let route = route.filter(|route| !super::api::NO_ROUTE.contains(route)).unwrap_or("other");
    // As the OpenAPI document writes it.
    let route = &*route.replace("{*", "{");
    let known = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
    let method = known.into_iter().find(|known| request.method() == *known).unwrap_or("other");

    let response = next.run(request).await;

    let (status, elapsed) = (response.status().as_u16(), started.elapsed());
    metrics::answered(route, status, elapsed);
    if !(super::health::ROUTES.contains(&route) && status == 200) {
        let millis = elapsed.as_micros() as f64 / 1e3;
        tracing::info!(target: terminal::REQUESTS, method, route, status, millis, "request");
    }
    response
}
