//! The HTTP face: MCP's Streamable HTTP at `/mcp`, and a JSON API under `/v1`.

mod api;
mod auth;
mod guard;

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use anyhow::{Context, bail};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

pub use guard::Allowed;

use crate::mcp::Handler;

/// Parses `HOST:PORT`, or a bare port on loopback.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(SocketAddr::from(([127, 0, 0, 1], port)));
    }
    let address = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| "expected a port, or HOST:PORT such as 127.0.0.1:8808".to_owned())
}

/// Serves until the process is interrupted.
pub async fn serve(address: SocketAddr, allowed: Allowed, handler: Handler) -> anyhow::Result<()> {
    let gate = auth::Gate::new(&handler.pipeline);
    if !address.ip().is_loopback() && !gate.is_locked() {
        bail!(
            "{address} can be reached from other machines, so callers need tokens; \
             make one with `toolcrib token add NAME` and serve its config, or listen on 127.0.0.1"
        );
    }
    // Without sessions there is nothing to leak or expire. The guard checks Host and Origin, on every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let api = api::routes(handler.pipeline.clone());
    let mcp = StreamableHttpService::new(
        move || Ok(handler.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let routes = api
        .route_service("/mcp", mcp)
        .route_layer(axum::middleware::from_fn_with_state(gate, auth::admit))
        .layer(axum::middleware::from_fn_with_state(Arc::new(allowed), guard::check));

    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!("listening on http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, routes).await?)
}
