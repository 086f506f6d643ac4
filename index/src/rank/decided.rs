//! Whether words alone settle a query. The model's run is most of a search, and then seldom changes it.

use super::first_pass::QueryScores;
use crate::index::Index;
use crate::top::best;

/// The leader is compared with the first tool that would not be among so many results.
const RESULTS: usize = 5;

impl Index {
    /// Whether one tool has much of `request`, far more than the tools behind it, and suits each of its steps.
    pub(super) fn words_decide(&self, request: &str, by_words: &QueryScores) -> bool {
        let QueryScores { whole, query, kind, .. } = by_words;
        let leaders = best(&whole.scores, RESULTS + 1);
        let Some(&leader) = leaders.first() else { return false };
        let score = |place: usize| leaders.get(place).map_or(0.0, |&tool| whole.word_scores[tool].bm25f);
        let suits = |step: &String| {
            let scores = self.lexical.scores(&self.query(step, *kind));
            let own = scores[leader].bm25f;
            own > 0.0 && scores.iter().filter(|other| other.bm25f > own).count() < RESULTS
        };
        let weights = &self.weights.words_decide;
        score(0) - score(RESULTS) > weights.lead && score(0) > weights.coverage * query.ceiling && {
            let steps = self.steps(request);
            steps.len() < 2 || steps.iter().all(suits)
        }
    }
}
