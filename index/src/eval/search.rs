//! Searching for one labelled query.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::queries::LabelledQuery;
use crate::answer::Request;
use crate::confidence::{Evidence, Match};
use crate::error::QueryError;
use crate::index::Index;

const RANKED: usize = 20;

/// What search did for one query: a line of a per-query file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QueryResult {
    /// The query's id.
    pub id: serde_json::Value,
    /// The twenty best ids, whatever the verdict.
    pub ranked: Vec<String>,
    /// The verdict.
    #[serde(rename = "match", default = "strong")]
    pub verdict: Match,
    /// The text that `find_tools` returns by default.
    #[serde(default)]
    pub answer: String,
    /// Its o200k tokens.
    #[serde(default)]
    pub answer_tokens: usize,
    /// The ids that it shows.
    #[serde(default)]
    pub shown: Vec<String>,
    /// From query text to ranked ids, the model's run included.
    #[serde(default)]
    pub micros: u64,
    /// What the verdict rests on.
    #[serde(skip_deserializing)]
    pub evidence: Evidence,
}

fn strong() -> Match {
    Match::Strong
}

/// Searches for `query` as `find_tools` would. A query that it would refuse finds nothing.
pub fn run(index: &Index, query: &LabelledQuery) -> Result<QueryResult, QueryError> {
    let id = |tool: usize| index.tool(tool).id().to_owned();
    let started = Instant::now();
    let ranking = index.rank(&query.query, None, RANKED);
    let micros = started.elapsed().as_micros() as u64;
    let (ranked, shown) = Default::default();
    let mut outcome = QueryResult {
        id: query.id.clone(),
        ranked,
        verdict: Match::None,
        answer: String::new(),
        answer_tokens: 0,
        shown,
        micros,
        evidence: Default::default(),
    };
    let request = Request { query: query.query.clone(), ..Request::default() };
    match ranking.and_then(|ranking| Ok((ranking, index.find(&request)?))) {
        Ok((ranking, answer)) => {
            outcome.ranked = ranking.hits.iter().map(|hit| id(hit.tool)).collect();
            outcome.verdict = ranking.verdict;
            outcome.evidence = ranking.evidence;
            outcome.shown = answer.entries.iter().map(|entry| id(entry.hit.tool)).collect();
            outcome.answer = answer.text;
        }
        Err(error @ QueryError::Model(_)) => return Err(error),
        Err(refusal) => outcome.answer = refusal.to_string(),
    }
    outcome.answer_tokens = toolcrib_catalog::tokens::count(&outcome.answer);
    Ok(outcome)
}
