//! The routes under `/v1`.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, Uri};
use axum::routing::{any, get};
use toolcrib_catalog::text;

use super::reply::{ApiError, ErrorCode};
use super::route::Route;
use super::{approvals, call, find, listed, openapi, reports, servers, tools};

use toolcrib_gateway::Gateway;

const OPENAPI: &str = "/v1/openapi.json";
/// These catch the paths that are no route.
pub const NO_ROUTE: [&str; 3] = ["/v1", "/v1/", "/v1/{*rest}"];

fn table() -> Vec<Route> {
    use ErrorCode::*;
    vec![
        Route::new("/v1/find", "find", "Search for tools", find::post, &[Unavailable]),
        Route::new("/v1/find", "findByQuery", "Search for tools by URL", find::get, &[Unavailable]),
        Route::new("/v1/tools", "listTools", "The tools to start a conversation with", tools::list, &[]),
        Route::new("/v1/tools/{id}", "getTool", "One tool, whole", tools::one, &[UnknownTool]),
        Route::new("/v1/call", "call", "Run a tool", call::post, call::ERRORS),
        Route::new("/v1/servers", "listServers", "Each server's state, tools and tax", servers::list, &[]),
        Route::new("/v1/listed", "listed", "What a client holds without searching", listed::get, &[]),
        Route::new("/v1/approvals", "approvals", "Waiting and standing approvals", approvals::get, &[]),
        Route::new("/v1/audit", "audit", "What the tools cost, and their faults", reports::audit, &[]),
        Route::new("/v1/prune", "prune", "Which tools overlap, and which could go", reports::prune, &[]),
    ]
}

/// Everything under `/v1`. A layer outside has to give each request its caller.
pub fn routes(gateway: Gateway) -> Router {
    let table = table();
    let document = axum::body::Bytes::from(openapi::document(&table).to_string());
    let mut paths: Vec<_> = table.iter().map(|route| route.path).chain([OPENAPI]).collect();
    paths.dedup();
    let paths = paths.join(", ");
    let not_found = any(async move |uri: Uri| {
        let path = text::quoted(uri.path());
        ApiError::new(ErrorCode::NotFound, format!("There is no route {path}. The routes are {paths}."))
    });
    let described = get(async move || ([(CONTENT_TYPE, "application/json")], document));
    let served =
        table.into_iter().fold(Router::new().route(OPENAPI, described), |all, route| route.add_to(all));
    let all = NO_ROUTE.into_iter().fold(served, |all, path| all.route(path, not_found.clone()));
    all.method_not_allowed_fallback(wrong_method).with_state(gateway)
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let (method, path) = (text::quoted(method.as_str()), text::quoted(uri.path()));
    ApiError::new(
        ErrorCode::MethodNotAllowed,
        format!("{path} does not take {method}. Use a method from the Allow header."),
    )
}
