//! The result of ranking.

use serde::Serialize;

use crate::confidence::{Evidence, Match};
use crate::names::NameMatch;

/// The tools that fit a query, best first.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// As many as were asked for.
    pub hits: Vec<Hit>,
    /// How many there are in all.
    pub total: usize,
    /// How far to trust them.
    pub verdict: Match,
    /// Why.
    pub evidence: Evidence,
    /// What the model read, a text for each step. Empty if it was not used.
    pub steps: Vec<String>,
    /// For a query of one step a line, each line's own ranking. `hits` then takes from them in turn.
    pub lines: Vec<LineRanking>,
}

/// One line of a query, ranked as if it were the whole.
#[derive(Clone, Debug)]
pub struct LineRanking {
    /// The line.
    pub query: String,
    /// Its tools.
    pub ranking: Ranking,
}

/// A tool's place in a ranking, and the reasons for it.
#[derive(Clone, Copy, Debug, Default, Serialize, schemars::JsonSchema)]
pub struct Hit {
    /// Its position in the catalog.
    #[serde(skip)]
    pub tool: usize,
    /// Its share of the query's votes, from 0 to 1. It compares the tools, and does not say that any fits.
    pub score: f32,
    /// Its score for words.
    pub bm25f: f32,
    /// Its score for meaning, if the model was used.
    pub cosine: Option<f32>,
    /// Its score for meaning by way of the phrasebook or its examples, if that is higher.
    pub phrase_cosine: Option<f32>,
    #[serde(skip)]
    pub(crate) phrases: Option<PhraseSource>,
    /// The part of `score` that comes from tools whose ids it finds.
    #[serde(rename = "lent")]
    pub as_id_finder: f32,
    /// How the query names it, if it does. Named tools come first whatever their scores.
    pub named: Option<NameMatch>,
}

/// Which phrases led to a tool.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PhraseSource {
    /// Those of the phrasebook's job at this position.
    Job(usize),
    /// Its own examples.
    Examples,
}
