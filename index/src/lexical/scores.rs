//! What a query's terms earn each tool.

use serde::Serialize;

use super::query::{Query, Term};
use super::reader::WordIndex;
use crate::document::{FIELDS, PROSE_FIELDS};

/// How a query's words fit one tool.
#[derive(Clone, Copy, Default)]
pub(crate) struct WordScores {
    pub(crate) bm25f: f32,
    /// How much of the tool's name, and of its server's, the query has. Rare words count for more.
    pub(crate) name: f32,
    pub(crate) server: f32,
    /// The pairs of words that both have side by side, each counting up to 1 by its rarity.
    pub(crate) pairs: f32,
}

/// A term of the query that a tool has.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct TermMatch {
    /// Folded and stemmed.
    pub term: String,
    /// The weightiest place where the tool has it.
    pub field: &'static str,
}

impl WordIndex {
    /// How `query` fits every tool.
    pub(crate) fn scores(&self, query: &Query) -> Vec<WordScores> {
        let mut scores = vec![WordScores::default(); self.tools];
        for term in &query.terms {
            self.for_each_holder(term.postings.as_ref(), |tool, posting| {
                let of_tool = &mut scores[tool];
                of_tool.bm25f += term.most * posting.strength;
                of_tool.name += term.in_names * posting.name;
                of_tool.server += term.in_names * posting.server;
            });
        }
        for pair in &query.pairs {
            let rarity = (self.tools as f32 / pair.doc_freq as f32).ln_1p() / (self.tools as f32).ln_1p();
            self.for_each_holder(Some(pair), |tool, _| scores[tool].pairs += rarity);
        }
        scores
    }

    /// Whether a tool has any of the query's terms in a field that says what it is.
    pub(crate) fn describes(&self, query: &Query, tool: usize) -> bool {
        let mut postings = query.terms.iter().filter_map(|term| self.posting(term.postings.as_ref()?, tool));
        postings.any(|posting| posting.field < PROSE_FIELDS)
    }

    /// Which of the query's terms a tool has, and where.
    pub(crate) fn matches(&self, query: &Query, tool: usize) -> Vec<TermMatch> {
        let locate = |term: &Term| {
            let field = FIELDS[self.posting(term.postings.as_ref()?, tool)?.field].name;
            Some(TermMatch { term: term.text.clone(), field })
        };
        query.terms.iter().filter_map(locate).collect()
    }
}
