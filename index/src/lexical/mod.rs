//! BM25F over tantivy's postings.
//!
//! tantivy's own queries add up a BM25 score for each field, which rewards a word once a field. BM25F
//! weighs the counts across fields first and saturates once, with one IDF, and ranks tools better. None of
//! that depends on the query, so a posting holds the result in place of a count, and a term is one look-up.

mod build;
mod query;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::Serialize;
use tantivy::directory::OwnedBytes;
use tantivy::postings::{Postings, SegmentPostings, TermInfo};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocSet, InvertedIndexReader, Segment, SegmentReader, TantivyError};

pub(crate) use build::write;
pub(crate) use query::Query;

use crate::IndexError;
use crate::document::FIELDS;
use crate::snapshot::Files;

const K1: f32 = 0.8;
const B: f32 = 0.55;
const FIELD: Field = Field::from_field_id(0);
const WORDS_FILE: &str = "words";
/// Paired with the first word of each description, which is mostly its verb.
const START: &str = "^";

/// One segment, in which a document's number is its tool's position in the catalog.
pub(crate) struct Lexical {
    postings: Arc<InvertedIndexReader>,
    /// The words of names and descriptions, not stemmed.
    words: fst::Set<OwnedBytes>,
    tools: usize,
}

/// What one term is to one tool. Each share is from 0 to 1.
struct Posting {
    /// Of the most that the term can score.
    strength: f32,
    /// Of the weight of the tool's name, and of its server's.
    name: f32,
    server: f32,
    /// The first of [`FIELDS`] that has it.
    field: usize,
}

/// How a query's words fit one tool.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fit {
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

pub(crate) fn saturated(count: f32) -> f32 {
    count / (count + K1)
}

fn idf(holders: usize, tools: usize) -> f32 {
    (1.0 + ((tools - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}

/// Two terms side by side, as one. No word has a space in it.
fn pair(first: &str, second: &str) -> String {
    [first, second].join(" ")
}

fn only_segment(index: &tantivy::Index) -> tantivy::Result<Segment> {
    index.searchable_segments()?.pop().ok_or_else(|| TantivyError::InternalError("it has no segment".into()))
}

impl Posting {
    /// A byte each, and never zero, which tantivy cannot store.
    fn packed(&self) -> u32 {
        let byte = |share: f32| (share * 255.0).round() as u8;
        u32::from_le_bytes([byte(self.strength).max(1), byte(self.name), byte(self.server), self.field as u8])
    }

    fn unpacked(packed: u32) -> Self {
        let [strength, name, server, field] = packed.to_le_bytes();
        let share = |byte: u8| f32::from(byte) * (1.0 / 255.0);
        Self { strength: share(strength), name: share(name), server: share(server), field: field.into() }
    }
}

impl Lexical {
    pub(crate) fn open(files: &Files, tools: usize) -> Result<Self, IndexError> {
        let segment = SegmentReader::open(&only_segment(&tantivy::Index::open(files.directory())?)?)?;
        Ok(Self {
            postings: segment.inverted_index(FIELD)?,
            words: fst::Set::new(files.read(WORDS_FILE)?)?,
            tools,
        })
    }

    /// How `query` fits every tool.
    pub(crate) fn fits(&self, query: &Query) -> Vec<Fit> {
        let mut fits = vec![Fit::default(); self.tools];
        for term in &query.terms {
            let naming = term.naming();
            self.for_each_holder(term.postings.as_ref(), |tool, posting| {
                let fit = &mut fits[tool];
                fit.bm25f += term.most * posting.strength;
                fit.name += naming * posting.name;
                fit.server += naming * posting.server;
            });
        }
        for pair in &query.pairs {
            let rarity = (self.tools as f32 / pair.doc_freq as f32).ln_1p() / (self.tools as f32).ln_1p();
            self.for_each_holder(Some(pair), |tool, _| fits[tool].pairs += rarity);
        }
        fits
    }

    fn for_each_holder(&self, term: Option<&TermInfo>, mut visit: impl FnMut(usize, Posting)) {
        let read = |term| self.postings.read_block_postings_from_terminfo(term, IndexRecordOption::WithFreqs);
        let Some(Ok(mut block)) = term.map(read) else { return };
        while !block.docs().is_empty() {
            let postings = block.docs().iter().zip(block.freqs());
            postings.for_each(|(&tool, &packed)| visit(tool as usize, Posting::unpacked(packed)));
            block.advance();
        }
    }

    /// Whether a name or description has this word.
    pub(crate) fn has(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether several descriptions start with this term, as they do with the verbs of their field.
    pub(crate) fn opens_descriptions(&self, term: &str) -> bool {
        self.look_up(&pair(START, term)).is_some_and(|postings| postings.doc_freq > 1)
    }

    /// Which of the query's terms a tool has, and where.
    pub(crate) fn matches(&self, query: &Query, tool: usize) -> Vec<TermMatch> {
        let locate = |term: &query::Term| {
            let field = FIELDS[self.posting(term.postings.as_ref()?, tool)?.field].name;
            Some(TermMatch { term: term.text.clone(), field })
        };
        query.terms.iter().filter_map(locate).collect()
    }

    fn posting(&self, term: &TermInfo, tool: usize) -> Option<Posting> {
        let (mut postings, tool) = (self.read(term)?, tool as u32);
        (postings.doc() <= tool && postings.seek(tool) == tool)
            .then(|| Posting::unpacked(postings.term_freq()))
    }

    /// The index is in memory, so a read can only fail to find the term.
    fn look_up(&self, term: &str) -> Option<TermInfo> {
        self.postings.terms().get(term).ok().flatten()
    }

    fn read(&self, term: &TermInfo) -> Option<SegmentPostings> {
        self.postings.read_postings_from_terminfo(term, IndexRecordOption::WithFreqs).ok()
    }
}
