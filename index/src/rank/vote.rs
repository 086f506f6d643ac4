//! The second pass: the phrases of a request vote on the shortlist.
//!
//! Each phrase has one vote, which it splits among the tools by how well they suit it. A tool that is the
//! best for one step thus beats the tenth best for another.

use std::collections::{BTreeMap, HashSet};

use super::first_pass::{QueryScores, TextScores};
use crate::index::Index;
use crate::query_text::QueryKind;
use crate::server_table::ServerTable;
use crate::weights::VoteWeights;

impl Index {
    /// Each shortlisted tool's share of the votes. `named` says which ones the request names.
    pub(super) fn shares(
        &self,
        query_scores: &QueryScores,
        shortlist: &[usize],
        named: &HashSet<usize>,
    ) -> Vec<f32> {
        let (whole, weights) = (&query_scores.whole, &query_scores.weights.vote);
        let context = self.odds(whole, shortlist, named, weights);
        let is_other_action = |&tool: &usize| query_scores.only_reads && self.does_more_than_read(tool);
        let other_action: Vec<_> =
            shortlist.iter().map(|tool| weights.other_action * f32::from(is_other_action(tool))).collect();
        let own_share =
            if query_scores.kind == QueryKind::Short { weights.step_of_short } else { weights.step_of_long };
        let mut votes = Vec::new();
        for part in query_scores.parts() {
            let mut odds = context.clone();
            if !query_scores.steps.is_empty() {
                let own = self.odds(part, shortlist, named, weights);
                odds.iter_mut().zip(own).for_each(|(odds, own)| *odds += own_share * (own - *odds));
            }
            odds.iter_mut().zip(&other_action).for_each(|(odds, penalty)| *odds -= penalty);
            let Some((meaning, embeddings)) = part.meaning.as_ref().zip(self.embeddings.as_ref()) else {
                votes.push(softmax(odds));
                continue;
            };
            for scores in meaning.of_phrases(embeddings, shortlist) {
                votes.push(softmax(
                    scores.iter().zip(&odds).map(|(score, odds)| weights.meaning * score + odds).collect(),
                ));
            }
        }
        let mean = |at: usize| votes.iter().map(|vote| vote[at]).sum::<f32>() / votes.len() as f32;
        (0..shortlist.len()).map(mean).collect()
    }

    /// What each tool gets for finding the ids that those with these shares need.
    pub(super) fn id_finder_shares(
        &self,
        query_scores: &QueryScores,
        shares: impl Iterator<Item = (usize, f32)>,
    ) -> BTreeMap<usize, f32> {
        let mut finder_shares = BTreeMap::new();
        for (tool, share) in shares {
            let finders = self.id_finders.of(tool);
            let each = query_scores.weights.vote.id_finders * share / finders.len() as f32;
            for finder in finders.filter(|&finder| query_scores.whole.scores[finder].is_finite()) {
                *finder_shares.entry(finder).or_default() += each;
            }
        }
        finder_shares
    }

    /// The shortlist's log-odds for a request or a step, before any phrase votes.
    fn odds(
        &self,
        part: &TextScores,
        shortlist: &[usize],
        named: &HashSet<usize>,
        weights: &VoteWeights,
    ) -> Vec<f32> {
        let ServerTable { of_tool, sizes } = &*self.servers;
        let mut siblings = vec![0.0f32; sizes.len()];
        for &tool in shortlist {
            let best = &mut siblings[of_tool[tool] as usize];
            *best = best.max(part.scores[tool]);
        }
        let odds = |&tool: &usize| {
            let (scores, server) = (part.word_scores[tool], of_tool[tool] as usize);
            weights.words * part.bm25f.standard(scores.bm25f)
                + weights.name * scores.name.powi(2)
                + weights.server * scores.server.powi(2)
                + weights.pairs * scores.pairs
                + weights.siblings * siblings[server]
                - weights.server_size * sizes[server].ln()
                + weights.named * f32::from(named.contains(&tool))
        };
        shortlist.iter().map(odds).collect()
    }
}

fn softmax(mut odds: Vec<f32>) -> Vec<f32> {
    let most = odds.iter().copied().fold(f32::MIN, f32::max);
    odds.iter_mut().for_each(|odds| *odds = (*odds - most).exp());
    let sum: f32 = odds.iter().sum();
    odds.into_iter().map(|odds| odds / sum).collect()
}
