//! A query of one step a line: each line is ranked alone, and the rankings take turns.

use std::collections::HashSet;

use super::ranking::{LineRanking, Ranking};
use crate::confidence::Match;
use crate::error::{MAX_QUERY_CHARS, QueryError};
use crate::index::Index;
use crate::query_text;

impl Index {
    /// The `limit` best tools for `query`, from one server or from all.
    pub fn rank(&self, query: &str, server: Option<&str>, limit: usize) -> Result<Ranking, QueryError> {
        if query.chars().nth(MAX_QUERY_CHARS).is_some() {
            return Err(QueryError::TooLong);
        }
        let lines = query_text::lines(query);
        if !query_text::is_list_of_steps(&lines) {
            return self.rank_text(query, server, limit);
        }
        let rank_line = |line: &str| {
            Ok(LineRanking { query: line.to_owned(), ranking: self.rank_text(line, server, limit)? })
        };
        Ok(merged(lines.into_iter().map(rank_line).collect::<Result<_, QueryError>>()?, limit))
    }
}

/// It is a strong match, or none, only if every line is. Its evidence is that of the first line in doubt.
fn merged(lines: Vec<LineRanking>, limit: usize) -> Ranking {
    let all = || lines.iter().map(|line| &line.ranking);
    let is_unanimous = |verdict: &Match| all().all(|ranking| ranking.verdict == *verdict);
    let verdict = [Match::Strong, Match::None].into_iter().find(is_unanimous).unwrap_or(Match::Weak);
    let matched = || all().filter(|ranking| ranking.verdict != Match::None || verdict == Match::None);

    let mut turns: Vec<_> = matched().flat_map(|ranking| ranking.hits.iter().enumerate()).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    let mut seen = HashSet::new();
    let hits: Vec<_> =
        turns.into_iter().map(|(_, hit)| *hit).filter(|hit| seen.insert(hit.tool)).take(limit).collect();
    let least_sure = all().min_by_key(|ranking| ranking.verdict == Match::Strong);
    Ranking {
        total: matched().map(|ranking| ranking.total).fold(hits.len(), usize::max),
        hits,
        verdict,
        evidence: least_sure.map(|ranking| ranking.evidence.clone()).unwrap_or_default(),
        steps: all().flat_map(|ranking| ranking.steps.clone()).collect(),
        lines,
    }
}
