//! One task under one variant: a conversation that goes on until the model stops calling tools.

use serde_json::json;
use toolcrib_catalog::tokens;
use toolcrib_index::Request;

use super::canned::CannedTools;
use super::tasks::LabTask;
use super::transcript::Transcript;
use super::variant::{Variant, VariantTools};
use crate::llm::{Billed, Conversation, LlmClient, LlmError, Turn};

const INSTRUCTIONS: &str = "Do what the user asks, using the tools. The user cannot answer questions. When you are \
    done, or cannot go on, say so in one sentence.";
const EXPECTED_REPLY_TOKENS: usize = 60;

pub struct Trial<'a> {
    pub task: &'a LabTask,
    pub variant: &'a Variant,
    client: &'a LlmClient,
    max_requests: usize,
    /// The same for two trials only if one can stand for the other.
    pub(super) key: String,
    /// The tokens of what a search for the request answers, if the variant searches.
    search_tokens: Option<usize>,
}

impl<'a> Trial<'a> {
    pub fn new(task: &'a LabTask, variant: &'a Variant, client: &'a LlmClient, max_requests: usize) -> Self {
        // One answer stands for all that the ranking depends on, such as the examples and the embedding model.
        let search = match &variant.tools {
            VariantTools::Listed(_) => None,
            VariantTools::Searched(index) => {
                let request = Request { query: task.request.clone(), ..Request::default() };
                Some(index.find(&request).map(|answer| answer.text).unwrap_or_default())
            }
        };
        let model = json!([client.endpoint.to_string(), client.model, client.reply_tokens, max_requests]);
        let all = json!([INSTRUCTIONS, model, task, variant.fingerprint.to_hex().as_str(), search]);
        let key = blake3::hash(all.to_string().as_bytes()).to_hex()[..32].to_owned();
        Self { task, variant, client, max_requests, key, search_tokens: search.as_deref().map(tokens::count) }
    }

    /// The cost of `trials` if the model searches once, makes each right call at once, and then answers.
    pub fn expected_cost(trials: &[&Self]) -> Billed {
        // A long list of tools is counted once.
        let mut listings = std::collections::HashMap::new();
        let mut total = Billed::default();
        for Self { task, variant, client, search_tokens, .. } in trials {
            let empty = Conversation::new(INSTRUCTIONS, &variant.definitions, String::new());
            let listing = *listings.entry(&variant.name).or_insert_with(|| client.input_tokens(&empty));
            let mut input = listing + tokens::count(&task.request);
            let results = task.needed().map(|(_, step)| tokens::count(&json!(step[0].result).to_string()));
            for result in search_tokens.iter().copied().chain(results).chain([0]) {
                total += Billed::request(input, EXPECTED_REPLY_TOKENS);
                input += EXPECTED_REPLY_TOKENS + result;
            }
        }
        total
    }

    /// An error is the endpoint's fault, and says nothing about the variant.
    pub fn run(&self) -> Result<Transcript, LlmError> {
        let mut conversation =
            Conversation::new(INSTRUCTIONS, &self.variant.definitions, self.task.request.clone());
        let mut tools = CannedTools::new(self.variant, self.task);
        let (mut billed, mut was_too_long, mut was_cut_short) = (Billed::default(), false, false);
        let interruption = loop {
            if billed.requests == self.max_requests {
                break Some("it reached --max-requests".to_owned());
            }
            let reply = match self.client.send(&conversation) {
                Err(LlmError::TooLong(said)) => {
                    was_too_long = true;
                    break Some(said);
                }
                reply => reply?,
            };
            billed += reply.billed;
            let results = Vec::from_iter(reply.calls.iter().map(|call| call.answered(tools.answer(call))));
            was_cut_short |= reply.is_cut_short;
            conversation.turns.push(Turn::Model(reply));
            if results.is_empty() {
                break was_cut_short.then(|| "a reply reached --reply-tokens".to_owned());
            }
            conversation.turns.push(Turn::Results(results));
        };
        let failure = match (tools.failure(), interruption) {
            (Some(failure), Some(cause)) => Some(format!("{failure}; {cause}")),
            // A model that read nothing has not chosen to call nothing.
            (None, cause) if billed.requests == 0 => cause,
            (failure, _) => failure,
        };
        Ok(Transcript {
            key: self.key.clone(),
            id: self.task.id.clone(),
            variant: self.variant.name.clone(),
            model: self.client.model.clone(),
            failure,
            was_too_long,
            calls: tools.calls,
            found: tools.found,
            billed,
            turns: json!(conversation.turns),
        })
    }
}
