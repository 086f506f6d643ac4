//! Choosing the budget and the kind of an answer.

use toolcrib_catalog::tokens;

use super::page::{Candidate, Page, candidates};
use super::request::{Answer, DEFAULT_MAX_TOKENS, MIN_MAX_TOKENS, Request, Style};
use super::{definitions, remarks, text, whole_tool};
use crate::confidence::Match;
use crate::error::QueryError;
use crate::index::Index;
use crate::query_text;

/// The default when definitions are wanted whole: for an exact id, or as JSON.
const WHOLE_MAX_TOKENS: usize = 4_000;
/// A default budget holds so many steps, and grows in proportion for more.
const STEPS_IN_A_DEFAULT: usize = 3;
/// A page holds at most a tool for each this many tokens of its budget, within these bounds.
const TOKENS_A_TOOL: usize = 50;
const TOOLS_A_PAGE: (usize, usize) = (20, 200);
/// Duplicates share an entry, so a page may need more hits than it has entries.
const HITS_AN_ENTRY: usize = 3;

impl Index {
    /// Ranks the tools for a request and writes the best of them within its budget.
    pub fn find(&self, request: &Request) -> Result<Answer, QueryError> {
        let Request { query, offset, style, .. } = request;
        let exact = self.exact(query, request.server.as_deref()).filter(|_| *offset == 0);
        let budget = request.max_tokens.unwrap_or_else(|| default_budget(request, exact.is_some()));
        if budget < MIN_MAX_TOKENS {
            return Err(QueryError::BudgetTooSmall { given: budget, needed: MIN_MAX_TOKENS });
        }
        let size = (budget / TOKENS_A_TOOL).clamp(TOOLS_A_PAGE.0, TOOLS_A_PAGE.1);
        let ranking =
            self.rank(query, request.server.as_deref(), offset.saturating_add(size * HITS_AN_ENTRY))?;
        let exact = exact.and_then(|tool| ranking.hits.iter().find(|hit| hit.tool == tool)).copied();
        let all = match exact {
            Some(hit) => vec![Candidate { hit, is_prerequisite: false }],
            None => candidates(self, &ranking),
        };
        if ranking.verdict != Match::None && *offset >= all.len() {
            return Err(QueryError::PastTheEnd { offset: *offset, total: all.len() });
        }

        let notice = request.notice.as_ref().filter(|_| *style == Style::Signatures);
        let room = budget.saturating_sub(notice.map_or(0, |notice| tokens::count(notice) + 1));
        let candidates = all.get(*offset..).unwrap_or_default();
        let page = Page { index: self, request, ranking: &ranking, candidates, size, budget: room };
        let mut remarks = Vec::new();
        let (mut text, entries) = match style {
            Style::Definitions => definitions::write(&page, &mut remarks),
            Style::Signatures if candidates.is_empty() => (remarks::no_match(&page), Vec::new()),
            Style::Signatures if exact.is_some() => whole_tool::write(&page),
            Style::Signatures => text::write(&page),
        };
        text.extend(notice.into_iter().flat_map(|notice| ["\n", notice]));
        let tokens = tokens::count_familiar(&text);
        // A definition is never cut, so the best one may exceed a budget that nobody asked for.
        if tokens > budget && (*style == Style::Signatures || request.max_tokens.is_some()) {
            return Err(QueryError::BudgetTooSmall { given: budget, needed: tokens });
        }
        let next_offset = page.next_offset(entries.len()).filter(|_| exact.is_none());
        Ok(Answer { text, tokens, budget, entries, remarks, next_offset, ranking })
    }
}

fn default_budget(request: &Request, is_exact: bool) -> usize {
    let is_whole = is_exact || request.style == Style::Definitions;
    let budget = if is_whole { WHOLE_MAX_TOKENS } else { DEFAULT_MAX_TOKENS };
    let lines = query_text::lines(&request.query);
    let steps = if query_text::is_list_of_steps(&lines) { lines.len() } else { 1 };
    budget.max(budget * steps / STEPS_IN_A_DEFAULT)
}
