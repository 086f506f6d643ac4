//! A POST for each of a client's messages, a GET for a legacy client's notices, and a DELETE to end its session.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Router};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use toolcrib_gateway::access::Caller;
use toolcrib_gateway::protocol::headers::{SESSION, header_arguments};
use toolcrib_gateway::protocol::{self, Capabilities, Malformed, Message, RpcError, RpcRequest};

use super::headers;
use super::sessions::{KnownSession, Sessions};
use crate::http::limits::OpenEnded;
use crate::mcp::{self, Handler, ListedTools, Session};

/// How many messages may wait for a client that reads slowly.
const BACKLOG: usize = 64;

#[derive(Clone)]
struct McpEndpoint {
    handler: Handler,
    sessions: Arc<Sessions>,
    draining: CancellationToken,
}

/// A layer outside has to give each request its [`Caller`]. Call it in a runtime.
pub fn routes(handler: Handler, draining: CancellationToken) -> Router {
    let sessions = Arc::new(Sessions::new(handler.gateway.store().clone()));
    tokio::spawn(sessions.clone().forget_idle());
    let methods = post(receive).get(listen).delete(end_session);
    Router::new().route("/mcp", methods).with_state(McpEndpoint { handler, sessions, draining })
}

async fn receive(
    State(endpoint): State<McpEndpoint>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Response> {
    // A web page can send a form anywhere, but not JSON.
    let media_type = headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok()).unwrap_or_default();
    if !media_type.to_ascii_lowercase().starts_with("application/json") {
        let error =
            RpcError::new(RpcError::INVALID_REQUEST, "send JSON, with `Content-Type: application/json`");
        return Err(refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, Value::Null, error));
    }
    let message = Message::parse(&String::from_utf8_lossy(&body));
    let message =
        message.map_err(|Malformed { id, error, .. }| refusal(StatusCode::BAD_REQUEST, id, error))?;
    let stands_alone = matches!(&message, Message::Request(request) if request.method == "initialize" || Handler::is_modern(request));
    let known = if stands_alone { None } else { endpoint.session(&caller, &headers).transpose()? };
    let session = known.map_or_else(|| endpoint.sessions.single(), |known| known.session);
    match message {
        Message::Request(request) => return endpoint.answer(&session, caller, &headers, request).await,
        Message::Notification(notification) => endpoint.handler.notified(&session, notification).await,
        Message::Response(response) => session.receive(response).await,
    }
    Ok(StatusCode::ACCEPTED.into_response())
}

