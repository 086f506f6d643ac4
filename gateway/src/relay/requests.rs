//! Requests for prompts, resources and completions, each sent on its caller's own connection.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::lists;
use super::locator::Locator;
use super::notices::Notices;
use super::subscriptions::ResourceSubscription;
use crate::access::Caller;
use crate::call::{FIRST_LISTS, Pipeline, redact_fields, unavailable_reason};
use crate::context::Context;
use crate::protocol::RpcError;
use crate::registry::uri;
use crate::search::Searcher;
use crate::secrets::Place;
use crate::untrusted;
use crate::upstream::{ListKind, RequestError, Upstream};

/// The protocol's limit.
const MAX_COMPLETIONS: usize = 100;
/// How long after the start a list waits for servers, within the five seconds that some clients allow.
const WAIT_FOR_LISTS: Duration = Duration::from_secs(4);

/// Takes and gives the `params` and results of MCP, with the names and URIs that clients see.
pub struct Relay {
    searcher: Arc<Searcher>,
    pipeline: Arc<Pipeline>,
}

impl Relay {
    pub(crate) fn new(searcher: Arc<Searcher>, pipeline: Arc<Pipeline>) -> Self {
        Self { searcher, pipeline }
    }

    /// The prompts, resources or templates of every server.
    pub async fn list(&self, context: &Context, kind: ListKind) -> Vec<Value> {
        self.searcher.wait_for_other_lists(WAIT_FOR_LISTS).await;
        lists::merged(&self.searcher.registry(), context, kind).await
    }

    /// The same as the servers last listed them, each with the name of its server. No server is asked.
    pub async fn last_list(&self, caller: &Caller, kind: ListKind) -> Vec<(String, Value)> {
        self.searcher.wait_for_other_lists(WAIT_FOR_LISTS).await;
        lists::recorded(&self.searcher.registry(), caller, kind)
    }

    /// `prompts/get`
    pub async fn get_prompt(&self, context: &Context, params: &Value) -> Result<Value, RpcError> {
        let name = required(params, "name")?;
        let (upstream, own) = self.locate(context, |locator| locator.prompt(name)).await?;
        let mut arguments =
            if params["arguments"].is_object() { params["arguments"].clone() } else { json!({}) };
        let masked = self.pipeline.masks.check(&context.caller, name, &arguments).await;
        masked.map_err(|refusal| RpcError::invalid_params(refusal.to_string()))?;
        uri::restore_in(upstream.name(), &mut arguments);
        let mut prompt = self
            .send(&upstream, context, "prompts/get", json!({"name": own, "arguments": arguments}))
            .await?;
        if upstream.state().declares("resources") {
            let blocks = items(&mut prompt, "messages").filter_map(|message| message.get_mut("content"));
            blocks.for_each(|block| uri::qualify_block(&upstream, &context.caller.name, block));
        }
        Ok(prompt)
    }

    /// `resources/read`
    pub async fn read_resource(&self, context: &Context, params: &Value) -> Result<Value, RpcError> {
        let asked = required(params, "uri")?;
        let (upstream, own) = self.locate(context, |locator| locator.resource(asked)).await?;
        let read = self.send(&upstream, context, "resources/read", json!({"uri": own})).await;
        let mut resource = read.map_err(|error| match error.code {
            RpcError::RESOURCE_NOT_FOUND | RpcError::INVALID_PARAMS if error.data["uri"].is_string() => {
                // The eras have different codes for this.
                RpcError::new(RpcError::RESOURCE_NOT_FOUND, error.message).with_data(json!({"uri": asked}))
            }
            _ => error,
        })?;
        for part in items(&mut resource, "contents") {
            if part["uri"] == own {
                part["uri"] = asked.into();
            } else {
                uri::qualify_field(upstream.name(), part, "uri");
            }
        }
        Ok(resource)
    }

