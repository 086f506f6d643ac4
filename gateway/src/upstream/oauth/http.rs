//! Requests to the addresses that a server names for its login, kept out of networks that it is not on.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use http_body_util::{BodyExt, Limited};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Method, Request, Response, StatusCode, Url};
use serde_json::Value;
use tokio::net::lookup_host;
use tokio::time::timeout;

use super::challenge::Challenge;
use super::network::Network;
use crate::protocol::{headers, revision};
use crate::upstream::fault::excerpt;

const TIMEOUT: Duration = Duration::from_secs(30);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY: usize = 1 << 20;
const MAX_REDIRECTS: usize = 10;
const FURTHER_INSIDE: &str = "it is a private or local address, and the server itself is not on that network";

/// The HTTP client of one server's login.
#[derive(Clone)]
pub struct ProviderHttp {
    server: Url,
    network: Network,
    /// The addresses that `network` was judged by. The server is asked only there, so that a name which changes
    /// its address cannot count as private and answer from outside.
    pinned: Vec<SocketAddr>,
}

/// A whole reply.
#[allow(missing_docs)]
pub struct ProviderReply {
    pub status: StatusCode,
    pub challenge: Challenge,
    pub body: Vec<u8>,
}

/// A request that had no reply. It names only the origin, since a query may hold a key.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {origin}: {cause}")]
pub struct Unreachable {
    origin: String,
    cause: String,
}

#[derive(Clone, Copy)]
enum Redirects {
    None,
    SameOrigin,
    AnyAllowed,
}

/// Gives only the addresses that a server on this network may name.
struct FilteringResolver(Network);

impl ProviderHttp {
    /// Finds out which network the server is on. With addresses on several, the outermost counts.
    pub async fn locate(server: &Url) -> Self {
        let mut pinned = Vec::new();
        if let Some(name) = server.domain()
            && let Ok(Ok(addresses)) = timeout(LOOKUP_TIMEOUT, lookup_host((name, 0))).await
        {
            pinned.extend(addresses);
        }
        let outermost = pinned.iter().map(|address| Network::of(address.ip())).min();
        let network = outermost.unwrap_or_else(|| Network::of_url(server));
        pinned.retain(|address| Network::of(address.ip()) == network);
        Self { server: server.clone(), network, pinned }
    }

    /// For a server whose network is known.
    pub(super) fn new(server: Url, network: Network) -> Self {
        Self { server, network, pinned: Vec::new() }
    }

    /// The server's.
    pub fn network(&self) -> Network {
        self.network
    }

    /// Refuses what the URL alone shows to be out of bounds. A name's addresses are checked on connecting.
    pub fn check(&self, url: &Url) -> Result<(), Unreachable> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Unreachable::new(url, "it is not an http or https URL"));
        }
        let is_allowed = url.host() == self.server.host() || self.network.may_name(Network::of_url(url));
        if is_allowed { Ok(()) } else { Err(Unreachable::new(url, FURTHER_INSIDE)) }
    }

    /// What the server asks of a POST of this message, or else of a GET, that has no token.
    pub async fn challenge(&self, message: Option<&Value>) -> Result<Challenge, Unreachable> {
        let mut request = request(&self.server, message);
        request
            .headers_mut()
            .insert("accept", HeaderValue::from_static("application/json, text/event-stream"));
        // The body may be a stream that never ends.
        Ok(Challenge::of(self.send(request, Redirects::SameOrigin).await?.headers()))
    }

    /// Fetches a document.
    pub async fn get(&self, url: &Url) -> Result<ProviderReply, Unreachable> {
        let mut request = request(url, None);
        request.headers_mut().insert(headers::VERSION, HeaderValue::from_static(revision::LEGACY[0]));
        read(self.send(request, Redirects::SameOrigin).await?).await
    }

    /// Posts JSON that holds no secret.
    pub async fn post(&self, url: &Url, body: &Value) -> Result<ProviderReply, Unreachable> {
        read(self.send(request(url, Some(body)), Redirects::AnyAllowed).await?).await
    }

    async fn send(&self, request: Request, redirects: Redirects) -> Result<Response, Unreachable> {
        let url = request.url().clone();
        self.check(&url)?;
        let failed = |error: reqwest::Error| {
            Unreachable::new(&url, anyhow::Error::from(error.without_url()).root_cause())
        };
        self.client(redirects).map_err(failed)?.execute(request).await.map_err(failed)
    }

    fn client(&self, redirects: Redirects) -> reqwest::Result<reqwest::Client> {
        crate::tls::install_provider();
        let http = self.clone();
        let policy =
            Policy::custom(
                move |attempt| {
                    if http.follows(redirects, &attempt) { attempt.follow() } else { attempt.stop() }
                },
            );
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
            .timeout(TIMEOUT)
            .redirect(policy)
            .dns_resolver(Arc::new(FilteringResolver(self.network)));
        if let Some(name) = self.server.domain().filter(|_| !self.pinned.is_empty()) {
            builder = builder.resolve_to_addrs(name, &self.pinned);
        }
        builder.build()
    }

    fn follows(&self, redirects: Redirects, attempt: &Attempt) -> bool {
        let is_allowed = match redirects {
            Redirects::None => false,
            Redirects::SameOrigin => {
                attempt.previous().iter().all(|url| url.origin() == attempt.url().origin())
            }
            Redirects::AnyAllowed => self.check(attempt.url()).is_ok(),
        };
        is_allowed && attempt.previous().len() <= MAX_REDIRECTS
    }
}

