//! What the logged sessions sent to the model, against what they would have sent with every tool listed.

use serde::Serialize;

use super::session::LoggedSession;
use crate::tax::{CatalogTax, ChatModel, InputTokens};

/// Input tokens, the rest of the conversation included.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct TokenSaving {
    /// With a request for each call of a tool that exists, and one to end each session.
    pub all_listed: usize,
    /// With a request for each search and call, and one to end each session.
    pub with_search: usize,
    /// The difference, which is negative if searching cost more.
    pub saved: i64,
}

impl TokenSaving {
    fn new(all_listed: f64, with_search: f64) -> Self {
        let (all_listed, with_search) = (all_listed.round(), with_search.round());
        Self {
            all_listed: all_listed as usize,
            with_search: with_search as usize,
            saved: (all_listed - with_search) as i64,
        }
    }
}

/// The saving without a prompt cache, and with one. `listed_tokens` is the tax of the tools that toolcrib lists.
pub(super) fn estimate(
    sessions: &[LoggedSession],
    tax: &CatalogTax,
    model: &ChatModel,
    listed_tokens: usize,
) -> (TokenSaving, TokenSaving) {
    let sum = |count: fn(&LoggedSession) -> usize| sessions.iter().map(count).sum::<usize>() as f64;
    let (context, first_requests) = (tax.session.context_tokens as f64, sessions.len() as f64);

    let in_every_request = tax.total_tokens as f64 + context;
    let all_listed = InputTokens {
        sent: sum(|session| session.requests_without_search()) * in_every_request,
        new: first_requests * in_every_request,
    };
    let in_every_request = listed_tokens as f64 + context;
    let with_search = InputTokens {
        sent: sum(|session| session.requests()) * in_every_request
            + sum(|session| session.answer_tokens_sent()) * model.scale(),
        new: first_requests * in_every_request + sum(|session| session.answer_tokens()) * model.scale(),
    };
    (
        TokenSaving::new(all_listed.sent, with_search.sent),
        TokenSaving::new(model.cached_equivalent(all_listed), model.cached_equivalent(with_search)),
    )
}
