//! Host and Origin checks, which keep web pages from reaching a local server by DNS rebinding.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// What is allowed beside loopback.
#[derive(Clone, Debug, clap::Args)]
pub struct Allowed {
    /// Also accept this Host header, as sent by a reverse proxy
    #[arg(long = "allow-host", value_name = "HOST", requires = "http")]
    hosts: Vec<String>,

    /// Also accept requests from web pages of this origin
    #[arg(long = "allow-origin", value_name = "ORIGIN", requires = "http")]
    origins: Vec<String>,
}

pub(super) async fn check(State(allowed): State<Arc<Allowed>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let refusal = if !header(HOST).is_some_and(|host| allowed.host(host)) {
        "this Host is not allowed; use localhost, or start toolcrib with --allow-host"
    } else if !header(ORIGIN).is_none_or(|origin| allowed.origin(origin)) {
        "this Origin is not allowed; start toolcrib with --allow-origin"
    } else {
        return next.run(request).await;
    };
    (StatusCode::FORBIDDEN, refusal).into_response()
}

impl Allowed {
    fn host(&self, header: &str) -> bool {
        header.parse::<Authority>().is_ok_and(|authority| {
            let named =
                |host: &String| [header, authority.host()].iter().any(|form| host.eq_ignore_ascii_case(form));
            is_loopback(authority.host()) || self.hosts.iter().any(named)
        })
    }

    fn origin(&self, header: &str) -> bool {
        self.origins.iter().any(|origin| origin.trim_end_matches('/').eq_ignore_ascii_case(header))
            || header.parse::<Uri>().is_ok_and(|origin| origin.host().is_some_and(is_loopback))
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
