//! Whether words alone settle a query. The model's run is most of a search, and then seldom changes it.

use super::first_pass::QueryScores;
use crate::index::Index;
use crate::top::best;

impl Index {
    /// Whether one tool has many of the rare words of `request`, and no other has far more of any of its steps.
    /// A few keywords never earn enough, and the model is quick to read those.
    pub(super) fn words_decide(&self, request: &str, by_words: &QueryScores) -> bool {
        let (QueryScores { whole, query, kind, .. }, weights) = (by_words, &self.weights.words_decide);
        let Some(&leader) = best(&whole.scores, 1).first() else { return false };
        let needs_other_tool = |step: &String| {
            let scores = self.lexical.scores(&self.query(step, *kind));
            scores.iter().any(|other| other.bm25f - scores[leader].bm25f > weights.step_gap)
        };
        whole.word_scores[leader].bm25f > weights.score.max(weights.coverage * query.ceiling) && {
            let steps = self.steps(request);
            steps.len() < 2 || !steps.iter().any(needs_other_tool)
        }
    }
}
