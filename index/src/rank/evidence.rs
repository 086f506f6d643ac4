//! A ranking's verdict, and what it rests on.

use toolcrib_catalog::text;

use super::first_pass::QueryScores;
use super::ranking::Hit;
use super::steps::MAX_UNKNOWN_WORDS;
use crate::confidence::{Evidence, Match};
use crate::index::Index;
use crate::weights::Weights;

/// How far to trust `hits`, in a catalog of this many tools.
pub(crate) fn verdict(hits: &[Hit], evidence: &Evidence, tools: usize, weights: &Weights) -> Match {
    match hits.first() {
        None => Match::None,
        Some(Hit { named: Some(_), .. }) => Match::Strong,
        Some(_) => evidence.verdict(tools, &weights.verdict),
    }
}

impl Index {
    pub(super) fn evidence(&self, request: &str, query_scores: &QueryScores, leaders: &[Hit]) -> Evidence {
        let best =
            |value: &dyn Fn(usize) -> f32| leaders.iter().map(|hit| value(hit.tool)).fold(0.0, f32::max);
        let QueryScores { query, whole, steps, .. } = query_scores;
        let cosines = steps.iter().chain([whole]).filter_map(|part| part.meaning.as_ref());
        let cosine = cosines.map(|meaning| best(&|tool| meaning.cosines[tool])).reduce(f32::max);
        let is_name = |word: &&String| {
            let is_capitalised = |written: &str| {
                written.starts_with(char::is_uppercase) && text::words(written) == [word.as_str()]
            };
            word.bytes().all(|byte| byte.is_ascii_alphabetic())
                && self.model().map_or_else(
                    || request.split(' ').skip(1).any(is_capitalised),
                    |model| !model.knows(word),
                )
        };
        let names: Vec<_> =
            query.unknown.iter().filter(is_name).take(MAX_UNKNOWN_WORDS + 1).cloned().collect();
        Evidence {
            cosine: cosine
                .zip(self.embeddings.as_ref())
                .map(|(cosine, embeddings)| embeddings.model.rescaled(cosine)),
            coverage: (best(&|tool| whole.word_scores[tool].bm25f) / query.ceiling.max(1e-6)).min(1.0),
            words: query.words,
            unknown: query.unknown.clone(),
            pairs: best(&|tool| whole.word_scores[tool].pairs),
            names: if names.len() > MAX_UNKNOWN_WORDS { Vec::new() } else { names },
        }
    }
}
