//! A query to tools in order: the tools that it names, then a shortlist by its votes, then the rest.

use std::collections::{HashMap, HashSet};

use super::evidence::verdict;
use super::first_pass::QueryScores;
use super::mentions::{self, Mention};
use super::ranking::{Hit, Ranking};
use crate::error::QueryError;
use crate::index::Index;
use crate::lexical::TermMatch;
use crate::query_text::QueryKind;

/// How many of the best results count as evidence of a match.
const LEADERS: usize = 5;

impl Index {
    /// Ranks for `query` as one text.
    pub(super) fn rank_text(
        &self,
        query: &str,
        server: Option<&str>,
        limit: usize,
    ) -> Result<Ranking, QueryError> {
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
        let request = &self.in_english(query);
        let mut query_scores = self.scores_by_words(request)?;
        let needs_model = self.is_hybrid()
            && self.exact(query, server).is_none()
            && (scope.is_some() || !self.words_decide(request, &query_scores));
        if needs_model {
            query_scores = self.scores_by_all(request)?;
        }

        let (mut hits, total) = self.order(&query_scores, mentions, scope, limit.max(LEADERS));
        let evidence = self.evidence(query, &query_scores, &hits[..hits.len().min(LEADERS)]);
        let verdict = verdict(&hits, &evidence, self.catalog.tools().len(), &query_scores.weights);
        hits.truncate(limit);
        let steps = query_scores
            .parts()
            .iter()
            .filter_map(|part| Some(part.meaning.as_ref()?.encoded.text.clone()))
            .collect();
        Ok(Ranking { hits, steps, total, verdict, evidence, lines: Vec::new() })
    }

    /// Which of the query's terms the tool at `position` has, and where.
    pub fn term_matches(&self, query: &str, position: usize) -> Vec<TermMatch> {
        let query = &self.in_english(query);
        self.lexical.matches(&self.query(query, QueryKind::of(query)), position)
    }

    /// The first `limit` hits in `scope`, and how many there are in all.
    fn order(
        &self,
        query_scores: &QueryScores,
        mut mentions: Vec<Mention>,
        scope: Option<&[usize]>,
        limit: usize,
    ) -> (Vec<Hit>, usize) {
        let named: HashSet<_> = mentions.iter().flatten().map(|&(tool, _)| tool).collect();
        let shortlist = query_scores.weights.shortlist.size;
        let (order, total) = query_scores.first_pass(&named, scope, limit.max(shortlist));
        let shares = self.shares(query_scores, &order[..order.len().min(shortlist)], &named);
        let finder_shares =
            self.id_finder_shares(query_scores, order.iter().copied().zip(shares.iter().copied()));
        let as_id_finder = |tool: usize| finder_shares.get(&tool).copied().unwrap_or(0.0);
        let newcomers = Vec::from_iter(finder_shares.keys().copied().filter(|tool| !order.contains(tool)));
        let voted = order.into_iter().chain(newcomers).zip(shares.into_iter().chain(std::iter::repeat(0.0)));
        let voted = voted.map(|(tool, share)| (tool, share + as_id_finder(tool)));
        let (first, mut rest): (Vec<_>, Vec<_>) = voted.partition(|(tool, _)| named.contains(tool));
        rest.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.promote_successors(&mut rest, |tool| named.contains(&tool));

        let first: HashMap<_, _> = first.into_iter().collect();
        let share = |tool: usize| first.get(&tool).copied().unwrap_or(0.0);
        for mention in &mut mentions {
            mention.sort_by(|a, b| a.1.cmp(&b.1).then(share(b.0).total_cmp(&share(a.0))));
        }
        let by_phrases = |tool: usize| {
            let parts =
                query_scores.parts().iter().filter_map(|part| part.meaning.as_ref()?.by_phrases.get(&tool));
            parts.copied().max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let hit = |tool: usize, score, named| Hit {
            tool,
            score,
            bm25f: query_scores.whole.word_scores[tool].bm25f,
            cosine: query_scores.whole.meaning.as_ref().map(|meaning| meaning.cosines[tool]),
            phrase_cosine: by_phrases(tool).map(|(cosine, _)| cosine),
            phrases: by_phrases(tool).map(|(_, source)| source),
            as_id_finder: as_id_finder(tool),
            named,
        };
        let first =
            mentions::take_turns(&mentions).into_iter().map(|(tool, how)| hit(tool, share(tool), Some(how)));
        (
            first.chain(rest.into_iter().map(|(tool, share)| hit(tool, share, None))).take(limit).collect(),
            total,
        )
    }
}
