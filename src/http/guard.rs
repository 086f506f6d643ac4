//! Host and Origin checks, which keep web pages from reaching a local server by DNS rebinding.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_REQUEST_METHOD, HOST,
    ORIGIN, RETRY_AFTER, VARY,
};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use toolcrib_catalog::text;

use super::api::{ApiError, ErrorCode};

/// What is allowed beside loopback.
#[derive(Clone, Debug, clap::Args)]
pub struct Allowed {
    /// Also accept this Host header, as sent by a reverse proxy. Callers then need tokens
    #[arg(long = "allow-host", value_name = "HOST", value_parser = parse_host, requires = "http")]
    hosts: Vec<Authority>,

    /// Do without tokens behind a proxy that checks who is calling. All its callers count as one
    #[arg(long, requires = "hosts")]
    pub(super) proxy_authenticates: bool,

    /// Let every account on this machine call live servers without a token. Tokens in the config still apply
    #[arg(long, requires = "http")]
    pub(super) no_auth: bool,

    /// Also accept requests from web pages of this origin
    #[arg(long = "allow-origin", value_name = "ORIGIN", value_parser = parse_origin, requires = "http")]
    origins: Vec<String>,
}

fn parse_host(text: &str) -> Result<Authority, &'static str> {
    let host = text.parse().ok().filter(|_| !text.contains(['*', '@', ',']));
    host.ok_or("expected one HOST or HOST:PORT, such as tools.example.com, with no scheme, path or wildcard")
}

fn parse_origin(text: &str) -> Result<String, &'static str> {
    let origin = text.trim_end_matches('/');
    let is_valid = origin.split_once("://").is_some_and(|(_, host)| parse_host(host).is_ok());
    is_valid.then(|| origin.to_owned()).ok_or("expected a scheme and a host, such as https://app.example.com")
}

pub(super) async fn check(State(allowed): State<Arc<Allowed>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let refuse = |name, value, advice| {
        ApiError::new(
            ErrorCode::Forbidden,
            format!("The {name} {} is not allowed. {advice}", text::quoted(value)),
        )
        .into_response()
    };
    let host = header(HOST).unwrap_or_default();
    if !allowed.host(host) {
        return refuse("Host", host, "Use localhost, or start toolcrib with --allow-host.");
    }
    match header(ORIGIN) {
        Some(origin) if allowed.names(origin) => share(request, next).await,
        Some(origin) if !is_near(origin, host) => {
            refuse("Origin", origin, "Start toolcrib with --allow-origin.")
        }
        _ => next.run(request).await,
    }
}

/// CORS, without which a browser keeps replies from a page of another origin.
async fn share(request: Request, next: Next) -> Response {
    let [origin, method, headers] = [ORIGIN, ACCESS_CONTROL_REQUEST_METHOD, ACCESS_CONTROL_REQUEST_HEADERS]
        .map(|name| request.headers().get(name).cloned());
    // A preflight carries no token.
    let is_preflight = request.method() == Method::OPTIONS && method.is_some();
    let mut response =
        if is_preflight { StatusCode::NO_CONTENT.into_response() } else { next.run(request).await };
    let granted = [
        (ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (ACCESS_CONTROL_ALLOW_METHODS, method),
        (ACCESS_CONTROL_ALLOW_HEADERS, headers),
        (ACCESS_CONTROL_EXPOSE_HEADERS, Some(RETRY_AFTER.into())),
        (VARY, Some(ORIGIN.into())),
    ];
    response.headers_mut().extend(granted.into_iter().filter_map(|(name, value)| Some((name, value?))));
    response
}

impl Allowed {
    /// A name under which other machines are meant to reach the server.
    pub(super) fn outside_host(&self) -> Option<&Authority> {
        self.hosts.iter().find(|host| !is_loopback(host.host()))
    }

    fn host(&self, header: &str) -> bool {
        header.parse::<Authority>().is_ok_and(|authority| {
            let named = |host: &Authority| *host == authority || *host == *authority.host();
            is_loopback(authority.host()) || self.hosts.iter().any(named)
        })
    }

    fn names(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
    }
}

/// Whether a page of this origin is on this machine, or was served from `host`, as the console is.
fn is_near(origin: &str, host: &str) -> bool {
    let origin = origin.parse::<Uri>().ok().and_then(|origin| origin.into_parts().authority);
    origin.is_some_and(|origin| is_loopback(origin.host()) || origin == *host)
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
