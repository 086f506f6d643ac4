//! What the tax comes to over a session, with every tool listed and with `find_tools` in front.

use serde::Serialize;
use toolcrib_catalog::Tool;
use toolcrib_index::DEFAULT_MAX_TOKENS;

use super::{Model, Parts};

/// What an agent is assumed to do.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct Session {
    /// Requests to the model, searches aside.
    pub steps: u32,
    /// Calls of `find_tools`, evenly spread.
    pub searches: u32,
}

/// Money for a million input tokens.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct Price {
    /// When they are not in the provider's prompt cache.
    pub uncached: f64,
    /// When they are.
    pub cached: f64,
}

/// A session on one model.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct SessionCost {
    /// With every tool listed.
    pub all_listed: Spend,
    /// With toolcrib's tools listed, and each answer staying in the conversation.
    pub with_search: Spend,
    /// The tax at which the two take as many tokens.
    pub break_even_tokens: usize,
    /// That, in tools of this catalog's mean size.
    pub break_even_tools: usize,
    /// Whether the catalog is above it.
    pub search_pays: bool,
}

/// Input that goes to tools.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Spend {
    /// The definitions in each request.
    pub listed_tokens: usize,
    /// Over the session.
    pub tokens: usize,
    /// Their price with no prompt cache, if a price was given.
    pub uncached_cost: Option<f64>,
    /// Their price if each is written to the cache once and read from it after that.
    pub cached_cost: Option<f64>,
}

impl Session {
    /// The requests in a session, unless the user says.
    pub const DEFAULT_STEPS: u32 = 20;

    /// Unless told otherwise, an agent searches every fourth step, until ten answers hold the tools that it uses.
    pub fn new(steps: u32, searches: Option<u32>) -> Self {
        Self { steps: steps.max(1), searches: searches.unwrap_or(steps.div_ceil(4).min(10)) }
    }

    pub(crate) fn cost(self, model: &Model, tax: usize, tool_count: usize, listed: &[Tool]) -> SessionCost {
        let spend = |listed_tokens: usize, fresh: f64, tokens: f64| Spend {
            listed_tokens,
            tokens: tokens.round() as usize,
            uncached_cost: model.price.map(|price| tokens * price.uncached / 1e6),
            cached_cost: model.price.map(|price| {
                (fresh * price.uncached * model.cache_write_factor() + (tokens - fresh) * price.cached) / 1e6
            }),
        };
        let (steps, searches) = (f64::from(self.steps), f64::from(self.searches));
        let listed = model.parts(listed).into_iter().sum::<Parts>().total() + model.overhead();
        // Each search is a request of its own, and its answer, taken at its largest, is in every later one.
        let (requests, answer) = (steps + searches, DEFAULT_MAX_TOKENS as f64 * model.scale());
        let answers_sent =
            if self.searches == 0 { 0.0 } else { requests * (searches + 1.0) / 2.0 - searches };
        let with_search = requests * listed as f64 + answers_sent * answer;
        let break_even = with_search / steps;
        let overhead = model.overhead() as f64;
        let a_tool = ((tax as f64 - overhead) / tool_count.max(1) as f64).max(1.0);
        SessionCost {
            all_listed: spend(tax, tax as f64, steps * tax as f64),
            with_search: spend(listed, listed as f64 + searches * answer, with_search),
            break_even_tokens: break_even.round() as usize,
            break_even_tools: ((break_even - overhead) / a_tool).ceil() as usize,
            search_pays: tax as f64 > break_even,
        }
    }
}
