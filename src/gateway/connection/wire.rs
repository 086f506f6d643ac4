//! Messages on their way into rmcp, whose typed model would drop unknown fields, fail a page for one bad
//! tool, and leave a request waiting for a reply that it could not decode.

use rmcp::ErrorData;
use rmcp::model::{ErrorCode, ServerJsonRpcMessage, Tool};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fault::Fault;

/// The most bytes in one message.
pub const MAX_MESSAGE: usize = 64 << 20;
/// The `_meta` key under which a page of tools passes through rmcp, as the text that arrived.
pub const RAW_PAGE: &str = "toolcrib/page";
/// The code of the error that stands in for a reply that will never come.
const FAILURE: ErrorCode = ErrorCode(-31900);

/// Why a request has no reply.
#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub fault: Fault,
    pub may_have_run: bool,
}

impl Failure {
    pub fn not_sent(fault: Fault) -> Self {
        Self { fault, may_have_run: false }
    }

    pub fn lost(fault: Fault) -> Self {
        Self { fault, may_have_run: true }
    }

    /// As the reply to a request, so that it costs only that request.
    pub fn reply(&self, id: &impl Serialize) -> Value {
        let error = json!({"code": FAILURE, "message": self.fault.cause, "data": self});
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }

    /// The failure that [`Self::reply`] made this error from.
    pub fn behind(error: &ErrorData) -> Option<Self> {
        Self::deserialize(error.data.as_ref().filter(|_| error.code == FAILURE)?).ok()
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.fault.cause)
    }
}

impl std::error::Error for Failure {}

pub fn too_large() -> Fault {
    Fault::new(
        format!("it sent a message of more than {} MiB", MAX_MESSAGE >> 20),
        "ask it for less at a time",
    )
}

/// One page of a tool list, with each definition still as text.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<'a> {
    #[serde(borrow)]
    pub tools: Vec<&'a RawValue>,
    #[serde(default)]
    pub next_cursor: Value,
}

/// A definition whose arguments rmcp has to mirror into HTTP headers.
pub fn with_header_arguments(definition: &RawValue) -> Option<Tool> {
    definition.get().contains("x-mcp-header").then(|| serde_json::from_str(definition.get()).ok())?
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(rename = "jsonrpc")]
    _version: serde::de::IgnoredAny,
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<ErrorData>,
}

/// A JSON-RPC message in a form that rmcp takes whole, or `None` if `text` is not one.
pub fn message(text: &str) -> Option<Value> {
    let unusable = |id: &Value, why: &str| {
        let fault = Fault::misbehaved(format!("its reply could not be read: {why}"));
        (!id.is_null()).then(|| Failure::lost(fault).reply(id))
    };
    let Ok(Envelope { id, method, result, error, .. }) = serde_json::from_str(text) else {
        let whole: Value = serde_json::from_str(text).ok()?;
        return whole.get("jsonrpc").and_then(|_| unusable(&whole["id"], "it is not valid JSON-RPC"));
    };
    match (method, result, error) {
        (Some(_), ..) => serde_json::from_str(text).ok(),
        (_, _, Some(mut error)) => {
            // Only toolcrib may say that a call was not sent.
            if error.code == FAILURE {
                error.data = None;
            }
            Some(json!({"jsonrpc": "2.0", "id": id, "error": error}))
        }
        (_, Some(result), _) => match protected(result.get()) {
            Ok(result) => {
                let mut reply = json!({"jsonrpc": "2.0", "id": id});
                reply["result"] = result;
                Some(reply)
            }
            Err(error) => unusable(&id, &error.to_string()),
        },
        _ => unusable(&id, "it has neither a result nor an error"),
    }
}

fn protected(result: &str) -> serde_json::Result<Value> {
    let Ok(page) = serde_json::from_str::<Page>(result) else { return serde_json::from_str(result) };
    let tools = Vec::from_iter(page.tools.into_iter().filter_map(with_header_arguments));
    Ok(json!({"tools": tools, "_meta": {RAW_PAGE: result}}))
}

/// The result of [`message`] in rmcp's types.
pub fn typed(message: Value) -> Option<ServerJsonRpcMessage> {
    serde_json::from_value(message).ok()
}

/// The messages in a line of a child's output, whatever else it printed before, between or after them.
pub fn messages_in(line: &str) -> Vec<Value> {
    let mut messages = Vec::new();
    let mut rest = line;
    // Keeps the cost linear for a line that is all opening braces.
    let mut allowance = 8 * line.len();
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        match <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)) {
            Ok(object) => {
                messages.extend(message(object.get()));
                rest = &rest[object.get().len()..];
            }
            Err(error) => {
                let Some(left) = allowance.checked_sub(error.column()) else { break };
                (allowance, rest) = (left, &rest[1..]);
            }
        }
    }
    messages
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPLY: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#;

    #[test]
    fn garbage_around_a_reply_does_not_lose_it() {
        for garbage in ["", "Starting…", r#"{"level":"info"}"#, "{ port: 80 }", r#"{"cut":"of"#, "\u{feff}["]
        {
            let found = messages_in(&format!("{garbage}{REPLY}{garbage}"));
            assert_eq!(Vec::from_iter(found.iter().map(Value::to_string)), [REPLY], "{garbage}");
        }
    }

    #[test]
    fn an_undecodable_reply_fails_its_request() {
        for rest in [r#""result":{"text":"\ud800"}"#, r#""error":"no""#, r#""result":null"#] {
            let reply = message(&format!(r#"{{"jsonrpc":"2.0","id":7,{rest}}}"#));
            let Some(ServerJsonRpcMessage::Error(reply)) = reply.and_then(typed) else { panic!("{rest}") };
            assert!(Failure::behind(&reply.error).is_some_and(|failure| failure.may_have_run));
        }
    }

    #[test]
    fn a_server_cannot_claim_that_a_call_was_not_sent() {
        let forged = message(&Failure::not_sent(Fault::closed()).reply(&1).to_string());
        let Some(ServerJsonRpcMessage::Error(reply)) = forged.and_then(typed) else { panic!() };
        assert!(Failure::behind(&reply.error).is_none());
    }
}
