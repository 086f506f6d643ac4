//! One server's address and session: sending, and reading what comes back.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::StreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, Url};
use tokio::time::{Instant, sleep, timeout};

use super::bearer::Bearer;
use super::body::StreamError;
use super::status::{CHECK_URL, Rejection};
use super::{body, client};
use crate::protocol::{Message, RpcRequest, headers};
use crate::upstream::fault::{EndReason, Fault, RequestError};
use crate::upstream::oauth::{self, LoginStore};
use crate::upstream::router::Router;
use crate::upstream::target::Target;
use crate::upstream::transport::size_limit::too_large;

/// How long the server has to hear that its session is over, or to close a stream that has its reply.
const CLOSING: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_mins(5);

/// One session with a server, or for a modern one, just the way to it.
pub struct HttpSession {
    server: String,
    client: reqwest::Client,
    bearer: Bearer,
    url: Url,
    id: OnceLock<HeaderValue>,
    revision: OnceLock<String>,
    router: Arc<Router>,
    end: EndReason,
}

/// Where a stream of events can be taken up again.
#[derive(Default)]
struct Resumption {
    last_event: Option<String>,
    pause: Option<Duration>,
}

impl HttpSession {
    pub fn new(
        target: &Target,
        url: &str,
        headers: &BTreeMap<String, String>,
        router: Arc<Router>,
        end: EndReason,
    ) -> Result<Self, Fault> {
        let url = Url::parse(url).map_err(|_| Fault::new("its `url` is not a URL", "correct it"))?;
        let store = (!oauth::has_own_credentials(&url, headers)).then(|| LoginStore::of(&url));
        let bearer = Bearer::new(target, store);
        let (id, revision) = Default::default();
        Ok(Self {
            server: target.name.clone(),
            client: client::build(&url, headers)?,
            bearer,
            url,
            id,
            revision,
            router,
            end,
        })
    }

    pub fn agreed_on(&self, revision: &str) {
        let _ = self.revision.set(revision.to_owned());
    }

    pub fn has_id(&self) -> bool {
        self.id.get().is_some()
    }

    pub async fn send(&self, message: &Message, headers: &[(String, String)]) -> Result<(), RequestError> {
        let post = self.request(Method::POST, headers).header(CONTENT_TYPE, "application/json");
        let response = self.execute(post.body(message.to_line())).await.inspect_err(|error| {
            // A session outlives a moment without a network, but not the login that it was made with.
            if let RequestError::NotSent(fault) = error
                && (fault.needs_login || !self.has_id())
            {
                let _ = self.end.set(fault.clone());
            }
        })?;
        match message {
            Message::Request(request) if response.status().is_success() => {
                self.read_reply(request, response).await
            }
            Message::Request(request) => Err(self.rejected(request, Rejection::read(response).await).await),
            _ => Ok(()),
        }
    }

    /// Returns once the server turns out to have no such stream.
    pub async fn listen(&self) {
        let (mut resumption, mut pause) = (Resumption::default(), Duration::ZERO);
        loop {
            let began = Instant::now();
            match self.get(&resumption).await {
                Ok(response) if response.status().is_success() && body::is_event_stream(&response) => {
                    let _ = self.read_events(response, None, &mut resumption).await;
                }
                Ok(response) if !response.status().is_server_error() => return,
                _ => {}
            }
            pause = (pause * 2).saturating_sub(began.elapsed()).clamp(FIRST_PAUSE, MAX_PAUSE);
            sleep(pause.max(resumption.pause.unwrap_or_default())).await;
        }
    }

    pub async fn delete(&self) {
        if self.has_id() {
            let _ = timeout(CLOSING, self.bearer.send(self.request(Method::DELETE, &[]))).await;
        }
    }

    /// A modern request names its revision among `headers`.
    fn request(&self, method: Method, headers: &[(String, String)]) -> RequestBuilder {
        let mut request = self.client.request(method, self.url.clone());
        request = request.header(ACCEPT, "application/json, text/event-stream");
        if let Some(id) = self.id.get() {
            request = request.header(headers::SESSION, id);
        }
        if let Some(revision) = self.revision.get().filter(|_| headers.is_empty()) {
            request = request.header(headers::VERSION, revision);
        }
        headers.iter().fold(request, |request, (name, value)| request.header(name, headers::encode(value)))
    }

    async fn get(&self, resumption: &Resumption) -> Result<Response, RequestError> {
        let request = self.request(Method::GET, &[]);
        self.execute(resumption.last_event.iter().fold(request, |get, id| get.header("last-event-id", id)))
            .await
    }

