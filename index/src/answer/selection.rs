//! Which tools an answer shows, and which of them get a signature.
//!
//! A tool far behind the best is seldom the right one, so an answer stops well short of its budget unless more
//! was asked for.

use super::page::{Candidate, Page};
use super::request::DEFAULT_MAX_TOKENS;
use crate::confidence::Match;
use crate::index::Index;
use crate::names::NameMatch;
use crate::rank::{Hit, Ranking};

/// The share of the best score that a tool needs for a signature, and for a line.
const CLOSE_SHARE: f32 = 0.3;
const RUNNER_UP_SHARE: f32 = 0.004;
/// There is at most a signature for each this many tokens of the budget, unless the query names more tools.
const TOKENS_A_SIGNATURE: usize = 333;
const MAX_NAMED_SIGNATURES: usize = 8;
/// The best tool and a few others are shown whatever their scores.
const LEAST_TOOLS: usize = 4;
const WEAK_TOOLS: (usize, usize) = (3, 10);
const TOOLS_A_LATER_PAGE: usize = 10;

/// Why a tool is in an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Best,
    /// It may have to be called before the best.
    Prerequisite,
    /// It scores nearly as well as the best.
    Close,
    RunnerUp,
    /// It is the same as the tool at this place of the selection, on another server.
    DuplicateOf(usize),
}

/// Prerequisites and duplicates count towards none of these.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    signatures: usize,
    close_share: f32,
    least: usize,
    most: usize,
    runner_up_share: f32,
}

impl Limits {
    /// For one line of a query of several, where runners-up are paid for once a line.
    pub(super) const OF_LINE: Self =
        Self { signatures: 1, close_share: 0.0, least: 1, most: 3, runner_up_share: 0.05 };

    pub(super) fn of_page(page: &Page) -> Self {
        let is_named = |candidate: &&Candidate| candidate.hit.named.is_some_and(|how| how <= NameMatch::Name);
        let named = page.candidates.iter().filter(is_named).count().min(MAX_NAMED_SIGNATURES);
        let signatures = (page.budget / TOKENS_A_SIGNATURE).max(named).max(1);
        let exactly = |signatures, tools| Self {
            signatures,
            close_share: 0.0,
            least: tools,
            most: tools,
            runner_up_share: 0.0,
        };
        if page.request.max_tokens.is_some_and(|asked| asked > DEFAULT_MAX_TOKENS) {
            return exactly(signatures, page.size);
        }
        if page.request.offset > 0 {
            return exactly(0, TOOLS_A_LATER_PAGE);
        }
        let words = page.ranking.evidence.words;
        // A request of more words has more steps, and more ways to be misread. Three words get six tools, or four
        // if the match is weak.
        let (signatures, most) = match page.ranking.verdict {
            Match::Strong => (signatures, (4 * words).saturating_sub(6).max(LEAST_TOOLS).max(named)),
            Match::Weak | Match::None => (0, (2 * words).saturating_sub(2).clamp(WEAK_TOOLS.0, WEAK_TOOLS.1)),
        };
        Self {
            signatures,
            close_share: CLOSE_SHARE,
            least: (words / 2).max(LEAST_TOOLS),
            most: most.min(page.size),
            runner_up_share: RUNNER_UP_SHARE,
        }
    }
}

/// The start of `candidates` that is worth showing. They are from `ranking`.
pub(super) fn select(
    index: &Index,
    ranking: &Ranking,
    candidates: &[Candidate],
    limits: Limits,
) -> Vec<(Hit, Role)> {
    let best_score = ranking.hits.iter().map(|hit| hit.score).fold(0.0, f32::max);
    let mut selected: Vec<(Hit, Role)> = Vec::new();
    let (mut place, mut signatures) = (0, 0);
    for &Candidate { hit, is_prerequisite } in candidates {
        let reaches = |share: f32| hit.named.is_some() || hit.score >= share * best_score;
        let role = match selected.iter().position(|(other, _)| index.are_duplicates(other.tool, hit.tool)) {
            Some(first) if !matches!(selected[first].1, Role::DuplicateOf(_)) => Role::DuplicateOf(first),
            _ if is_prerequisite && signatures > 0 => Role::Prerequisite,
            _ if place >= limits.most || (place >= limits.least && !reaches(limits.runner_up_share)) => break,
            _ if place == 0 && limits.signatures > 0 => Role::Best,
            _ if place == signatures && place < limits.signatures && reaches(limits.close_share) => {
                Role::Close
            }
            _ => Role::RunnerUp,
        };
        place += usize::from(matches!(role, Role::Best | Role::Close | Role::RunnerUp));
        signatures += usize::from(matches!(role, Role::Best | Role::Close));
        selected.push((hit, role));
    }
    selected
}
