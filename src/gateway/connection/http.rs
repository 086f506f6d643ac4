//! The HTTP requests under rmcp's Streamable HTTP transport, which keeps the session and resumes streams.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use reqwest::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url, redirect};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcRequest, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::http_header::{HEADER_LAST_EVENT_ID, HEADER_SESSION_ID};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Reply,
};
use tokio::time::timeout;
use toolcrib_catalog::text::{self, quoted};

use super::bearer::Bearer;
use super::body::{self, Events};
use super::fault::{End, Fault, refusal};
use super::wire::{self, Failure};
use crate::gateway::oauth::{self, Store};

/// The most requests to one server at once; more wait their turn.
const MAX_PARALLEL: usize = 256;
const CHECK_URL: &str = "check that its `url` is the MCP endpoint";

type Error = StreamableHttpError<Failure>;
type Headers = HashMap<HeaderName, HeaderValue>;

/// Holds the URL and the configured headers itself, which keeps them out of rmcp's logs.
#[derive(Clone)]
pub struct Client {
    bearer: Arc<Bearer>,
    http: reqwest::Client,
    url: Url,
    end: End,
}

pub fn transport(
    name: &str,
    config: &std::path::Path,
    url: &str,
    headers: &BTreeMap<String, String>,
    end: End,
) -> Result<StreamableHttpClientTransport<Client>, Fault> {
    let url = Url::parse(url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| Fault::new("its `url` is not an http or https URL", "correct it"))?;
    let http = reqwest::Client::builder()
        .user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
        .default_headers(header_map(headers)?)
        .redirect(redirect::Policy::custom(same_origin))
        .build()
        .map_err(|error| Fault::new(body::root_cause(error), "check the system's certificates and proxy"))?;
    let store = (!oauth::has_own_credentials(&url, headers)).then(|| Store::of(&url));
    let bearer = Arc::new(Bearer::new(name, config, store));
    let config = StreamableHttpClientTransportConfig::with_uri(name).max_concurrent_requests(MAX_PARALLEL);
    Ok(StreamableHttpClientTransport::with_client(Client { bearer, http, url, end }, config))
}

fn header_map(headers: &BTreeMap<String, String>) -> Result<HeaderMap, Fault> {
    let parse = |(name, value): (&String, &String)| {
        let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim()))
        else {
            let cause = format!("its header {} cannot be sent", quoted(name));
            return Err(Fault::new(cause, "remove spaces from the name and line breaks from the value"));
        };
        value.set_sensitive(true);
        Ok((header, value))
    };
    headers.iter().map(parse).collect()
}

/// Headers hold secrets, and only 307 and 308 keep the body.
fn same_origin(attempt: redirect::Attempt) -> redirect::Action {
    let follow = matches!(attempt.status().as_u16(), 307 | 308)
        && attempt.previous().len() <= 5
        && attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if follow { attempt.follow() } else { attempt.stop() }
}

