//! The first pass: how words and meaning fit every tool, and the shortlist that comes of it.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use crate::analysis;
use crate::embedding::{Embeddings, EncodedText, ModelError, on_model_threads, weighted_mean};
use crate::index::Index;
use crate::lexical::{Query, WordScores};
use crate::query_text::QueryKind;
use crate::weights::Weights;

/// The score of a tool that has nothing to be ranked by.
const UNRANKED: f32 = f32::NEG_INFINITY;
/// More than any tool earns.
const NAMED: f32 = 1e3;

/// What is known of a request, and of each of its steps if it has several.
pub(super) struct QueryScores {
    pub(super) weights: Weights,
    pub(super) kind: QueryKind,
    pub(super) query: Query,
    pub(super) whole: TextScores,
    pub(super) steps: Vec<TextScores>,
}

/// How a request, or one step of it, fits every tool.
pub(super) struct TextScores {
    pub(super) word_scores: Vec<WordScores>,
    pub(super) bm25f: Distribution,
    pub(super) meaning: Option<MeaningScores>,
    /// Words and meaning together, in standard deviations above the catalog's mean.
    pub(super) scores: Vec<f32>,
}

pub(super) struct MeaningScores {
    pub(super) encoded: EncodedText,
    pub(super) cosines: Vec<f32>,
    pub(super) distribution: Distribution,
}

/// The scales of words and meaning are unrelated, so each is standardised over the catalog.
#[derive(Clone, Copy)]
pub(super) struct Distribution {
    mean: f32,
    per_deviation: f32,
}

impl Distribution {
    fn of(values: &[f32]) -> Self {
        // Sums in several lanes, which the compiler can keep in vector registers.
        let mean_of = |term: fn(f32) -> f32| {
            let (chunks, rest) = values.as_chunks::<16>();
            let add = |sums: [f32; 16], chunk: &[f32; 16]| {
                std::array::from_fn(|lane| sums[lane] + term(chunk[lane]))
            };
            let sums = chunks.iter().fold([0.0; 16], add);
            sums.into_iter().chain(rest.iter().copied().map(term)).sum::<f32>() / values.len() as f32
        };
        let (mean, square) = (mean_of(|value| value), mean_of(|value| value * value));
        Self { mean, per_deviation: 1.0 / (square - mean * mean).max(1e-6).sqrt() }
    }

    pub(super) fn standard(self, value: f32) -> f32 {
        (value - self.mean) * self.per_deviation
    }
}

impl MeaningScores {
    fn new(encoded: EncodedText, embeddings: &Embeddings) -> Self {
        let cosines = embeddings.with_examples.cosines(&encoded.vector);
        Self { distribution: Distribution::of(&cosines), encoded, cosines }
    }
}

impl TextScores {
    fn new(word_scores: Vec<WordScores>, meaning: Option<MeaningScores>, weights: &Weights) -> Self {
        let mut scores: Vec<_> = word_scores.iter().map(|scores| scores.bm25f).collect();
        let (bm25f, share) = (Distribution::of(&scores), weights.shortlist.meaning);
        match &meaning {
            Some(MeaningScores { cosines, distribution, .. }) => {
                scores.iter_mut().zip(cosines).for_each(|(score, &cosine)| {
                    *score = share * distribution.standard(cosine) + (1.0 - share) * bm25f.standard(*score);
                })
            }
            None => scores.iter_mut().for_each(|s| *s = if *s > 0.0 { bm25f.standard(*s) } else { UNRANKED }),
        }
        Self { word_scores, bm25f, meaning, scores }
    }
}

impl QueryScores {
    /// The steps, or the whole as the only one.
    pub(super) fn parts(&self) -> &[TextScores] {
        if self.steps.is_empty() { std::slice::from_ref(&self.whole) } else { &self.steps }
    }

    /// The `most` best tools in `scope`, and how many could be ranked. One that suits a single step is as
    /// good as one that suits them all.
    pub(super) fn first_pass(
        &self,
        named: &HashSet<usize>,
        scope: Option<&[usize]>,
        most: usize,
    ) -> (Vec<usize>, usize) {
        let mut scores = Cow::Borrowed(&self.whole.scores[..]);
        for step in &self.steps {
            scores
                .to_mut()
                .iter_mut()
                .zip(&step.scores)
                .for_each(|(score, other)| *score = score.max(*other));
        }
        named.iter().for_each(|&tool| scores.to_mut()[tool] = NAMED + scores[tool].max(0.0));
        if let Some(scope) = scope {
            scores = scope.iter().map(|&tool| scores[tool]).collect();
        }
        let best = best(&scores, most).into_iter().map(|at| scope.map_or(at, |scope| scope[at]));
        (best.collect(), scores.iter().map(|&score| u32::from(score > UNRANKED)).sum::<u32>() as usize)
    }
}

