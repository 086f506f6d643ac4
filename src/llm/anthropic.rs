//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::conversation::{Conversation, LlmCall, LlmCallResult, LlmReply, Turn};
use super::spending::{Billed, token_count};

pub(super) fn messages(conversation: &Conversation) -> Value {
    let result = |LlmCallResult { call_id, text, is_error }: &LlmCallResult| json!({"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": is_error});
    let turns = conversation.turns.iter().map(|turn| match turn {
        Turn::User(text) => json!({"role": "user", "content": text}),
        Turn::Model(reply) => reply.message.clone(),
        Turn::Results(results) => {
            json!({"role": "user", "content": Value::from_iter(results.iter().map(result))})
        }
    });
    json!({"system": conversation.system, "messages": Value::from_iter(turns)})
}

pub(super) fn reply(body: &Value) -> Option<LlmReply> {
    let mut blocks = body["content"].as_array()?.clone();
    // The API can write an empty text block, but refuses to read one.
    blocks.retain(|block| block["text"] != "");
    let mut calls = Vec::new();
    for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
        let call = LlmCall::new(&block["id"], &block["name"], block["input"].clone());
        *block = json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments_to_send_back()});
        calls.push(call);
    }
    let usage = &body["usage"];
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = input.iter().map(|key| token_count(&usage[key])).sum();
    Some(LlmReply {
        text: blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        calls,
        is_cut_short: body["stop_reason"] == "max_tokens",
        billed: Billed::request(input, token_count(&usage["output_tokens"])),
        message: json!({"role": "assistant", "content": blocks}),
    })
}