async fn listen(
    State(endpoint): State<McpEndpoint>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<Response, Response> {
    let known = endpoint.session(&caller, &headers).ok_or_else(only_post)??;
    let replaced = endpoint.sessions.replace_stream(&caller.name, session_id(&headers).unwrap_or_default());
    let (out, mut messages) = mpsc::channel(BACKLOG);
    let notices = mcp::notice_stream(endpoint.handler.gateway.clone(), known.session, caller.clone(), out);
    tokio::spawn(replaced.run_until_cancelled_owned(notices));
    Ok(endpoint.open_ended(&caller, stream::poll_fn(move |context| messages.poll_recv(context)).boxed()))
}

async fn end_session(
    State(endpoint): State<McpEndpoint>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<StatusCode, Response> {
    let known = endpoint.session(&caller, &headers).ok_or_else(only_post)??;
    known.ended.cancel();
    known.session.end();
    Ok(StatusCode::NO_CONTENT)
}

impl McpEndpoint {
    /// `None` if the request names no session.
    fn session(&self, caller: &Caller, headers: &HeaderMap) -> Option<Result<KnownSession, Response>> {
        let unknown = || RpcError::new(RpcError::INVALID_REQUEST, "this session has ended; initialize again");
        let known = self.sessions.get(&caller.name, session_id(headers)?);
        Some(known.ok_or_else(|| refusal(StatusCode::NOT_FOUND, Value::Null, unknown())))
    }

    /// As JSON if the response is all that there is to send, and otherwise as a stream of events.
    async fn answer(
        &self,
        session: &Arc<Session>,
        caller: Caller,
        headers: &HeaderMap,
        request: RpcRequest,
    ) -> Result<Response, Response> {
        let arguments = self.header_arguments(&caller, &request).await;
        headers::check(headers, &request, &arguments)
            .map_err(|error| refusal(StatusCode::BAD_REQUEST, request.id.clone(), error))?;
        let (is_modern, is_listening) =
            (Handler::is_modern(&request), request.method == "subscriptions/listen");
        let opens_session = request.method == "initialize" && !is_modern && self.handler.relays();
        let new_session =
            opens_session.then(|| Sessions::new_id(Capabilities::declared(&request.params["capabilities"])));
        let session = match new_session.as_ref().and_then(|id| self.sessions.get(&caller.name, id)) {
            Some(new) => new.session,
            None => session.clone(),
        };

        let (out, earlier) = mpsc::channel(BACKLOG);
        let mut messages = in_order(earlier, self.handler.answer(&session, caller.clone(), request, out));
        let mut reply = match messages.next().await {
            Some(Message::Response(response)) => json(status(&response, is_modern), response),
            first if is_listening => self.open_ended(&caller, stream::iter(first).chain(messages).boxed()),
            first => events(stream::iter(first).chain(messages).boxed()),
        };
        if let Some(id) = new_session.and_then(|id| HeaderValue::try_from(id).ok()) {
            reply.headers_mut().insert(SESSION, id);
        }
        Ok(reply)
    }

    /// Those of the tool that a modern request calls, if that is listed directly.
    async fn header_arguments(
        &self,
        caller: &Caller,
        request: &RpcRequest,
    ) -> Vec<protocol::headers::HeaderArgument> {
        if request.method != "tools/call" || !Handler::is_modern(request) {
            return Vec::new();
        }
        let Ok(listed) = ListedTools::now(&self.handler.gateway, caller).await else { return Vec::new() };
        let called = listed.direct().into_iter().find(|(name, _)| request.params["name"] == *name);
        called.and_then(|(_, tool)| header_arguments(&tool.schema())).unwrap_or_default()
    }

    /// A stream that no work waits for. It ends at a drain, and when its caller's token changes.
    fn open_ended(&self, caller: &Caller, messages: BoxStream<'static, Message>) -> Response {
        let ends = [self.draining.clone(), caller.revoked.clone()].map(|end| end.cancelled_owned().boxed());
        (Extension(OpenEnded), events(messages.take_until(futures::future::select_all(ends)).boxed()))
            .into_response()
    }
}

/// What a request sends while it runs, and then its response.
fn in_order(
    earlier: mpsc::Receiver<Message>,
    response: impl Future<Output = Option<protocol::Response>> + Send + 'static,
) -> BoxStream<'static, Message> {
    let step = |state: Option<(mpsc::Receiver<Message>, futures::future::BoxFuture<'static, _>)>| async {
        let (mut earlier, mut response) = state?;
        tokio::select! {
            biased;
            Some(message) = earlier.recv() => Some((vec![message], Some((earlier, response)))),
            response = &mut response => {
                let last = Option::map(response, Message::Response);
                Some((std::iter::from_fn(|| earlier.try_recv().ok()).chain(last).collect(), None))
            }
        }
    };
    // A cancelled request has no message at all, and is read again after that end.
    stream::unfold(Some((earlier, response.boxed())), step).flat_map(stream::iter).fuse().boxed()
}

fn events(messages: BoxStream<'static, Message>) -> Response {
    let events =
        messages.map(|message| Ok::<_, Infallible>(Event::default().data(message.to_line().trim_end())));
    // A proxy that waited for the end would hold back the question that the end waits for.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

fn status(response: &protocol::Response, is_modern: bool) -> StatusCode {
    match response.outcome.as_ref().err().filter(|_| is_modern).map(|error| error.code) {
        Some(RpcError::MISSING_CAPABILITY | RpcError::UNSUPPORTED_VERSION) => StatusCode::BAD_REQUEST,
        Some(RpcError::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}

fn json(status: StatusCode, response: protocol::Response) -> Response {
    (status, axum::Json(Message::from(response))).into_response()
}

fn refusal(status: StatusCode, id: Value, error: RpcError) -> Response {
    json(status, protocol::Response { id, outcome: Err(error) })
}

fn only_post() -> Response {
    (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response()
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get(SESSION).map(|id| id.to_str().unwrap_or_default())
}
