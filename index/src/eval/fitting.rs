//! Fitting [`Weights`] to labelled queries, by moving one weight at a time while that helps.
//!
//! Every trial runs the real ranking, so nothing here has to change with it. Only the model's runs are remembered.

use rayon::prelude::*;
use serde::Serialize;

use super::queries::LabelledQuery;
use crate::confidence::Match;
use crate::embedding::{Embeddings, on_model_threads};
use crate::error::QueryError;
use crate::index::Index;
use crate::rank::{Ranking, verdict};
use crate::weights::Weights;

/// Every so many queries, one is kept from the fit to check it.
const HOLD_OUT_EVERY: usize = 4;
/// What a weight is multiplied and divided by, coarse moves first. So a weight of 0 stays 0.
const FACTORS: [f32; 4] = [4.0, 2.0, 1.4, 1.15];
/// A smaller gain is noise.
const LEAST_GAIN: f64 = 0.001;
/// What a weak match earns, where the right verdict earns 1 and the opposite one 0.
const WEAK_CREDIT: f64 = 0.7;
/// Good results' share of the score for verdicts. To doubt one costs more than to trust a bad one.
const GOOD_RESULTS_SHARE: f64 = 0.7;

/// A catalog, and queries whose labels are its ids.
pub struct LabelledSet {
    /// All sets of a fit must have the same model, or none.
    pub index: Index,
    /// See [`LabelledQuery::resolve`].
    pub queries: Vec<LabelledQuery>,
}

/// What a fit found.
#[derive(Debug, Serialize)]
pub struct FitReport {
    /// The weights to use.
    pub weights: Weights,
    /// The mean of recall@5 and nDCG@10, each set counting the same. `None` with too few answerable queries.
    pub order: Option<FitScores>,
    /// The credit for verdicts. `None` with too few good results, or too few queries that no tool answers.
    pub verdict: Option<FitScores>,
}

/// A score in percent, with the first weights and with the fitted ones.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FitScores {
    /// On the queries that were fitted to.
    pub training: [f64; 2],
    /// On the others.
    pub held_out: [f64; 2],
    /// Whether the fitted weights were taken, which they are only if the held-out queries gained too.
    pub accepted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Split {
    Training,
    HeldOut,
}

/// A query, and how it was ranked.
struct Ranked<'a> {
    query: &'a LabelledQuery,
    ids: Vec<String>,
    ranking: Option<Ranking>,
    tools: usize,
}

/// From 0 to 1, or `None` if the queries cannot tell.
type Score = Result<Option<f64>, QueryError>;

/// Fits the weights of the order and then those of the verdict, starting from the first set's.
/// `on_trial` is called for each pass over the queries.
pub fn fit(mut sets: Vec<LabelledSet>, on_trial: &dyn Fn()) -> Result<FitReport, QueryError> {
    sets.iter_mut().flat_map(|set| &mut set.index.embeddings).for_each(Embeddings::remember_queries);
    let mut weights = sets.first().map_or(*Weights::for_words(), |set| set.index.weights);
    let order = improve(&mut weights, Weights::of_order, &|weights, split| {
        on_trial();
        let scores = sets.iter().map(|set| Ok(order_score(&rank(set, weights, split)?)));
        Ok(mean(scores.collect::<Result<Vec<_>, QueryError>>()?.into_iter().flatten()))
    })?;

    let rank_all = |split| sets.iter().map(|set| rank(set, &weights, split)).collect::<Result<Vec<_>, _>>();
    let (training, held_out) = (rank_all(Split::Training)?, rank_all(Split::HeldOut)?);
    let verdict = improve(&mut weights, Weights::of_verdict, &|weights, split| {
        Ok(verdict_score(if split == Split::Training { &training } else { &held_out }, weights))
    })?;
    Ok(FitReport { weights, order, verdict })
}

