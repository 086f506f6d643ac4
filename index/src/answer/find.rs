//! Choosing the budget and the kind of an answer.

use toolcrib_catalog::tokens;

use super::page::Page;
use super::request::{Answer, Request, Style};
use super::{definitions, signatures};
use crate::confidence::Match;
use crate::error::QueryError;
use crate::index::Index;

/// The budget of an answer unless the request has one.
pub const DEFAULT_MAX_TOKENS: usize = 1_000;
/// The smallest budget that holds a tool and a footer.
pub const MIN_MAX_TOKENS: usize = 100;
/// The default when definitions are wanted whole: for an exact id, or as JSON.
const WHOLE_MAX_TOKENS: usize = 4_000;
/// A page holds a tool for each this many tokens of its budget, within these bounds.
const TOKENS_A_TOOL: usize = 50;
const TOOLS_A_PAGE: (usize, usize) = (20, 200);
/// Duplicates share an entry, so a page may need more hits than it has entries.
const HITS_AN_ENTRY: usize = 3;

impl Index {
    /// Ranks the tools for a request and writes the best of them within its budget.
    pub fn find(&self, request: &Request) -> Result<Answer, QueryError> {
        let exact = self.exact(&request.query, request.server.as_deref()).filter(|_| request.offset == 0);
        let whole = exact.is_some() || request.style == Style::Definitions;
        let budget = request.max_tokens.unwrap_or(if whole { WHOLE_MAX_TOKENS } else { DEFAULT_MAX_TOKENS });
        if budget < MIN_MAX_TOKENS {
            return Err(QueryError::BudgetTooSmall { given: budget, needed: MIN_MAX_TOKENS });
        }
        let page_size = (budget / TOKENS_A_TOOL).clamp(TOOLS_A_PAGE.0, TOOLS_A_PAGE.1);
        let limit = request.offset.saturating_add(page_size * HITS_AN_ENTRY);
        let ranking = self.rank(&request.query, request.server.as_deref(), limit)?;
        let exact = exact.and_then(|tool| ranking.hits.iter().position(|hit| hit.tool == tool));
        let hits = match (exact, ranking.verdict) {
            (Some(at), _) => &ranking.hits[at..=at],
            (None, Match::None) => &[],
            _ if request.offset >= ranking.total => {
                return Err(QueryError::PastTheEnd { offset: request.offset, total: ranking.total });
            }
            _ => &ranking.hits[request.offset..],
        };
        let notice = request.notice.as_ref().filter(|_| request.style == Style::Signatures);
        let room = budget.saturating_sub(notice.map_or(0, |notice| tokens::count(notice) + 1));
        let page = Page { index: self, request, ranking: &ranking, hits, size: page_size, budget: room };
        let mut remarks = Vec::new();
        let (mut text, entries) = match request.style {
            Style::Definitions => definitions::write(&page, &mut remarks),
            Style::Signatures if hits.is_empty() => (page.no_match(), Vec::new()),
            Style::Signatures if exact.is_some() => signatures::write_one(&page),
            Style::Signatures => signatures::write(&page),
        };
        text.extend(notice.into_iter().flat_map(|notice| ["\n", notice]));
        let tokens = tokens::count_familiar(&text);
        // A definition is never cut, so the best one may exceed a budget that nobody asked for.
        if tokens > budget && (request.style == Style::Signatures || request.max_tokens.is_some()) {
            return Err(QueryError::BudgetTooSmall { given: budget, needed: tokens });
        }
        let next_offset = page.next_offset(entries.len()).filter(|_| exact.is_none());
        Ok(Answer { text, tokens, entries, remarks, next_offset, ranking })
    }
}
