//! A query to tools in order: named tools first, then words and meaning fused.

use std::collections::HashMap;

use serde::Serialize;

use crate::names::{NameMatch, identifiers, is_identifier};
use crate::{Evidence, Index, MAX_QUERY_CHARS, Match, QueryError, TermMatch, analysis};

/// Meaning's share of the fused score. The rest goes to words.
const MEANING_WEIGHT: f32 = 0.75;
/// How many of the best results count as evidence of a match.
const LEADERS: usize = 5;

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
}

/// A tool's place in a ranking, and the reasons for it.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
pub struct Hit {
    /// Its position in the catalog.
    #[serde(skip)]
    pub tool: usize,
    /// Words and meaning together, in standard deviations above the catalog's mean.
    pub score: f32,
    /// Its score for words.
    pub bm25f: f32,
    /// Its score for meaning, if the index has vectors.
    pub cosine: Option<f32>,
    /// How the query names it, if it does. Named tools come first whatever their scores.
    pub named: Option<NameMatch>,
}

impl Index {
    /// The `limit` best tools for `query`, from one server or from all.
    pub fn rank(&self, query: &str, server: Option<&str>, limit: usize) -> Result<Ranking, QueryError> {
        if query.chars().nth(MAX_QUERY_CHARS).is_some() {
            return Err(QueryError::TooLong);
        }
        if !query.contains(char::is_alphanumeric) && self.catalog.get(query.trim()).is_none() {
            return Err(QueryError::NoWords);
        }
        let scope = server
            .map(|server| self.catalog.server(server))
            .transpose()
            .map_err(QueryError::UnknownServer)?;
        let in_scope = |tool: &usize| scope.is_none_or(|scope| scope.binary_search(tool).is_ok());

        let words = self.lexical.score(query);
        let cosines = self.cosines(query)?;
        let scores = fuse(&words.by_tool, cosines.as_deref());
        let by_score = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));

        let mut mentions = self.mentions(query);
        for mention in &mut mentions {
            mention.retain(|(tool, _)| in_scope(tool));
            mention.sort_by(|a, b| a.1.cmp(&b.1).then_with(|| by_score(&a.0, &b.0)));
        }
        let (mut order, named) = take_turns(&mentions);

        // Without vectors, a tool that shares no word with the query has nothing to be ranked by.
        let scored = |tool: &usize| cosines.is_some() || words.by_tool[*tool] > 0.0;
        let unnamed = |tool: &usize| named.is_empty() || !named.contains_key(tool);
        let rest: Vec<_> = (0..scores.len()).filter(scored).filter(in_scope).filter(unnamed).collect();
        let total = order.len() + rest.len();
        order.extend(best(rest, limit.max(LEADERS), by_score));

        let hit = |tool: usize| Hit {
            tool,
            score: scores[tool],
            bm25f: words.by_tool[tool],
            cosine: cosines.as_ref().map(|cosines| cosines[tool]),
            named: named.get(&tool).copied(),
        };
        let mut hits: Vec<_> = order.into_iter().map(hit).collect();
        let leaders = &hits[..hits.len().min(LEADERS)];
        let evidence = Evidence {
            cosine: leaders.iter().filter_map(|hit| hit.cosine).reduce(f32::max),
            coverage: leaders.iter().map(|hit| hit.bm25f / words.ceiling.max(1e-6)).fold(0.0, f32::max),
            unknown: words.unknown,
            words: analysis::content_words(query).len(),
        };
        let verdict = match hits.first() {
            None => Match::None,
            Some(Hit { named: Some(_), .. }) => Match::Strong,
            Some(_) => evidence.verdict(scores.len()),
        };
        hits.truncate(limit);
        Ok(Ranking { hits, total, verdict, evidence })
    }

    /// Which of the query's terms the tool at `position` has, and where.
    pub fn term_matches(&self, query: &str, position: usize) -> Vec<TermMatch> {
        self.lexical.matches(query, position)
    }

    fn cosines(&self, query: &str) -> Result<Option<Vec<f32>>, QueryError> {
        let Some((model, vectors)) = &self.dense else { return Ok(None) };
        Ok(Some(vectors.cosines(&model.embed(&analysis::gist(query))?)))
    }

    /// For each id or name in the query, the tools that it can mean. A plain word counts only as the
    /// whole query, because real tools are called `get`, `list` and `me`.
    fn mentions(&self, query: &str) -> Vec<Vec<(usize, NameMatch)>> {
        let exact = |name: &str| {
            let how = |tool| if self.tool(tool).id() == name { NameMatch::Id } else { NameMatch::Name };
            let alike = self.names.exact(name).iter().copied().chain(self.catalog.position(name));
            alike.map(|tool| (tool, how(tool))).collect::<Vec<_>>()
        };
        let whole = if self.catalog.get(query).is_some() { query } else { query.trim() };
        let mut mentions = vec![exact(whole)];
        for word in identifiers(query) {
            let mut tools = exact(word);
            // `GitHub` is shaped like an identifier too, but does not name a tool called `github`.
            tools.retain(|&(tool, _)| word.contains('_') || is_identifier(self.tool(tool).name()));
            mentions.push(tools);
        }
        if mentions.iter().all(Vec::is_empty) && is_identifier(whole) {
            mentions.push(self.names.near(whole));
        }
        mentions
    }
}

/// Every mention's best tool, then every mention's second, so that one common name cannot push out the rest.
fn take_turns(mentions: &[Vec<(usize, NameMatch)>]) -> (Vec<usize>, HashMap<usize, NameMatch>) {
    let mut turns: Vec<_> = mentions.iter().flat_map(|mention| mention.iter().enumerate()).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    let (mut order, mut named) = (Vec::new(), HashMap::new());
    for (_, &(tool, how)) in turns {
        named.entry(tool).or_insert_with(|| {
            order.push(tool);
            how
        });
    }
    (order, named)
}

fn best(
    mut tools: Vec<usize>,
    limit: usize,
    order: impl Fn(&usize, &usize) -> std::cmp::Ordering,
) -> Vec<usize> {
    if tools.len() > limit {
        tools.select_nth_unstable_by(limit, &order);
        tools.truncate(limit);
    }
    tools.sort_unstable_by(order);
    tools
}

/// The two scales are unrelated, so each is standardised over the catalog before they are mixed.
fn fuse(words: &[f32], cosines: Option<&[f32]>) -> Vec<f32> {
    let mut scores = vec![0.0; words.len()];
    let parts = match cosines {
        Some(cosines) => vec![(words, 1.0 - MEANING_WEIGHT), (cosines, MEANING_WEIGHT)],
        None => vec![(words, 1.0)],
    };
    for (values, weight) in parts {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / values.len() as f32;
        let scale = weight / variance.sqrt().max(1e-6);
        scores.iter_mut().zip(values).for_each(|(score, value)| *score += (value - mean) * scale);
    }
    scores
}