impl Client {
    fn request(&self, method: Method, session: Option<&str>, headers: Headers) -> RequestBuilder {
        let request = self.http.request(method, self.url.clone()).headers(HeaderMap::from_iter(headers));
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        match session {
            Some(session) => request.header(HEADER_SESSION_ID, session),
            None => request,
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        self.bearer.send(request).await.map_err(|error| self.broken(error))?.map_err(Failure::not_sent)
    }

    fn broken(&self, error: reqwest::Error) -> Failure {
        if !error.is_connect() {
            return Failure::lost(body::interrupted(error));
        }
        let origin = self.url.origin().ascii_serialization();
        let cause = format!("{origin} could not be reached: {}", body::root_cause(error));
        Failure::not_sent(Fault::new(cause, "check its `url`, and that the server is running"))
    }

    /// Ends the connection, for a failure that only a new one can get past.
    fn fatal(&self, failure: Failure) -> Failure {
        let _ = self.end.set(failure.fault.clone());
        failure
    }

    async fn reply_to(
        &self,
        request: &JsonRpcRequest<ClientRequest>,
        response: Response,
    ) -> Result<Reply, Failure> {
        let session =
            response.headers().get(HEADER_SESSION_ID).and_then(|id| Some(id.to_str().ok()?.to_owned()));
        if body::is_event_stream(&response) {
            return Ok(Reply::Sse(body::events(response, Some(request.id.clone())), session));
        }
        let kind = body::kind(&response);
        match body::message(&body::text(response).await.map_err(Failure::lost)?) {
            Some(reply @ (ServerJsonRpcMessage::Response(_) | ServerJsonRpcMessage::Error(_))) => {
                Ok(Reply::Json(addressed(reply, request), session))
            }
            _ => {
                Err(Failure::lost(Fault::new(format!("its reply ({kind}) is not an MCP message"), CHECK_URL)))
            }
        }
    }

    /// What an HTTP error status means for a request. Few prove that it did not run: a proxy says 408 or 499
    /// after passing it on, and a tool's own failure may come back as any other.
    async fn rejection(
        &self,
        request: &JsonRpcRequest<ClientRequest>,
        response: Response,
        in_session: bool,
    ) -> Result<Reply, Failure> {
        let status = response.status();
        let said = body::text(response).await.unwrap_or_default();
        let error = match body::message(&said) {
            Some(ServerJsonRpcMessage::Error(reply)) => Some(reply.error),
            _ => None,
        };
        let detail = error.as_ref().map(|error| format!(": {}", refusal(error))).unwrap_or_default();
        let fault = |remedy| Fault::new(format!("it answered HTTP {status}{detail}"), remedy);
        let initializing = matches!(request.request, ClientRequest::InitializeRequest(_));
        let was_handled = error.as_ref().is_some_and(|error| {
            [ErrorCode::INVALID_PARAMS, ErrorCode::INTERNAL_ERROR].contains(&error.code)
        });
        Err(match (status.as_u16(), error) {
            (400 | 404 | 405, _) if initializing && self.speaks_old_sse().await => {
                Failure::not_sent(Fault::new(
                    "it speaks only the old HTTP+SSE transport",
                    "use its Streamable HTTP URL, or bridge it with the command `npx -y mcp-remote URL`",
                ))
            }
            (403, _) => {
                Failure::not_sent(fault("check that its credentials have the rights that this needs"))
            }
            (429, _) => Failure::not_sent(fault("wait, then try again")),
            // Many servers say 400, not 404, for a session that they have forgotten.
            (400, _) if in_session && !was_handled => {
                self.fatal(Failure { fault: fault("try again"), may_have_run: !blames_session(&said) })
            }
            (_, Some(error)) => {
                return Ok(Reply::Json(ServerJsonRpcMessage::error(error, Some(request.id.clone())), None));
            }
            (300..400, _) => Failure::lost(fault("set its `url` to the address that it redirects to")),
            (404 | 405 | 406 | 415, _) => Failure::not_sent(fault(CHECK_URL)),
            (413, _) => Failure::not_sent(fault("send less at a time")),
            (400..500, _) => Failure::lost(fault(CHECK_URL)),
            _ => Failure::lost(fault("try again later")),
        })
    }

    async fn speaks_old_sse(&self) -> bool {
        let first_event = async {
            let response = self.send(self.request(Method::GET, None, Headers::new())).await.ok()?;
            body::events(response, None).next().await?.ok()?.event
        };
        timeout(Duration::from_secs(3), first_event).await.ok().flatten().as_deref() == Some("endpoint")
    }
}

/// Whether the body of a 400 says that the request was turned away for its session or protocol version.
/// The protocol gives that no code, so servers say it in words.
fn blames_session(body: &str) -> bool {
    let words = text::words(&text::clip(body, 1_000)).join(" ");
    ["session", "not initialized", "protocol version"].iter().any(|phrase| words.contains(phrase))
}

/// A JSON body answers the request that it came back on, whatever id it claims.
fn addressed(
    mut reply: ServerJsonRpcMessage,
    request: &JsonRpcRequest<ClientRequest>,
) -> ServerJsonRpcMessage {
    match &mut reply {
        ServerJsonRpcMessage::Response(reply) => reply.id = request.id.clone(),
        ServerJsonRpcMessage::Error(reply) => reply.id = Some(request.id.clone()),
        _ => {}
    }
    reply
}

impl StreamableHttpClient for Client {
    type Error = Failure;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Reply, Error> {
        let sent = self.send(self.request(Method::POST, session.as_deref(), headers).json(&message)).await;
        let ClientJsonRpcMessage::Request(request) = &message else {
            return sent.map(|_| Reply::Accepted).map_err(|failure| Error::Client(self.fatal(failure)));
        };
        let outcome = match sent {
            // The request did not run, so rmcp may repeat it in a new session.
            Ok(response) if response.status() == StatusCode::NOT_FOUND && session.is_some() => {
                return Err(Error::SessionExpired);
            }
            Ok(response) if response.status().is_success() => self.reply_to(request, response).await,
            Ok(response) => self.rejection(request, response, session.is_some()).await,
            Err(failure) if failure.may_have_run => Err(failure),
            Err(failure) if matches!(request.request, ClientRequest::DiscoverRequest(_)) => Err(failure),
            Err(failure) => Err(self.fatal(failure)),
        };
        outcome.or_else(|failure| match wire::typed(failure.reply(&request.id)) {
            Some(reply) => Ok(Reply::Json(reply, None)),
            None => Err(Error::Client(failure)),
        })
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let mut request = self.request(Method::GET, session.as_deref(), headers);
        if let Some(id) = last_event {
            request = request.header(HEADER_LAST_EVENT_ID, id);
        }
        let response = self.send(request).await.map_err(Error::Client)?;
        match response.status() {
            StatusCode::NOT_FOUND if session.is_some() => Err(Error::SessionExpired),
            status if status.is_success() && body::is_event_stream(&response) => {
                Ok(body::events(response, None))
            }
            status if status.is_server_error() => Err(Error::UnexpectedEndOfStream),
            _ => Err(Error::ServerDoesNotSupportSse),
        }
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.send(self.request(Method::DELETE, Some(&session), headers))
            .await
            .map(drop)
            .map_err(Error::Client)
    }
}