    async fn execute(&self, request: RequestBuilder) -> Result<Response, RequestError> {
        match self.bearer.send(request).await {
            Ok(response) => response.map_err(RequestError::NotSent),
            Err(error) if error.is_connect() => {
                let origin = self.url.origin().ascii_serialization();
                let cause = format!("{origin} could not be reached: {}", body::root_cause(error));
                Err(RequestError::NotSent(Fault::new(
                    cause,
                    "check its `url`, and that the server is running",
                )))
            }
            Err(error) => {
                let cause = format!("the connection broke: {}", body::root_cause(error));
                Err(RequestError::Lost(Fault::new(cause, "try again")))
            }
        }
    }

    async fn read_reply(&self, request: &RpcRequest, mut response: Response) -> Result<(), RequestError> {
        if let Some(id) = response.headers().get(headers::SESSION).filter(|_| request.method == "initialize")
        {
            let _ = self.id.set(id.clone());
        }
        let id = request.id.as_u64().unwrap_or_default();
        if !body::is_event_stream(&response) {
            let media_type = body::media_type(&response);
            let text = body::text(response).await.map_err(RequestError::Lost)?;
            self.router.route(body::message(&text), Some(id));
            let unreadable =
                || Fault::new(format!("its reply ({media_type}) is not an MCP message"), CHECK_URL);
            return if self.router.is_open(id) { Err(RequestError::Lost(unreadable())) } else { Ok(()) };
        }
        let mut resumption = Resumption::default();
        loop {
            let stopped = self.read_events(response, Some(id), &mut resumption).await;
            let fault = match stopped {
                _ if !self.router.is_open(id) => return Ok(()),
                Err(StreamError::TooLarge) => too_large(),
                Ok(()) | Err(StreamError::Broken) if resumption.last_event.is_some() => {
                    sleep(resumption.pause.unwrap_or(FIRST_PAUSE)).await;
                    match self.get(&resumption).await {
                        Ok(resumed) if resumed.status().is_success() => {
                            response = resumed;
                            continue;
                        }
                        _ => Fault::new(
                            "the connection broke, and its reply could not be resumed",
                            "try again",
                        ),
                    }
                }
                Err(StreamError::Broken) => Fault::new("the connection broke", "try again"),
                _ => Fault::misbehaved(
                    "its reply is labelled text/event-stream, but has no event with the answer",
                ),
            };
            return Err(RequestError::Lost(fault));
        }
    }

    /// Reads to the end of the stream, or to the reply to the request that it belongs to.
    async fn read_events(
        &self,
        response: Response,
        request: Option<u64>,
        resumption: &mut Resumption,
    ) -> Result<(), StreamError> {
        let mut events = body::events(response);
        while let Some(event) = events.next().await.transpose()? {
            resumption.last_event = event.id.or(resumption.last_event.take());
            resumption.pause = event.retry.map(Duration::from_millis).or(resumption.pause);
            let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
            if let Some(data) = event.data.filter(|_| is_message) {
                self.router.route(body::message(&data), request);
            }
            if request.is_some_and(|id| !self.router.is_open(id)) {
                // Only a stream that was read to its end leaves its connection for the next request.
                tokio::spawn(timeout(CLOSING, events.count()));
                break;
            }
        }
        Ok(())
    }

    async fn rejected(&self, request: &RpcRequest, rejection: Rejection) -> RequestError {
        // The session goes on, since its other tools need no more than the login has.
        if let Some(challenge) = &rejection.insufficient_scope {
            let mut fault = self.bearer.step_up(challenge).await;
            fault.cause = format!("{}; {}", fault.cause, rejection.cause());
            tracing::warn!("{}: {}; {}", self.server, fault.cause, fault.remedy);
            return RequestError::NotSent(fault);
        }
        if let Some(error) = rejection.as_lost_session().filter(|_| self.has_id()) {
            if let RequestError::NotSent(fault) | RequestError::Lost(fault) = &error {
                let _ = self.end.set(fault.clone());
            }
            return error;
        }
        if request.method == "initialize"
            && matches!(rejection.status.as_u16(), 400 | 404 | 405)
            && self.speaks_old_sse().await
        {
            return RequestError::NotSent(Fault::new(
                "it speaks only the old HTTP+SSE transport",
                "use its Streamable HTTP URL, or bridge it with the command `npx -y mcp-remote URL`",
            ));
        }
        rejection.into_error()
    }

    async fn speaks_old_sse(&self) -> bool {
        let first_event = async {
            let response = self.get(&Resumption::default()).await.ok()?;
            body::events(response).next().await?.ok()?.event
        };
        timeout(Duration::from_secs(3), first_event).await.ok().flatten().as_deref() == Some("endpoint")
    }
}
