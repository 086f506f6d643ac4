//! A query to tools in order: the tools that it names, then a shortlist by its votes, then the rest.

mod named;
mod shares;
mod signals;
mod wording;

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use toolcrib_catalog::text;

use crate::{Evidence, Index, MAX_QUERY_CHARS, Match, NameMatch, QueryError, TermMatch};
use named::Mention;
pub(crate) use shares::Servers;
use signals::Signals;
pub(crate) use wording::gist;
use wording::{MAX_STRANGE_WORDS, Wording};

/// How many tools get a second look. It does not depend on the page, so pages agree.
const SHORTLIST: usize = 160;
/// Without the model, a second look moves no tool far.
const SHORTLIST_BY_WORDS: usize = 40;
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
    /// What the model read, a text for each step. Empty if it was not used.
    pub steps: Vec<String>,
}

/// A tool's place in a ranking, and the reasons for it.
#[derive(Clone, Copy, Debug, Serialize, schemars::JsonSchema)]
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
    /// The part of `score` that comes from tools whose ids it finds.
    pub lent: f32,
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
        let in_scope = |tool: usize| scope.is_none_or(|scope| scope.binary_search(&tool).is_ok());
        let mut mentions = self.mentions(query);
        mentions.iter_mut().for_each(|mention| mention.retain(|&(tool, _)| in_scope(tool)));
        let is_answered = self.exact(query, server).is_some();
        let signals = self.signals(&self.glossed(query), self.dense.as_ref().filter(|_| !is_answered))?;

        let (mut hits, total) = self.order(&signals, mentions, scope, limit.max(LEADERS));
        let evidence = self.evidence(query, &signals, &hits[..hits.len().min(LEADERS)]);
        let verdict = match hits.first() {
            None => Match::None,
            Some(Hit { named: Some(_), .. }) => Match::Strong,
            Some(_) => evidence.verdict(self.catalog.tools().len()),
        };
        hits.truncate(limit);
        let steps = signals
            .parts()
            .iter()
            .filter_map(|part| Some(part.meaning.as_ref()?.reading.text.clone()))
            .collect();
        Ok(Ranking { hits, steps, total, verdict, evidence })
    }

    /// Which of the query's terms the tool at `position` has, and where.
    pub fn term_matches(&self, query: &str, position: usize) -> Vec<TermMatch> {
        let query = &self.glossed(query);
        self.lexical.matches(&self.query(query, Wording::of(query)), position)
    }

    /// The first `limit` hits in `scope`, and how many there are in all.
    fn order(
        &self,
        signals: &Signals,
        mut mentions: Vec<Mention>,
        scope: Option<&[usize]>,
        limit: usize,
    ) -> (Vec<Hit>, usize) {
        let named: HashSet<_> = mentions.iter().flatten().map(|&(tool, _)| tool).collect();
        let shortlist = if signals.whole.meaning.is_some() { SHORTLIST } else { SHORTLIST_BY_WORDS };
        let (order, total) = signals.first_pass(&named, scope, limit.max(shortlist));
        let shares = self.shares(signals, &order[..order.len().min(shortlist)], &named);
        let lent = self.lent(signals, order.iter().copied().zip(shares.iter().copied()));
        let loan = |tool: usize| lent.get(&tool).copied().unwrap_or(0.0);
        let newcomers = Vec::from_iter(lent.keys().copied().filter(|tool| !order.contains(tool)));
        let voted = order.into_iter().chain(newcomers).zip(shares.into_iter().chain(std::iter::repeat(0.0)));
        let voted = voted.map(|(tool, share)| (tool, share + loan(tool)));
        let (first, mut rest): (Vec<_>, Vec<_>) = voted.partition(|(tool, _)| named.contains(tool));
        rest.sort_by(|a, b| b.1.total_cmp(&a.1));

        let first: HashMap<_, _> = first.into_iter().collect();
        let share = |tool: usize| first.get(&tool).copied().unwrap_or(0.0);
        for mention in &mut mentions {
            mention.sort_by(|a, b| a.1.cmp(&b.1).then(share(b.0).total_cmp(&share(a.0))));
        }
        let hit = |tool: usize, score, named| Hit {
            tool,
            score,
            bm25f: signals.whole.fits[tool].bm25f,
            cosine: signals.whole.meaning.as_ref().map(|meaning| meaning.cosines[tool]),
            lent: loan(tool),
            named,
        };
        let first =
            named::take_turns(&mentions).into_iter().map(|(tool, how)| hit(tool, share(tool), Some(how)));
        (
            first.chain(rest.into_iter().map(|(tool, share)| hit(tool, share, None))).take(limit).collect(),
            total,
        )
    }

    fn evidence(&self, request: &str, signals: &Signals, leaders: &[Hit]) -> Evidence {
        let best =
            |value: &dyn Fn(usize) -> f32| leaders.iter().map(|hit| value(hit.tool)).fold(0.0, f32::max);
        let Signals { query, whole, steps, .. } = signals;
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
            query.unknown.iter().filter(is_name).take(MAX_STRANGE_WORDS + 1).cloned().collect();
        Evidence {
            cosine: cosine.zip(self.dense.as_ref()).map(|(cosine, dense)| dense.model.likeness(cosine)),
            coverage: (best(&|tool| whole.fits[tool].bm25f) / query.ceiling.max(1e-6)).min(1.0),
            words: query.words,
            unknown: query.unknown.clone(),
            pairs: best(&|tool| whole.fits[tool].pairs),
            names: if names.len() > MAX_STRANGE_WORDS { Vec::new() } else { names },
        }
    }
}
