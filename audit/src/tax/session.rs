//! The input of a whole session, with every tool listed and with `find_tools` in front.
//!
//! Every request sends the whole conversation. Search shortens the list of tools in it, but each search is
//! one more request, and its answer stays. The constants here are all that is assumed of an agent.

use serde::Serialize;
use toolcrib_catalog::Tool;

use super::input::InputTokens;
use super::models::ChatModel;
use super::parts::TokenParts;

/// In `benches/tasks`, 39 requests became 49 at first use: the searches, less the requests that scripts saved.
const STEPS_PER_SEARCH: u32 = 4;
/// By then the answers hold the tools that a session uses.
const MAX_SEARCHES: u32 = 10;
/// About the mean of an answer there, in o200k tokens.
const ANSWER_TOKENS: usize = 400;

/// What an agent is assumed to do.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct SessionAssumptions {
    /// Requests to the model, searches aside.
    pub steps: u32,
    /// Calls of `find_tools`, evenly spread. Each is one more request.
    pub searches: u32,
    /// The tokens of the rest of the conversation, which every request sends.
    pub context_tokens: usize,
    /// The o200k tokens of each answer.
    pub answer_tokens: usize,
}

/// A session on one model.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct SessionCost {
    /// With every tool listed.
    pub all_listed: InputCost,
    /// With toolcrib's tools listed, and each answer staying in the conversation.
    pub with_search: InputCost,
    /// The tax at which the two take as many tokens.
    pub break_even_tokens: usize,
    /// That, in tools of this catalog's mean size.
    pub break_even_tools: usize,
    /// Whether search takes fewer tokens.
    pub search_pays: bool,
    /// Whether search costs less with a prompt cache.
    pub search_pays_cached: bool,
}

/// All the input of a session.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct InputCost {
    /// Requests to the model.
    pub requests: u32,
    /// The definitions in each request.
    pub listed_tokens: usize,
    /// Definitions, answers and the rest of the conversation, over all requests.
    pub tokens: usize,
    /// What those cost with a prompt cache, in tokens at the uncached price.
    pub cached_equivalent_tokens: usize,
    /// What one more token in every request adds to that. To `tokens` it adds `requests`.
    pub cached_equivalent_slope: f64,
    /// Their price with no prompt cache, if a price was given.
    pub uncached_cost: Option<f64>,
    /// Their price if each is written to the cache once and read from it after that.
    pub cached_cost: Option<f64>,
}

impl Default for SessionAssumptions {
    fn default() -> Self {
        Self::new(Self::DEFAULT_STEPS, None, Self::DEFAULT_CONTEXT_TOKENS)
    }
}

impl SessionAssumptions {
    /// The requests in a session, unless the user says.
    pub const DEFAULT_STEPS: u32 = 20;
    /// The rest of the conversation, unless the user says.
    pub const DEFAULT_CONTEXT_TOKENS: usize = 20_000;

    /// Without a number of searches, it follows from the steps.
    pub fn new(steps: u32, searches: Option<u32>, context_tokens: usize) -> Self {
        let searches = searches.unwrap_or(steps.div_ceil(STEPS_PER_SEARCH).min(MAX_SEARCHES));
        Self { steps: steps.max(1), searches, context_tokens, answer_tokens: ANSWER_TOKENS }
    }

    /// `tax` is that of `tool_count` tools, and `listed` are the tools that toolcrib lists in their place.
    pub(super) fn cost(
        self,
        model: &ChatModel,
        tax: usize,
        tool_count: usize,
        listed: &[Tool],
    ) -> SessionCost {
        let listed = model.parts(listed).into_iter().sum::<TokenParts>().total() + model.overhead();
        let all_listed = self.input_cost(model, tax, 0);
        let with_search = self.input_cost(model, listed, self.searches);
        let break_even = (with_search.tokens / self.steps as usize).saturating_sub(self.context_tokens);
        let mean_tool = (tax.saturating_sub(model.overhead()) / tool_count.max(1)).max(1);
        SessionCost {
            break_even_tokens: break_even,
            break_even_tools: break_even.saturating_sub(model.overhead()).div_ceil(mean_tool),
            search_pays: with_search.tokens < all_listed.tokens,
            search_pays_cached: with_search.cached_equivalent_tokens < all_listed.cached_equivalent_tokens,
            all_listed,
            with_search,
        }
    }

    fn input_cost(self, model: &ChatModel, listed_tokens: usize, searches: u32) -> InputCost {
        let requests = self.steps.saturating_add(searches);
        let in_every_request = listed_tokens as f64 + self.context_tokens as f64;
        let answer = self.answer_tokens as f64 * model.scale();
        let input = InputTokens {
            sent: f64::from(requests) * in_every_request + answers_sent(requests, searches) * answer,
            new: in_every_request + f64::from(searches) * answer,
        };
        InputCost {
            requests,
            listed_tokens,
            tokens: input.sent.round() as usize,
            cached_equivalent_tokens: model.cached_equivalent(input).round() as usize,
            cached_equivalent_slope: model.cached_equivalent(InputTokens { sent: requests.into(), new: 1.0 }),
            uncached_cost: model.price.map(|price| input.sent * price.uncached / 1e6),
            cached_cost: model.price.map(|price| input.cached_cost(price, model.cache_write_factor()) / 1e6),
        }
    }
}

/// The first request is a search, the others are evenly spread, and an answer is in every request after its own.
fn answers_sent(requests: u32, searches: u32) -> f64 {
    if searches == 0 {
        return 0.0;
    }
    let (requests, searches) = (f64::from(requests), f64::from(searches));
    requests * (searches + 1.0) / 2.0 - searches
}
