//! The first pass: how words and meaning fit every tool, and the shortlist that comes of it.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use super::distribution::Distribution;
use super::meaning::MeaningScores;
use crate::analysis;
use crate::embedding::{Embeddings, EncodedText, ModelError, on_model_threads, weighted_mean};
use crate::index::Index;
use crate::lexical::{Query, WordScores};
use crate::query_text::QueryKind;
use crate::top::best;
use crate::weights::Weights;

/// The score of a tool that has nothing to be ranked by.
const UNRANKED: f32 = f32::NEG_INFINITY;
/// More than any tool earns.
const NAMED: f32 = 1e3;

/// What is known of a request, and of each of its steps if it has several.
pub(super) struct QueryScores {
    pub(super) weights: Weights,
    pub(super) kind: QueryKind,
    pub(super) only_reads: bool,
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

impl TextScores {
    fn new(word_scores: Vec<WordScores>, meaning: Option<MeaningScores>, weights: &Weights) -> Self {
        let mut scores: Vec<_> = word_scores.iter().map(|scores| scores.bm25f).collect();
        let (bm25f, share) = (Distribution::of(&scores), weights.shortlist.meaning);
        match &meaning {
            Some(meaning) => scores.iter_mut().zip(meaning.standard()).for_each(|(score, meaning)| {
                *score = share * meaning + (1.0 - share) * bm25f.standard(*score);
            }),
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
    pub(super) fn scores_by_words(&self, request: &str) -> Result<QueryScores, ModelError> {
        self.gather(request, None)
    }

    /// By words and, if there is a model, by meaning.
    pub(super) fn scores_by_all(&self, request: &str) -> Result<QueryScores, ModelError> {
        on_model_threads(|| self.gather(request, self.embeddings.as_ref()))
    }

    fn gather(&self, request: &str, embeddings: Option<&Embeddings>) -> Result<QueryScores, ModelError> {
        let (kind, only_reads) = (QueryKind::of(request), self.asks_only_to_read(request));
        let weights =
            if embeddings.is_none() && self.is_hybrid() { *Weights::for_words() } else { self.weights };
        let words = |text: &str| {
            let mut query = self.query(text, kind);
            let mut word_scores = self.lexical.scores(&query);
            self.examples.recognise(&mut query);
            if embeddings.is_none() {
                self.examples.add_to(&mut word_scores, &query, weights.terms.examples);
            }
            (query, word_scores)
        };
        let meaning =
            |embeddings, text: &str, encoded| MeaningScores::new(self, embeddings, text, kind, encoded);
        let part = |text: &str| {
            let Some(embeddings) = embeddings else {
                let (query, word_scores) = words(text);
                return Ok((query, TextScores::new(word_scores, None, &weights)));
            };
            let encode = || embeddings.encode(&self.for_model(text, kind, &embeddings.model));
            let (encoded, (query, word_scores)) = rayon::join(encode, || words(text));
            Ok((query, TextScores::new(word_scores, Some(meaning(embeddings, text, encoded?)), &weights)))
        };
        // By words alone, the steps of a long request rank no better than the whole.
        let texts =
            if embeddings.is_some() || kind == QueryKind::Short { self.steps(request) } else { Vec::new() };
        // A model run has a fixed cost, and in a long request the phrases part two steps well.
        if texts.len() < if kind == QueryKind::Short { 2 } else { 3 } {
            let (query, whole) = part(request)?;
            return Ok(QueryScores { weights, kind, only_reads, query, whole, steps: Vec::new() });
        }
        let steps = texts.par_iter().map(|text| Ok(part(text)?.1)).collect::<Result<Vec<_>, _>>()?;
        // The steps' tokens are the request's, so the model need not read it again.
        let encoded_steps = steps.iter().filter_map(|step| Some(&step.meaning.as_ref()?.encoded));
        let vector = weighted_mean(encoded_steps.map(|encoded| (&encoded.vector, encoded.tokens as f32)));
        let encoded = EncodedText { vector, ..EncodedText::default() };
        let meaning = embeddings.map(|embeddings| meaning(embeddings, request, encoded));
        let (query, word_scores) = words(request);
        Ok(QueryScores {
            weights,
            kind,
            only_reads,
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