/// Requests for tokens.
impl<'c> oauth2::AsyncHttpClient<'c> for ProviderHttp {
    type Error = Unreachable;
    type Future = BoxFuture<'c, Result<oauth2::HttpResponse, Unreachable>>;

    fn call(&'c self, request: oauth2::HttpRequest) -> Self::Future {
        Box::pin(async move {
            let request = Request::try_from(request)
                .map_err(|_| Unreachable::new(&self.server, "its provider's token endpoint is not a URL"))?;
            let reply = read(self.send(request, Redirects::None).await?).await?;
            // The body decides: some providers grant a token with 201, or under another content type.
            let mut response = oauth2::HttpResponse::new(reply.body);
            if !reply.status.is_success() {
                *response.status_mut() = reply.status;
            }
            Ok(response)
        })
    }
}

impl Unreachable {
    fn new(url: &Url, cause: impl ToString) -> Self {
        Self { origin: url.origin().ascii_serialization(), cause: excerpt(&cause.to_string()) }
    }
}

impl Resolve for FilteringResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let network = self.0;
        Box::pin(async move {
            let mut addresses = Vec::from_iter(lookup_host((name.as_str(), 0)).await?);
            if !is_proxy(name.as_str()) {
                addresses.retain(|address| network.may_name(Network::of(address.ip())));
            }
            if addresses.is_empty() {
                return Err(FURTHER_INSIDE.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// The user chose the proxy, which is usually on a private address.
fn is_proxy(name: &str) -> bool {
    let variables = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];
    variables.into_iter().filter_map(|variable| std::env::var(variable).ok()).any(|proxy| {
        let address = proxy.split_once("://").map_or(proxy.as_str(), |(_, address)| address);
        Url::parse(&format!("http://{address}")).is_ok_and(|url| url.host_str() == Some(name))
    })
}

/// A POST of `body`, or else a GET.
fn request(url: &Url, body: Option<&Value>) -> Request {
    let Some(body) = body else { return Request::new(Method::GET, url.clone()) };
    let mut request = Request::new(Method::POST, url.clone());
    request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    *request.body_mut() = Some(body.to_string().into());
    request
}

async fn read(response: Response) -> Result<ProviderReply, Unreachable> {
    let (url, status) = (response.url().clone(), response.status());
    let challenge = Challenge::of(response.headers());
    match Limited::new(reqwest::Body::from(response), MAX_BODY).collect().await {
        Ok(body) => Ok(ProviderReply { status, challenge, body: body.to_bytes().into() }),
        Err(_) => Err(Unreachable::new(&url, "its reply broke off, or is larger than 1 MiB")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_name_that_leads_further_inside_has_no_address() {
        let resolve = |network| FilteringResolver(network).resolve("localhost".parse().unwrap());
        assert!(resolve(Network::Loopback).await.is_ok());
        assert!(resolve(Network::Private).await.is_err());
        assert!(resolve(Network::Public).await.is_err());
    }
}
