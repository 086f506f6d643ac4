//! A language model on loopback, behind both providers' APIs. It refuses the requests that they refuse.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Sandbox;

pub const KEY: &str = "sk-Test4f9Qz81LmWx7Rb20";
/// What each reply says that it cost.
pub const INPUT_TOKENS: usize = 300;
pub const OUTPUT_TOKENS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    OpenAi,
    Anthropic,
}

pub const APIS: [Api; 2] = [Api::OpenAi, Api::Anthropic];

/// A conversation so far, whichever API it came by.
#[derive(Clone, Debug)]
pub struct Asked {
    pub request: String,
    /// Each one's name and schema.
    pub tools: Vec<(String, Value)>,
    pub results: Vec<String>,
}

pub enum Said {
    Text(String),
    /// Names and arguments. Arguments that are a string are sent as they are.
    Calls(Vec<(String, Value)>),
    Fault(Fault),
}

/// A response in place of the model's.
#[derive(Clone)]
pub struct Fault {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

pub struct Exchanges {
    /// Each is sent once, in order, before the model is asked.
    pub faults: VecDeque<Fault>,
    pub seen: Vec<(Instant, Value)>,
    model: Box<dyn FnMut(&Asked) -> Said + Send>,
}

/// Stops when dropped.
pub struct MockLlm {
    pub api: Api,
    pub origin: String,
    exchanges: Arc<Mutex<Exchanges>>,
    _runtime: tokio::runtime::Runtime,
}

impl Api {
    /// An error in this provider's shape. `kind` is OpenAI's `code`, or Anthropic's `type`.
    pub fn error(self, status: u16, kind: &str, message: &str) -> Fault {
        let body = match self {
            Self::OpenAi => {
                json!({"error": {"message": message, "type": "error", "param": null, "code": kind}})
            }
            Self::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
        };
        Fault { status, headers: Vec::new(), body: body.to_string() }
    }

    pub fn too_long(self) -> Fault {
        match self {
            Self::OpenAi => self.error(400, "context_length_exceeded", "Reduce the length of the messages."),
            Self::Anthropic => {
                self.error(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")
            }
        }
    }
}

impl Fault {
    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, value.to_owned()));
        self
    }
}

impl MockLlm {
    pub fn start(api: Api, model: impl FnMut(&Asked) -> Said + Send + 'static) -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let exchanges = Exchanges { faults: VecDeque::new(), seen: Vec::new(), model: Box::new(model) };
        let exchanges = Arc::new(Mutex::new(exchanges));
        let routes =
            Router::new().route("/v1/chat/completions", post(receive)).route("/v1/messages", post(receive));
        runtime.spawn(axum::serve(listener, routes.with_state(exchanges.clone())).into_future());
        Self { api, origin, exchanges, _runtime: runtime }
    }

    pub fn exchanges(&self) -> MutexGuard<'_, Exchanges> {
        self.exchanges.lock().unwrap()
    }

    /// How many requests have come since this was last asked.
    pub fn take_count(&self) -> usize {
        std::mem::take(&mut self.exchanges().seen).len()
    }

    /// One in which `--llm openai` and `--llm anthropic` lead here.
    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new()
            .env("OPENAI_BASE_URL", format!("{}/v1", self.origin))
            .env("ANTHROPIC_BASE_URL", &self.origin)
            .env(if self.api == Api::OpenAi { "OPENAI_API_KEY" } else { "ANTHROPIC_API_KEY" }, KEY)
    }

    /// `args`, and the flags that name this model.
    pub fn args<'a>(&self, args: &[&'a str]) -> Vec<&'a str> {
        let name = if self.api == Api::OpenAi { "openai" } else { "anthropic" };
        [args, &["--llm", name, "--llm-model", "mock"]].concat()
    }
}

