//! A search as data, for `find --format json` and the API.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use toolcrib_catalog::{Catalog, tokens};
use toolcrib_index::{Answer, Entry, Evidence, Form, Hit, Index, Match, TermMatch};

#[derive(Serialize, JsonSchema)]
pub struct Search {
    #[serde(rename = "match")]
    verdict: Match,
    /// The best first.
    tools: Vec<FoundTool>,
    /// The offset of the next page, if there is one.
    next_offset: Option<usize>,
    /// What the model reads. Where tools are loaded as definitions, only the remarks that go beside them.
    pub answer: String,
    /// The o200k tokens of the text, or of the definitions.
    answer_tokens: usize,
    /// With `explain`, and not stable: what `match` rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    /// With `explain`, and not stable: the o200k tokens of the whole catalog as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    catalog_tokens: Option<usize>,
}

/// A tool in an answer.
#[derive(Serialize, JsonSchema)]
struct FoundTool {
    id: String,
    server: String,
    name: String,
    form: Form,
    score: f32,
    /// With `explain`, and not stable.
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Why>,
}

/// Why a tool ranks where it does.
#[derive(Serialize, JsonSchema)]
struct Why {
    #[serde(flatten)]
    hit: Hit,
    /// `score` as a part of all the scores, which add up to more than 1 where votes are lent or a query has lines.
    share: f32,
    terms: Vec<TermMatch>,
    /// The phrase of the phrasebook, or the example, by which `phrase_cosine` came about.
    #[serde(skip_serializing_if = "Option::is_none")]
    phrase: Option<String>,
}

impl Search {
    /// `answer` is from `index`.
    pub fn new(index: &Index, answer: &Answer) -> Self {
        let tool = |entry: &Entry| {
            let tool = &index.catalog().tools()[entry.hit.tool];
            let [id, server, name] = [tool.id(), tool.server(), tool.name()].map(str::to_owned);
            FoundTool { id, server, name, form: entry.form, score: entry.hit.score, why: None }
        };
        Self {
            verdict: answer.ranking.verdict,
            tools: answer.entries.iter().map(tool).collect(),
            next_offset: answer.next_offset,
            answer: answer.text.clone(),
            answer_tokens: answer.tokens,
            evidence: None,
            catalog_tokens: None,
        }
    }

    /// Adds the reasons.
    pub fn explain(&mut self, index: &Index, query: &str, answer: &Answer, catalog_tokens: usize) {
        let ranked: f32 = answer.ranking.hits.iter().map(|hit| hit.score).sum();
        let total = ranked.max(self.tools.iter().map(|tool| tool.score).sum()).max(1.0);
        for (tool, entry) in self.tools.iter_mut().zip(&answer.entries) {
            let share = tool.score / total;
            let (hit, phrase) = (entry.hit, index.matched_phrase(query, &entry.hit));
            tool.why = Some(Why { hit, share, terms: index.term_matches(query, hit.tool), phrase });
        }
        (self.evidence, self.catalog_tokens) = (Some(answer.ranking.evidence.clone()), Some(catalog_tokens));
    }
}

/// The o200k tokens of every definition.
pub fn catalog_tokens(catalog: &Catalog) -> usize {
    catalog.tools().par_iter().map(|tool| tokens::count(tool.json())).sum()
}
