//! An MCP server over HTTP on loopback, with switches for the ways in which real ones differ.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::provider::{self, Provider};

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub enum Replies {
    #[default]
    Json,
    Sse,
    /// Tool lists are plain JSON, labelled `text/event-stream`.
    Mislabelled,
    /// Only the two-endpoint transport of 2024-11-05.
    OldSse,
}

#[derive(Default)]
pub struct Switches {
    /// 2026-07-28 only; otherwise 2025-06-18 only, with sessions.
    pub modern: bool,
    pub replies: Replies,
    /// Listed one to a page.
    pub tools: Vec<Value>,
    /// If given, requests need one of its tokens, or `X-Api-Key`.
    pub provider: Option<Provider>,
    /// Changing it expires the session.
    pub session: u32,
    /// If given, a request in an expired session gets this JSON-RPC error with the status 200.
    pub session_error: Option<Value>,
    /// The headers and body of every POST.
    pub seen: Vec<(HeaderMap, Value)>,
    pub origin: String,
}

pub type Shared = Arc<Mutex<Switches>>;

/// Stops when dropped. A call returns its `result` argument, or fails with the HTTP `status` in its arguments,
/// and their `body`. Its reply has their `headers`, and is compressed if those say so.
pub struct HttpUpstream {
    pub url: String,
    shared: Shared,
    _runtime: tokio::runtime::Runtime,
}

impl HttpUpstream {
    pub fn start(mut switches: Switches) -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        switches.origin = format!("http://{}", listener.local_addr().unwrap());
        let url = format!("{}/mcp", switches.origin);
        let shared = Arc::new(Mutex::new(switches));
        let redirect = async |uri: axum::http::Uri| Redirect::temporary(uri.query().unwrap());
        let routes = Router::new().route("/mcp", post(receive).get(stream)).route("/redirect", any(redirect));
        let app = routes.merge(provider::routes()).with_state(shared.clone());
        runtime.spawn(axum::serve(listener, app).into_future());
        Self { url, shared, _runtime: runtime }
    }

    pub fn switches(&self) -> MutexGuard<'_, Switches> {
        self.shared.lock().unwrap()
    }

    /// The headers of each request with this method.
    pub fn requests(&self, method: &str) -> Vec<HeaderMap> {
        let switches = self.switches();
        switches
            .seen
            .iter()
            .filter(|(_, body)| body["method"] == method)
            .map(|(headers, _)| headers.clone())
            .collect()
    }
}

fn events(body: String) -> Response {
    ([("content-type", "text/event-stream")], body).into_response()
}

fn extra_headers(params: &Value) -> HeaderMap {
    let headers = params["arguments"]["headers"].as_object().into_iter().flatten();
    let parse = |(name, value): (&String, &Value)| {
        (name.parse::<HeaderName>().unwrap(), value.as_str().unwrap().parse().unwrap())
    };
    headers.map(parse).collect()
}

fn gzip(reply: &Value) -> Vec<u8> {
    let mut gzip = Command::new("gzip").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    serde_json::to_writer(gzip.stdin.take().unwrap(), reply).unwrap();
    gzip.wait_with_output().unwrap().stdout
}

async fn stream(State(shared): State<Shared>) -> Response {
    match shared.lock().unwrap().replies {
        Replies::OldSse => events("event: endpoint\ndata: /messages\n\n".into()),
        _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
    }
}

async fn receive(State(shared): State<Shared>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let mut switches = shared.lock().unwrap();
    switches.seen.push((headers.clone(), request.clone()));
    let (method, params) = (request["method"].as_str().unwrap_or_default(), &request["params"]);
    let session = switches.session.to_string();
    if let Some(refusal) =
        switches.provider.as_ref().and_then(|it| it.refusal(&switches.origin, method, &headers))
    {
        return refusal;
    }
    let in_session = switches.modern || headers.get("mcp-session-id").is_some_and(|id| *id == session);
    let mut result = match method {
        _ if switches.replies == Replies::OldSse => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
        "server/discover" if switches.modern => json!({
            "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private",
        }),
        "initialize" if !switches.modern => json!({
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
            "serverInfo": {"name": "mock", "version": "1"},
        }),
        "server/discover" | "initialize" => return StatusCode::BAD_REQUEST.into_response(),
        _ if !in_session => {
            let reply = |error| Json(json!({"jsonrpc": "2.0", "id": request["id"], "error": error}));
            return switches.session_error.as_ref().map(reply).ok_or(StatusCode::NOT_FOUND).into_response();
        }
        "tools/list" => {
            // The cursor of the second page is empty.
            let page = params["cursor"].as_str().map_or(0, |cursor| cursor.len() + 1);
            let next = (page + 1 < switches.tools.len()).then(|| "x".repeat(page));
            json!({"tools": Vec::from_iter(switches.tools.get(page)), "nextCursor": next})
        }
        "tools/call" => match (params["arguments"]["status"].as_u64(), params["arguments"].get("result")) {
            (Some(status), _) => {
                let status = StatusCode::from_u16(status as u16).unwrap();
                return (status, extra_headers(params), Json(&params["arguments"]["body"])).into_response();
            }
            (_, Some(result)) => result.clone(),
            _ => json!({"content": [{"type": "text", "text": "done"}]}),
        },
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    if switches.modern && result.get("resultType").is_none() {
        result["resultType"] = json!("complete");
    }
    let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    let mut response = match switches.replies {
        Replies::Sse => events(format!(": hello\n\nevent: message\ndata: {reply}\n\n")),
        Replies::Mislabelled if method == "tools/list" => events(reply.to_string()),
        _ if extra_headers(params).contains_key("content-encoding") => gzip(&reply).into_response(),
        _ => Json(reply).into_response(),
    };
    response.headers_mut().extend(extra_headers(params));
    if method == "initialize" {
        response.headers_mut().insert("mcp-session-id", session.parse().unwrap());
    }
    response
}
