//! The Chat Completions API, as OpenAI and compatible servers speak it.

use serde_json::{Value, json};
use toolcrib_gateway::call::arguments::unquoted;

use super::conversation::{Conversation, LlmCall, LlmCallResult, LlmReply, Turn};
use super::spending::{Billed, token_count};

/// OpenAI's reasoning models refuse `max_tokens` and ask for this, which many compatible servers ignore.
pub(super) const NEWER_LIMIT_KEY: &str = "max_completion_tokens";

pub(super) fn messages(conversation: &Conversation) -> Value {
    let result = |result: &LlmCallResult| json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text});
    let turns = conversation.turns.iter().flat_map(|turn| match turn {
        Turn::User(text) => vec![json!({"role": "user", "content": text})],
        Turn::Model(reply) => vec![reply.message.clone()],
        Turn::Results(results) => results.iter().map(result).collect(),
    });
    let system = json!({"role": "system", "content": conversation.system});
    json!({"messages": Value::from_iter(std::iter::once(system).chain(turns))})
}

pub(super) fn reply(body: &Value) -> Option<LlmReply> {
    let (choice, usage) = (&body["choices"][0], &body["usage"]);
    let mut message = Value::from(choice["message"].as_object()?.clone());
    message["role"] = "assistant".into();
    let mut calls = Vec::new();
    for written in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        let function = &written["function"];
        let call = LlmCall::new(&written["id"], &function["name"], unquoted(function["arguments"].clone()));
        let function = json!({"name": call.name, "arguments": call.arguments_to_send_back().to_string()});
        let fields = [("id", json!(call.id)), ("type", json!("function")), ("function", function)];
        written.as_object_mut()?.extend(fields.map(|(key, value)| (key.to_owned(), value)));
        calls.push(call);
    }
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let input = token_count(&usage["prompt_tokens"]);
    // Some servers count reasoning only in the total.
    let output = token_count(&usage["completion_tokens"])
        .max(token_count(&usage["total_tokens"]).saturating_sub(input));
    let is_cut_short = choice["finish_reason"] == "length";
    Some(LlmReply { text, calls, is_cut_short, billed: Billed::request(input, output), message })
}