async fn receive(
    State(exchanges): State<Arc<Mutex<Exchanges>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let api = if uri.path().ends_with("messages") { Api::Anthropic } else { Api::OpenAi };
    let mut exchanges = exchanges.lock().unwrap();
    exchanges.seen.push((Instant::now(), body.clone()));
    let said = match exchanges.faults.pop_front().map_or_else(|| read(api, &headers, &body), Err) {
        Ok(asked) => (exchanges.model)(&asked),
        Err(fault) => Said::Fault(fault),
    };
    let id = |at: usize| format!("call_{}_{at}", exchanges.seen.len());
    let (text, calls) = match said {
        Said::Text(text) => (Some(text), Vec::new()),
        Said::Calls(calls) => (None, calls),
        Said::Fault(Fault { status, headers, body }) => {
            let headers = axum::response::AppendHeaders(headers);
            return (StatusCode::from_u16(status).unwrap(), headers, body).into_response();
        }
    };
    let calls = calls.into_iter().enumerate().map(|(at, (name, arguments))| match api {
        Api::OpenAi => {
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            json!({"id": id(at), "type": "function", "function": {"name": name, "arguments": arguments}})
        }
        Api::Anthropic => json!({"type": "tool_use", "id": id(at), "name": name, "input": arguments}),
    });
    Json(match api {
        Api::OpenAi => json!({
            "choices": [{"message": {"role": "assistant", "content": text, "tool_calls": Value::from_iter(calls)}}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }),
        Api::Anthropic => {
            let thinking = json!({"type": "thinking", "thinking": "", "signature": "signed"});
            let text = text.map(|text| json!({"type": "text", "text": text}));
            let usage =
                json!({"input_tokens": 100, "cache_read_input_tokens": INPUT_TOKENS - 100, "output_tokens": OUTPUT_TOKENS});
            json!({"content": Value::from_iter([thinking].into_iter().chain(text).chain(calls)), "usage": usage})
        }
    })
    .into_response()
}

fn read(api: Api, headers: &HeaderMap, body: &Value) -> Result<Asked, Fault> {
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let key = match api {
        Api::OpenAi => header("authorization").trim_start_matches("Bearer "),
        Api::Anthropic => header("x-api-key"),
    };
    if key != KEY {
        return Err(api.error(401, "authentication_error", &format!("Incorrect API key provided: {key}.")));
    }
    let require =
        |holds: bool, rule| holds.then_some(()).ok_or_else(|| api.error(400, "invalid_request_error", rule));
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (messages, mut calls, mut results) = (list(&body["messages"]), Vec::new(), Vec::new());
    for message in &messages {
        for call in list(&message["tool_calls"]) {
            let arguments = text(&call["function"]["arguments"]).parse::<Value>();
            require(arguments.is_ok_and(|arguments| arguments.is_object()), "arguments must be JSON")?;
            calls.push(call["id"].clone());
        }
        if message["role"] == "tool" {
            results.push((message["tool_call_id"].clone(), text(&message["content"])));
        }
        for block in list(&message["content"]) {
            if block["type"] == "tool_use" {
                require(block["input"].is_object(), "tool_use.input must be a dictionary")?;
                require(message["content"][0]["signature"] == "signed", "thinking blocks must be sent back")?;
                calls.push(block["id"].clone());
            } else if block["type"] == "tool_result" {
                results.push((block["tool_use_id"].clone(), text(&block["content"])));
            }
        }
    }
    let (answered, results): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    require(calls == answered, "each call needs a result")?;
    require(body["tools"] != json!([]), "tools must not be empty")?;
    if api == Api::Anthropic {
        require(header("anthropic-version") == "2023-06-01", "anthropic-version is required")?;
        require(body["max_tokens"].is_u64(), "max_tokens is required")?;
    }
    let tools = list(&body["tools"]).into_iter().map(|tool| match api {
        Api::OpenAi => (text(&tool["function"]["name"]), tool["function"]["parameters"].clone()),
        Api::Anthropic => (text(&tool["name"]), tool["input_schema"].clone()),
    });
    let request = text(&messages.iter().find(|message| message["role"] == "user").unwrap()["content"]);
    Ok(Asked { request, tools: tools.collect(), results })
}
