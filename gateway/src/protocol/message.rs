//! JSON-RPC messages.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{RpcResult, json_text};

/// Anything that one side sends the other.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Message {
    Request(RpcRequest),
    Notification(Notification),
    Response(Response),
}

/// A message that wants a response. Its `params` are an object or null.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct RpcRequest {
    pub id: Value,
    pub method: String,
    pub params: Value,
}

/// A message that wants none. Its `params` are an object or null.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Notification {
    pub method: String,
    pub params: Value,
}

/// The answer to the request with this id, which is null if its sender could not tell.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Response {
    pub id: Value,
    pub outcome: Result<RpcResult, RpcError>,
}

/// A response that refuses its request.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{message} (error {code})")]
#[allow(missing_docs)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

/// Text that is not a message.
#[derive(Debug)]
pub struct Malformed {
    /// Its id, if that much can be read.
    pub id: Value,
    /// Whether it was meant as a response.
    pub is_response: bool,
    /// What is wrong with it.
    pub error: RpcError,
}

#[allow(missing_docs)]
impl RpcError {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
    pub const RESOURCE_NOT_FOUND: i64 = -32002;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    pub const URL_ELICITATION_REQUIRED: i64 = -32042;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null }
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(Self::INVALID_PARAMS, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(Self::INTERNAL_ERROR, format!("{cause:#}"))
    }

    pub fn method_not_found() -> Self {
        Self::new(Self::METHOD_NOT_FOUND, "Method not found")
    }

    #[must_use]
    pub fn with_data(self, data: Value) -> Self {
        Self { data, ..self }
    }

    /// Reads an `error`, whatever its shape: some servers send only a string.
    pub fn from_json(error: &Value) -> Self {
        let message = error["message"].as_str().or(error.as_str());
        Self {
            code: error["code"].as_i64().unwrap_or(Self::INTERNAL_ERROR),
            message: message.map_or_else(|| error.to_string(), str::to_owned),
            data: error["data"].clone(),
        }
    }
}

impl Notification {
    /// `params` are an object or null.
    pub fn new(method: &str, params: Value) -> Self {
        Self { method: method.to_owned(), params }
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: Option<String>,
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Message {
    /// Reads one message.
    #[expect(clippy::result_large_err, reason = "a message is as large")]
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        let invalid = |why: &str| Malformed::new(text, RpcError::new(RpcError::INVALID_REQUEST, why));
        let unreadable = |error: serde_json::Error| {
            let code = if error.is_data() { RpcError::INVALID_REQUEST } else { RpcError::PARSE_ERROR };
            Malformed::new(text, RpcError::new(code, error.to_string()))
        };
        if text.trim_start().starts_with('[') {
            return Err(invalid("batches are not supported; send one message at a time"));
        }
        let Envelope { jsonrpc, id, method, params, result, error } =
            serde_json::from_str(text).map_err(unreadable)?;
        let is_well_formed = params["_meta"].as_object().is_some() || params["_meta"].is_null();
        let outcome = match (method, result, error) {
            _ if jsonrpc.is_none() => return Err(invalid("it lacks \"jsonrpc\": \"2.0\"")),
            (Some(_), ..) if !(is_well_formed && (params.is_object() || params.is_null())) => {
                return Err(invalid("`params` and its `_meta` must be objects"));
            }
            (Some(method), ..) if id.is_null() => return Ok(Notification { method, params }.into()),
            (Some(method), ..) => return Ok(RpcRequest { id, method, params }.into()),
            (_, _, Some(error)) => {
                Err(RpcError::from_json(&json_text::parse(error.get()).map_err(unreadable)?))
            }
            (_, Some(result), _) => Ok(serde_json::from_str(result.get()).map_err(unreadable)?),
            _ => return Err(invalid("it has no method, result or error")),
        };
        Ok(Response { id, outcome }.into())
    }

    /// As JSON on one line.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }
}

impl Malformed {
    /// Reads what it can of the top level of `text`.
    fn new(text: &str, error: RpcError) -> Self {
        let (mut id, mut keys, mut depth, mut last_two) = (Value::Null, Vec::new(), 0, ["", ""]);
        for (_, token) in json_text::tokens(text) {
            if let (1, [key, ":"]) = (depth, last_two) {
                if key == "\"id\"" {
                    id = token.parse().unwrap_or_default();
                }
                keys.push(key);
            }
            (depth, last_two) = (json_text::depth_after(token, depth), [last_two[1], token]);
        }
        let has = |key: &str| keys.iter().any(|quoted| quoted.trim_matches('"') == key);
        let is_response = !has("method") && (has("jsonrpc") || (has("id") && has("result")));
        Self { id, is_response, error }
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("jsonrpc", &json!("2.0"))?;
        if let Self::Request(RpcRequest { id, .. }) | Self::Response(Response { id, .. }) = self {
            map.serialize_entry("id", id)?;
        }
        match self {
            Self::Request(RpcRequest { method, params, .. })
            | Self::Notification(Notification { method, params }) => {
                map.serialize_entry("method", method)?;
                if !params.is_null() {
                    map.serialize_entry("params", params)?;
                }
            }
            Self::Response(Response { outcome: Ok(result), .. }) => map.serialize_entry("result", result)?,
            Self::Response(Response { outcome: Err(error), .. }) => map.serialize_entry("error", error)?,
        }
        map.end()
    }
}

impl From<RpcRequest> for Message {
    fn from(request: RpcRequest) -> Self {
        Self::Request(request)
    }
}

impl From<Notification> for Message {
    fn from(notification: Notification) -> Self {
        Self::Notification(notification)
    }
}

impl From<Response> for Message {
    fn from(response: Response) -> Self {
        Self::Response(response)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_passes_whole() {
        let deep = format!("{}1.50{}", "[".repeat(300), "]".repeat(300));
        let text = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"x":0.10,"structuredContent":{deep}}}}}"#);
        assert_eq!(Message::parse(&text).unwrap().to_line(), text + "\n");
    }

    #[test]
    fn a_broken_response_keeps_its_id() {
        for rest in [r#""result":{"id":8,"text":"cut"#, r#""result":null}"#, r#""result":[]}"#] {
            let malformed = Message::parse(&format!(r#"{{"jsonrpc":"2.0","id":7,{rest}"#)).unwrap_err();
            assert_eq!((malformed.id, malformed.is_response), (json!(7), true), "{rest}");
        }
        assert!(!Message::parse(r#"{"id":7,"level":"info"}"#).unwrap_err().is_response);
    }
}
