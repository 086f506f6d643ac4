//! The routes and the layers around them, put together and served.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use anyhow::{Context, bail};
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, Uri};
use axum::middleware::from_fn_with_state;
use tokio_util::sync::CancellationToken;
use toolcrib_catalog::text::quoted;

use super::api::{self, ApiError, ErrorCode};
use super::guard::{self, Allowed};
use super::limits::{self, Limits};
use super::{auth, console, health, listener, mcp};
use crate::mcp::Handler;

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
    let gateway = handler.gateway.clone();
    let authenticator = auth::Authenticator::new(&gateway, &allowed);
    if !address.ip().is_loopback() && !authenticator.has_tokens() {
        bail!(
            "{address} can be reached from other machines, so callers need tokens; \
             make one with `toolcrib token add NAME` and serve its config, or listen on 127.0.0.1"
        );
    }
    if let Some(host) =
        allowed.outside_host().filter(|_| !authenticator.has_tokens() && !allowed.proxy_authenticates)
    {
        bail!(
            "--allow-host {host} lets other machines in through a proxy, so callers need tokens; make one with \
             `toolcrib token add NAME` and serve its config, or add --proxy-authenticates if the proxy checks who is calling"
        );
    }
    let capacity = limits::Capacity::new(limits);
    let health =
        health::Health { gateway: gateway.clone(), capacity: capacity.clone(), draining: draining.clone() };
    let keyed_calls = gateway.keyed_calls().clone();
    // A layer wraps only the routes above it. So a caller without a token takes no place, and a full server
    // can still be watched.
    let routes = api::routes(gateway)
        .merge(mcp::routes(handler, draining.clone()))
        .route_layer((from_fn_with_state(capacity, limits::admit), DefaultBodyLimit::disable()))
        .merge(health.metrics())
        .route_layer(from_fn_with_state(authenticator.clone(), auth::admit))
        .merge(
            health
                .probes()
                .merge(console::routes(authenticator.clone()))
                .method_not_allowed_fallback(wrong_method),
        )
        .fallback(not_found)
        .layer(from_fn_with_state(Arc::new(allowed), guard::check));

    // Whoever finds the port open finds the token too.
    let token = authenticator.close_if_live()?;
    let listener = listener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    authenticator.announce(token, address);
    tokio::spawn(authenticator.clone().follow_edits(address));
    tracing::info!("listening on http://{address}/mcp, with a console at http://{address}/");
    listener::serve(listener, routes, limits, draining, keyed_calls).await;
    authenticator.end_sign_in();
    Ok(())
}

async fn not_found(uri: Uri) -> ApiError {
    ApiError::new(ErrorCode::NotFound, format!("There is no route {}. {DIRECTIONS}", quoted(uri.path())))
}

async fn wrong_method(method: Method, uri: Uri) -> ApiError {
    let (method, path) = (quoted(method.as_str()), quoted(uri.path()));
    ApiError::new(ErrorCode::MethodNotAllowed, format!("{path} does not take {method}. {DIRECTIONS}"))
}
