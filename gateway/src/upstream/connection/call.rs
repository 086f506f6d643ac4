//! A caller's request, from its first sending to its final result.

use std::sync::PoisonError;
use std::time::Duration;

use serde_json::{Map, Value, json};
use toolcrib_catalog::schema::list;

use super::lifecycle::{CallingConvention, Connection};
use super::request::Outgoing;
use crate::context::{ClientLink, Context};
use crate::protocol::{RpcError, RpcResult, ToolResult, revision};
use crate::upstream::fault::{Fault, RequestError, in_lost_session, refusal};
use crate::upstream::router::Reply;

/// How often a server may ask for more input before it gives a result.
const MAX_ROUNDS: u32 = 100;
/// A server that asks for nothing but a retry gets it this much later, times the rounds so far.
const RETRY_PAUSE: Duration = Duration::from_millis(20);

impl Connection {
    /// Calls a tool, once. Dropping the future cancels it upstream.
    pub(crate) async fn call(
        &self,
        context: &Context,
        tool: &str,
        arguments: &Map<String, Value>,
    ) -> Result<ToolResult, RequestError> {
        let convention = self.calling.lock().unwrap_or_else(PoisonError::into_inner).get(tool).cloned();
        let params = json!({"name": tool, "arguments": arguments});
        let result = self.complete(context, "tools/call", params, &convention.unwrap_or_default()).await?;
        let is_own = |key: &String| key == "_meta" || key == "isError";
        let fields = result.fields.as_object().into_iter().flat_map(Map::keys);
        // A result in no known shape is still what the tool said.
        if result.structured.is_none() && result.fields["content"].is_null() && !fields.clone().all(is_own) {
            return Ok(ToolResult::text(result.fields.to_string()));
        }
        Ok(result.into())
    }

    /// The same for any other request.
    pub(crate) async fn relay(&self, context: &Context, method: &str, params: Value) -> Reply {
        self.complete(context, method, params, &CallingConvention::default()).await
    }

    pub(super) fn call_timeout(&self) -> Duration {
        self.peer.target.launch.borrow().call_timeout
    }

    async fn complete(
        &self,
        context: &Context,
        method: &str,
        mut params: Value,
        convention: &CallingConvention,
    ) -> Reply {
        let (limit, header_arguments) = (self.call_timeout(), &convention.header_arguments[..]);
        self.peer.settle_roots(&context.client, limit).await?;
        self.set_log_level(&context.client).await;
        if convention.needs_task {
            params["task"] = json!({});
        }
        for round in 0..MAX_ROUNDS {
            let outgoing = Outgoing::new(method, params.clone(), Some(limit));
            let reply =
                self.peer.request(Outgoing { context: Some(context), header_arguments, ..outgoing }).await;
            let mut result = match reply {
                Ok(result) if result.fields["resultType"] == "input_required" => result.fields,
                Ok(result) => return self.await_task(context, result).await.map(without_envelope),
                Err(RequestError::NotSent(fault)) if round > 0 => return Err(RequestError::Lost(fault)),
                Err(RequestError::Refused(error)) => match self.visit_pages(&context.client, &error).await {
                    true => continue,
                    false => return Err(self.unless_session_is_lost(error).await),
                },
                Err(error) => return Err(error),
            };
            let answers = self.input(&context.client, result["inputRequests"].take()).await?;
            if answers.is_empty() {
                tokio::time::sleep(RETRY_PAUSE * round).await;
            }
            (params["inputResponses"], params["requestState"]) =
                (answers.into(), result["requestState"].take());
            params.as_object_mut().into_iter().for_each(|params| params.retain(|_, value| !value.is_null()));
        }
        Err(RequestError::Lost(Fault::misbehaved(format!("it asked for more input {MAX_ROUNDS} times"))))
    }

    /// The answers to a modern server's `inputRequests`.
    pub(super) async fn input(
        &self,
        client: &ClientLink,
        requests: Value,
    ) -> Result<Map<String, Value>, RequestError> {
        let requests = if let Value::Object(requests) = requests { requests } else { Map::new() };
        self.peer.ask(client, requests).await.map_err(|error| {
            RequestError::Refused(RpcError::internal(format!("it asked for input, but {}", error.message)))
        })
    }

    /// A legacy server can refuse a request until the person has been to some pages. A modern client knows no
    /// such error, so it is asked instead. Says whether the person went.
    async fn visit_pages(&self, client: &ClientLink, error: &RpcError) -> bool {
        let pages = list(&error.data, "elicitations");
        if error.code != RpcError::URL_ELICITATION_REQUIRED || !client.is_modern || pages.is_empty() {
            return false;
        }
        let request =
            |(at, page)| (format!("page-{at}"), json!({"method": "elicitation/create", "params": page}));
        let answers = self.peer.ask(client, pages.iter().enumerate().map(request).collect()).await;
        answers.is_ok_and(|answers| answers.values().all(|answer| answer["action"] == "accept"))
    }

    /// Some servers report a forgotten session as an ordinary error. Then a ping gets the same one.
    async fn unless_session_is_lost(&self, error: RpcError) -> RequestError {
        let transport = &self.peer.transport;
        if transport.is_http() && transport.has_state() && error.code != RpcError::METHOD_NOT_FOUND {
            let ping =
                self.peer.request(Outgoing::new("ping", json!({}), Some(Duration::from_secs(2)))).await;
            if matches!(ping, Err(RequestError::Refused(same)) if (same.code, &same.message) == (error.code, &error.message))
            {
                let fault = Fault::new(format!("its session has ended: {}", refusal(&error)), "try again");
                let _ = self.peer.end.set(fault.clone());
                // A server that failed in the middle of the call may answer a ping like this too.
                return in_lost_session(Some(error.code), &error.message, fault);
            }
        }
        RequestError::Refused(error)
    }

    /// A legacy server has one level for its session.
    async fn set_log_level(&self, client: &ClientLink) {
        let logs = !self.peer.is_modern() && self.info.capabilities["logging"].is_object();
        let Some(level) = client.log_level.as_ref().filter(|_| logs) else { return };
        let last = self.log_level.lock().unwrap_or_else(PoisonError::into_inner).replace(level.clone());
        if last.as_ref() != Some(level) {
            let set =
                Outgoing::new("logging/setLevel", json!({"level": level}), Some(Duration::from_secs(2)));
            let _ = self.peer.request(set).await;
        }
    }
}

/// Without what belongs to this hop alone. A client would take the server's identity for toolcrib's.
fn without_envelope(mut result: RpcResult) -> RpcResult {
    if let Some(fields) = result.fields.as_object_mut() {
        fields.retain(|key, value| match (key.as_str(), value) {
            ("_meta", Value::Object(meta)) => {
                meta.retain(|key, _| key != revision::SERVER_INFO_KEY && key != revision::RELATED_TASK_KEY);
                !meta.is_empty()
            }
            ("isError", value) => {
                *value = (*value == true || *value == "true").into();
                true
            }
            ("_meta" | "resultType" | "cacheScope", _) => false,
            _ => true,
        });
    }
    result
}