impl Index {
    pub(super) fn query_scores(
        &self,
        request: &str,
        embeddings: Option<&Embeddings>,
    ) -> Result<QueryScores, ModelError> {
        match embeddings {
            Some(_) => on_model_threads(|| self.gather(request, embeddings)),
            None => self.gather(request, None),
        }
    }

    fn gather(&self, request: &str, embeddings: Option<&Embeddings>) -> Result<QueryScores, ModelError> {
        let kind = QueryKind::of(request);
        let weights =
            if embeddings.is_none() && self.is_hybrid() { *Weights::for_words() } else { self.weights };
        let words = |text: &str| {
            let mut query = self.query(text, kind);
            let mut word_scores = self.lexical.scores(&query);
            self.examples.add_to(&mut word_scores, &mut query, weights.terms.examples);
            (query, word_scores)
        };
        let part = |text: &str| {
            let Some(embeddings) = embeddings else {
                let (query, word_scores) = words(text);
                return Ok((query, TextScores::new(word_scores, None, &weights)));
            };
            let encode = || embeddings.encode(&self.for_model(text, kind, &embeddings.model));
            let (encoded, (query, word_scores)) = rayon::join(encode, || words(text));
            Ok((
                query,
                TextScores::new(word_scores, Some(MeaningScores::new(encoded?, embeddings)), &weights),
            ))
        };
        // By words alone, the steps of a long request rank no better than the whole.
        let texts =
            if embeddings.is_some() || kind == QueryKind::Short { self.steps(request) } else { Vec::new() };
        // A model run has a fixed cost, and in a long request the phrases part two steps well.
        if texts.len() < if kind == QueryKind::Short { 2 } else { 3 } {
            let (query, whole) = part(request)?;
            return Ok(QueryScores { weights, kind, query, whole, steps: Vec::new() });
        }
        let steps = texts.par_iter().map(|text| Ok(part(text)?.1)).collect::<Result<Vec<_>, _>>()?;
        // The steps' tokens are the request's, so the model need not read it again.
        let encoded_steps = steps.iter().filter_map(|step| Some(&step.meaning.as_ref()?.encoded));
        let vector = weighted_mean(encoded_steps.map(|encoded| (&encoded.vector, encoded.tokens as f32)));
        let meaning = embeddings.map(|embeddings| {
            MeaningScores::new(EncodedText { vector, ..EncodedText::default() }, embeddings)
        });
        let (query, word_scores) = words(request);
        Ok(QueryScores {
            weights,
            kind,
            query,
            whole: TextScores::new(word_scores, meaning, &weights),
            steps,
        })
    }

    pub(super) fn query(&self, text: &str, kind: QueryKind) -> Query {
        self.lexical.query(
            &analysis::content_words(text),
            &self.vocabulary,
            &self.weights.terms,
            kind == QueryKind::Short,
        )
    }
}

/// The places of the `most` highest scores, the highest first. Ties go to the earlier place.
fn best(scores: &[f32], most: usize) -> Vec<usize> {
    const RUN: usize = 16;
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let (mut best, mut bar) = (Vec::new(), UNRANKED);
    for (start, run) in (0..).step_by(RUN).zip(scores.chunks(RUN)) {
        // Without a short cut, so that it compiles to a few vector comparisons.
        if run.iter().fold(false, |any, &score| any | (score > bar)) {
            best.extend((start..).zip(run.iter().copied()).filter(|&(_, score)| score > bar));
        }
        if best.len() / 2 > most {
            bar = best.select_nth_unstable_by(most, order).1.1;
            best.truncate(most);
        }
    }
    best.sort_unstable_by(order);
    best.into_iter().take(most).map(|(at, _)| at).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_best_are_the_start_of_a_full_sort(scores in prop::collection::vec(0u8..30, 0..300), most in 1usize..40) {
            let mut all = Vec::from_iter(0..scores.len());
            all.sort_by_key(|&at| std::cmp::Reverse(scores[at]));
            all.truncate(most);
            prop_assert_eq!(best(&Vec::from_iter(scores.into_iter().map(f32::from)), most), all);
        }
    }
}