/// Fits one group of the weights.
fn improve(
    weights: &mut Weights,
    group: fn(&mut Weights) -> Vec<&mut f32>,
    score: &dyn Fn(&Weights, Split) -> Score,
) -> Result<Option<FitScores>, QueryError> {
    let (Some(training), Some(held_out)) =
        (score(weights, Split::Training)?, score(weights, Split::HeldOut)?)
    else {
        return Ok(None);
    };
    let (mut best, mut best_score) = (*weights, training);
    let count = group(&mut best).len();
    for (factor, at) in FACTORS.into_iter().flat_map(|factor| (0..count).map(move |at| (factor, at))) {
        for factor in [factor, factor.recip()] {
            while let Some(trial) = scaled(best, group, at, factor)
                && let Some(trial_score) = score(&trial, Split::Training)?
                && trial_score > best_score + LEAST_GAIN
            {
                (best, best_score) = (trial, trial_score);
            }
        }
    }
    let checked = score(&best, Split::HeldOut)?.unwrap_or_default();
    let accepted = checked > held_out;
    if accepted {
        *weights = best;
    }
    let percent = |scores: [f64; 2]| scores.map(|score| 100.0 * score);
    Ok(Some(FitScores {
        training: percent([training, best_score]),
        held_out: percent([held_out, checked]),
        accepted,
    }))
}

/// The weights with one of a group multiplied, if that gives other valid ones.
fn scaled(
    weights: Weights,
    group: fn(&mut Weights) -> Vec<&mut f32>,
    at: usize,
    factor: f32,
) -> Option<Weights> {
    let mut trial = weights;
    let weight = group(&mut trial).swap_remove(at);
    *weight = (*weight * factor * 1e4).round() / 1e4;
    (trial != weights && trial.is_valid()).then_some(trial)
}

/// A query that a search would refuse finds nothing.
fn rank<'a>(set: &'a LabelledSet, weights: &Weights, split: Split) -> Result<Vec<Ranked<'a>>, QueryError> {
    let index = set.index.with_weights(*weights);
    let split_of =
        |at: usize| if (at + 1).is_multiple_of(HOLD_OUT_EVERY) { Split::HeldOut } else { Split::Training };
    let rank_one = |(_, query): (usize, &'a LabelledQuery)| {
        let ranking = match index.rank(&query.query, None, 10) {
            Err(error @ QueryError::Model(_)) => return Err(error),
            ranking => ranking.ok(),
        };
        let hits = ranking.iter().flat_map(|ranking| &ranking.hits);
        let ids = hits.map(|hit| index.tool(hit.tool).id().to_owned()).collect();
        Ok(Ranked { query, ids, ranking, tools: index.catalog.tools().len() })
    };
    // On the model's own threads, because a thread that waits for another pool takes more queries onto its stack.
    let queries = set.queries.par_iter().enumerate().filter(|&(at, _)| split_of(at) == split);
    on_model_threads(|| queries.map(rank_one).collect())
}

fn order_score(results: &[Ranked]) -> Option<f64> {
    let answerable = results.iter().filter(|result| result.is_answerable());
    mean(answerable.map(|result| (result.recall() + result.query.ndcg(&result.ids)) / 2.0))
}

fn verdict_score(sets: &[Vec<Ranked>], weights: &Weights) -> Option<f64> {
    let credit = |result: &Ranked, right: Match| match result.verdict(weights) {
        Match::Weak => WEAK_CREDIT,
        verdict => f64::from(verdict == right),
    };
    let good = sets.iter().flatten().filter(|result| result.is_answerable() && result.recall() > 0.0);
    let absent = sets.iter().flatten().filter(|result| !result.is_answerable());
    let good = mean(good.map(|result| credit(result, Match::Strong)))?;
    let absent = mean(absent.map(|result| credit(result, Match::None)))?;
    Some(GOOD_RESULTS_SHARE * good + (1.0 - GOOD_RESULTS_SHARE) * absent)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl Ranked<'_> {
    fn is_answerable(&self) -> bool {
        !self.query.groups.is_empty()
    }

    fn recall(&self) -> f64 {
        self.query.recall(&self.ids[..self.ids.len().min(5)])
    }

    fn verdict(&self, weights: &Weights) -> Match {
        let Some(ranking) = &self.ranking else { return Match::None };
        verdict(&ranking.hits, &ranking.evidence, self.tools, weights)
    }
}
