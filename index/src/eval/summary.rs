//! Figures for a whole run, and for the difference between two.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::queries::LabelledQuery;
use super::search::QueryResult;
use super::stats::{Share, mcnemar};
use crate::confidence::Match;

/// The figures of a run. All but the last two are over the queries that some tool answers.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// How many queries some tool answers.
    pub answerable: usize,
    /// The first result is right.
    pub hit_at_1: Option<Share>,
    /// The needed steps that have a tool among the first five.
    pub recall_at_5: Option<Share>,
    /// nDCG over the first ten, each step gaining once.
    pub ndcg_at_10: Option<Share>,
    /// The needed steps that have a tool anywhere in the answer.
    pub in_answer: Option<Share>,
    /// The mean tokens of an answer.
    pub answer_tokens: f64,
    /// The median time to rank.
    pub median_micros: u64,
    /// The queries with a step that is not among the first five.
    pub misses: Vec<Miss>,
    /// How many queries no tool answers.
    pub absent: usize,
    /// Those of them that were called a weak match or none.
    pub absent_doubted: Option<Share>,
}

/// A query with a step that is not among the first five results.
#[derive(Debug, Serialize)]
pub struct Miss {
    /// The query's id.
    pub id: Value,
    /// Its text.
    pub query: String,
    /// For each such step, its best-placed tool.
    pub wanted: Vec<MissedTool>,
    /// What came instead.
    pub got: Vec<String>,
}

/// A tool that a query needed.
#[derive(Debug, Serialize)]
pub struct MissedTool {
    /// Its id.
    pub id: String,
    /// Its place, from 1, if that is within twenty.
    pub rank: Option<usize>,
}

/// A run against an earlier one, on the queries that both have.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Comparison {
    /// How many answerable queries both have.
    pub shared: usize,
    /// Their recall@5 in the earlier run.
    pub before: Option<Share>,
    /// Their recall@5 now.
    pub after: Option<Share>,
    /// The ids of the queries whose recall@5 rose.
    pub better: Vec<Value>,
    /// The ids of those where it fell.
    pub worse: Vec<Value>,
    /// McNemar's exact two-sided test on those two counts.
    pub p_value: f64,
}

fn top(outcome: &QueryResult, count: usize) -> &[String] {
    &outcome.ranked[..outcome.ranked.len().min(count)]
}

impl Summary {
    /// `outcomes` are those of `queries`, in order.
    pub fn new(queries: &[LabelledQuery], outcomes: &[QueryResult]) -> Self {
        let (absent, runs): (Vec<_>, Vec<_>) =
            queries.iter().zip(outcomes).partition(|(q, _)| q.groups.is_empty());
        let share =
            |value: fn(&LabelledQuery, &QueryResult) -> f64| Share::of(runs.iter().map(|(q, o)| value(q, o)));
        let mut micros: Vec<_> = runs.iter().map(|(_, outcome)| outcome.micros).collect();
        micros.sort_unstable();
        let tokens: usize = runs.iter().map(|(_, outcome)| outcome.answer_tokens).sum();
        Self {
            answerable: runs.len(),
            hit_at_1: share(|query, outcome| f64::from(query.recall(top(outcome, 1)) > 0.0)),
            recall_at_5: share(|query, outcome| query.recall(top(outcome, 5))),
            ndcg_at_10: share(|query, outcome| query.ndcg(&outcome.ranked)),
            in_answer: share(|query, outcome| query.recall(&outcome.shown)),
            answer_tokens: tokens as f64 / runs.len().max(1) as f64,
            median_micros: micros.get(micros.len() / 2).copied().unwrap_or_default(),
            misses: runs.iter().filter_map(|(query, outcome)| miss(query, outcome)).collect(),
            absent: absent.len(),
            absent_doubted: Share::of(absent.iter().map(|(_, o)| f64::from(o.verdict != Match::Strong))),
        }
    }
}

fn miss(query: &LabelledQuery, outcome: &QueryResult) -> Option<Miss> {
    let best_placed = |group: &Vec<String>| match outcome.ranked.iter().position(|id| group.contains(id)) {
        Some(place) => MissedTool { id: outcome.ranked[place].clone(), rank: Some(place + 1) },
        None => MissedTool { id: group[0].clone(), rank: None },
    };
    let wanted: Vec<_> = query.missing(top(outcome, 5)).map(best_placed).collect();
    let got = top(outcome, 5).to_vec();
    (!wanted.is_empty()).then(|| Miss { id: query.id.clone(), query: query.query.clone(), wanted, got })
}

impl Comparison {
    /// Judges both runs by the labels of `queries`. `now` are their outcomes, in order.
    pub fn new(queries: &[LabelledQuery], now: &[QueryResult], earlier: &[QueryResult]) -> Self {
        let earlier: HashMap<_, _> =
            earlier.iter().map(|outcome| (outcome.id.to_string(), outcome)).collect();
        let recalls = |(query, now): (&LabelledQuery, &QueryResult)| {
            let before = earlier.get(&query.id.to_string()).filter(|_| !query.groups.is_empty())?;
            Some((query.id.clone(), query.recall(top(before, 5)), query.recall(top(now, 5))))
        };
        let pairs: Vec<_> = queries.iter().zip(now).filter_map(recalls).collect();
        let ids = |moved: fn(&f64, &f64) -> bool| -> Vec<_> {
            pairs
                .iter()
                .filter(|(_, before, after)| moved(before, after))
                .map(|(id, ..)| id.clone())
                .collect()
        };
        let (better, worse) = (ids(f64::lt), ids(f64::gt));
        Self {
            shared: pairs.len(),
            before: Share::of(pairs.iter().map(|(_, before, _)| *before)),
            after: Share::of(pairs.iter().map(|(.., after)| *after)),
            p_value: mcnemar(better.len(), worse.len()),
            better,
            worse,
        }
    }
}