    /// `completion/complete`
    pub async fn complete(&self, context: &Context, params: &Value) -> Result<Value, RpcError> {
        let key = if params["ref"]["type"] == "ref/prompt" { "name" } else { "uri" };
        let name = required(&params["ref"], key)?;
        let find =
            |locator: Locator| if key == "name" { locator.prompt(name) } else { locator.resource(name) };
        let (upstream, own) = self.locate(context, find).await?;
        let mut relayed =
            json!({"ref": {"type": params["ref"]["type"], key: own}, "argument": params["argument"]});
        if params["context"].is_object() {
            relayed["context"] = params["context"].clone();
        }
        let mut result = match self.send(&upstream, context, "completion/complete", relayed).await {
            // toolcrib declares completions for all its servers, also for those that have none.
            Err(error) if error.code == RpcError::METHOD_NOT_FOUND => json!({"completion": {"values": []}}),
            result => result?,
        };
        if let Some(Value::Array(values)) = result.pointer_mut("/completion/values")
            && values.len() > MAX_COMPLETIONS
        {
            values.truncate(MAX_COMPLETIONS);
            result["completion"]["hasMore"] = true.into();
        }
        Ok(result)
    }

    /// Has a resource's server announce its changes, which then arrive among the [`Self::notices`].
    pub async fn subscribe(&self, context: &Context, uri: &str) -> Result<ResourceSubscription, RpcError> {
        let (upstream, own) = self.locate(context, |locator| locator.resource(uri)).await?;
        let subscribed =
            ResourceSubscription::start(self.searcher.clone(), upstream.clone(), context, own, uri).await;
        subscribed.map_err(|error| explained(&upstream, context, error))
    }

    /// What servers announce from now on, as far as it concerns this caller.
    pub fn notices(&self, context: &Context) -> Notices {
        Notices::new(self.searcher.clone(), context.caller.clone())
    }

    async fn locate<T>(
        &self,
        context: &Context,
        find: impl Fn(Locator) -> Result<T, RpcError>,
    ) -> Result<T, RpcError> {
        let now = || find(Locator::new(&self.searcher.registry(), &context.caller));
        let found_meanwhile = async {
            let mut notices = self.notices(context);
            loop {
                match now() {
                    Ok(found) => return found,
                    Err(_) => drop(notices.next().await),
                }
            }
        };
        // As a call does, it waits for a server that is starting, but not for the others too.
        tokio::select! {
            biased;
            found = found_meanwhile => Ok(found),
            () = self.searcher.wait_for_other_lists(FIRST_LISTS) => now(),
        }
    }

    async fn send(
        &self,
        upstream: &Upstream,
        context: &Context,
        method: &str,
        params: Value,
    ) -> Result<Value, RpcError> {
        let attempt = async || {
            let lease = upstream.connect(context).await.map_err(RequestError::NotSent)?;
            let reply = lease.connection.relay(context, method, params.clone()).await;
            lease.finish(matches!(reply, Ok(_) | Err(RequestError::Refused(_))));
            Ok((reply, lease.connection.has_ended()))
        };
        let reply = match attempt().await {
            Ok((Err(RequestError::NotSent(_)), true)) => attempt().await,
            first => first,
        };
        let mut result =
            reply.and_then(|(reply, _)| reply).map_err(|error| explained(upstream, context, error))?.fields;
        let settings = upstream.target().settings();
        if result.as_object_mut().is_some_and(|fields| redact_fields(fields, Place::Result(&settings))) {
            self.pipeline.masks.note_given(&context.caller).await;
        }
        if upstream.target().is_untrusted() {
            untrusted::mark_texts(&mut result);
            untrusted::label_descriptions(&mut result);
        }
        Ok(result)
    }
}

fn explained(upstream: &Upstream, context: &Context, error: RequestError) -> RpcError {
    let message = match error {
        RequestError::Refused(error) => return upstream.target().relayed_error(error),
        RequestError::NotSent(fault) | RequestError::Lost(fault) => {
            unavailable_reason(upstream, &context.caller, &fault)
        }
        RequestError::TimedOut(limit) => {
            format!("{} did not answer within {} s", upstream.name(), limit.as_secs_f64())
        }
    };
    RpcError::internal(Place::Prose.redact(&message))
}

fn required<'a>(params: &'a Value, key: &str) -> Result<&'a str, RpcError> {
    params[key].as_str().ok_or_else(|| RpcError::invalid_params(format!("`{key}` is required, as a string")))
}

fn items<'a>(result: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    result.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}
