//! What is said to a model and by it, in no provider's words.

use serde::Serialize;
use serde_json::Value;

use super::spending::Billed;

pub struct Conversation<'a> {
    pub system: &'a str,
    /// In the client's dialect.
    pub tools: &'a [Value],
    pub turns: Vec<Turn>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    User(String),
    Model(LlmReply),
    /// One for each call of the turn before.
    Results(Vec<LlmCallResult>),
}

#[derive(Serialize)]
pub struct LlmReply {
    pub text: String,
    pub calls: Vec<LlmCall>,
    /// Whether it ended at the limit of tokens.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_short: bool,
    #[serde(skip)]
    pub billed: Billed,
    /// As the provider wants it back, with any signed reasoning.
    #[serde(skip)]
    pub(super) message: Value,
}

#[derive(Serialize)]
pub struct LlmCall {
    #[serde(skip)]
    pub(super) id: String,
    pub name: String,
    /// An object, unless the model wrote something else.
    pub arguments: Value,
}

#[derive(Serialize)]
pub struct LlmCallResult {
    #[serde(skip)]
    pub(super) call_id: String,
    pub(super) text: String,
    pub(super) is_error: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(system: &'a str, tools: &'a [Value], request: String) -> Self {
        Self { system, tools, turns: vec![Turn::User(request)] }
    }
}

impl LlmCall {
    /// A call that lacks an id or a name gets one, so that it can be answered.
    pub(super) fn new(id: &Value, name: &Value, arguments: Value) -> Self {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        Self {
            id: text(id).unwrap_or_else(|| format!("call_{}", toolcrib_gateway::random::token())),
            name: text(name).unwrap_or_else(|| "unnamed".to_owned()),
            arguments,
        }
    }

    /// Providers refuse a conversation in which a call's arguments are no object, even though their model wrote it.
    pub(super) fn arguments_to_send_back(&self) -> Value {
        self.arguments.as_object().cloned().unwrap_or_default().into()
    }

    pub fn answered(&self, result: Result<String, String>) -> LlmCallResult {
        let is_error = result.is_err();
        LlmCallResult { call_id: self.id.clone(), text: result.unwrap_or_else(|error| error), is_error }
    }
}
