//! The HTTP face: MCP's Streamable HTTP at `/mcp`, a JSON API under `/v1`, and a console at `/`.

mod api;
mod auth;
mod console;
mod guard;
mod health;
mod limits;
mod listener;
mod observe;
mod sign_in;

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use anyhow::{Context, bail};
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, Uri};
use axum::middleware::from_fn_with_state;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::sync::CancellationToken;
use toolcrib_catalog::text::quoted;

pub use guard::Allowed;
pub use limits::Limits;

use crate::mcp::Handler;
use api::{Code, Error};

const DIRECTIONS: &str = "MCP is at /mcp, the JSON API under /v1, and the console at /.";

/// Parses `HOST:PORT`, or a bare port on loopback.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(SocketAddr::from(([127, 0, 0, 1], port)));
    }
    let address = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| "expected a port, or HOST:PORT such as 127.0.0.1:8808".to_owned())
}

/// Serves until `draining` is cancelled and the requests in flight have ended.
pub async fn serve(
    address: SocketAddr,
    allowed: Allowed,
    limits: Limits,
    handler: Handler,
    draining: CancellationToken,
) -> anyhow::Result<()> {
    let gate = auth::Gate::new(&handler.pipeline, &allowed);
    if !address.ip().is_loopback() && !gate.has_tokens() {
        bail!(
            "{address} can be reached from other machines, so callers need tokens; \
             make one with `toolcrib token add NAME` and serve its config, or listen on 127.0.0.1"
        );
    }
    if let Some(host) = allowed.outside_host().filter(|_| !gate.has_tokens() && !allowed.proxy_authenticates)
    {
        bail!(
            "--allow-host {host} lets other machines in through a proxy, so callers need tokens; make one with \
             `toolcrib token add NAME` and serve its config, or add --proxy-authenticates if the proxy checks who is calling"
        );
    }
    let room = limits::Room::new(limits);
    let health =
        health::Health { pipeline: handler.pipeline.clone(), room: room.clone(), draining: draining.clone() };
    // Without sessions there is nothing to leak or expire. The guard checks Host and Origin, on every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits.max_body.get() as usize)
        .disable_allowed_hosts();
    let keyed_calls = handler.pipeline.keyed_calls.clone();
    let api = api::routes(handler.pipeline.clone());
    let mcp = StreamableHttpService::new(
        move || Ok(handler.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    // A layer wraps only the routes above it. So a caller without a token takes no place, and a full server
    // can still be watched.
    let routes = api
        .route_service("/mcp", mcp)
        .route_layer((from_fn_with_state(room, limits::admit), DefaultBodyLimit::disable()))
        .merge(health.metrics())
        .route_layer(from_fn_with_state(gate.clone(), auth::admit))
        .merge(health.probes().merge(console::routes(gate.clone())).method_not_allowed_fallback(wrong_method))
        .fallback(not_found)
        .layer(from_fn_with_state(Arc::new(allowed), guard::check));

    // Whoever finds the port open finds the token too.
    let token = gate.close_if_live()?;
    let listener = listener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    gate.announce(token, address);
    tokio::spawn(gate.clone().follow_edits(address));
    tracing::info!("listening on http://{address}/mcp, with a console at http://{address}/");
    listener::serve(listener, routes, limits, draining, keyed_calls).await;
    gate.end_sign_in();
    Ok(())
}

async fn not_found(uri: Uri) -> Error {
    Error::new(Code::NotFound, format!("There is no route {}. {DIRECTIONS}", quoted(uri.path())))
}

async fn wrong_method(method: Method, uri: Uri) -> Error {
    let (method, path) = (quoted(method.as_str()), quoted(uri.path()));
    Error::new(Code::MethodNotAllowed, format!("{path} does not take {method}. {DIRECTIONS}"))
}
