//! The part of a ranking that one answer may show.

use toolcrib_catalog::Tool;

use super::request::{Request, Style};
use crate::confidence::Match;
use crate::index::Index;
use crate::rank::{Hit, Ranking};

/// What an answer is written from.
pub(super) struct Page<'a> {
    pub(super) index: &'a Index,
    pub(super) request: &'a Request,
    pub(super) ranking: &'a Ranking,
    /// From the request's offset on.
    pub(super) candidates: &'a [Candidate],
    /// The most entries that it may have.
    pub(super) size: usize,
    pub(super) budget: usize,
}

/// A tool that an answer may show.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub(super) hit: Hit,
    /// Whether it may have to be called before the best tool.
    pub(super) is_prerequisite: bool,
}

/// The hits in the order that answers show them: a strong match's prerequisites come right after it. The order
/// does not depend on the budget or the offset, so pages agree.
pub(super) fn candidates(index: &Index, ranking: &Ranking) -> Vec<Candidate> {
    let Some((best, rest)) = ranking.hits.split_first().filter(|_| ranking.verdict != Match::None) else {
        return Vec::new();
    };
    let mut prerequisites = Vec::new();
    if ranking.verdict == Match::Strong && ranking.lines.is_empty() {
        prerequisites = index.prerequisites.of(&index.catalog, &index.id_finders, best.tool);
        prerequisites.retain(|&tool| !rest.iter().any(|hit| hit.tool == tool && hit.named.is_some()));
    }
    let prerequisite = |&tool: &usize| {
        let unranked = Hit { tool, ..Hit::default() };
        let hit = rest.iter().find(|hit| hit.tool == tool).copied().unwrap_or(unranked);
        Candidate { hit, is_prerequisite: true }
    };
    let ranked = |&hit: &Hit| Candidate { hit, is_prerequisite: false };
    let others = rest.iter().filter(|hit| !prerequisites.contains(&hit.tool)).map(ranked);
    [ranked(best)].into_iter().chain(prerequisites.iter().map(prerequisite)).chain(others).collect()
}

impl Page<'_> {
    /// Whether the answer has a section for each line of the query. Those have no later pages.
    pub(super) fn is_by_line(&self) -> bool {
        !self.ranking.lines.is_empty() && self.request.offset == 0 && self.request.style == Style::Signatures
    }

    pub(super) fn next_offset(&self, shown: usize) -> Option<usize> {
        let next = self.request.offset.saturating_add(shown);
        let has_more = shown < self.candidates.len() || next < self.ranking.total;
        (shown > 0 && has_more && !self.is_by_line()).then_some(next)
    }

    pub(super) fn result_shape(&self, tool: &Tool) -> Option<&str> {
        self.request.result_shapes.get(tool.id()).map(String::as_str)
    }
}
