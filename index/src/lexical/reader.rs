//! Looking terms and words up in a word index that has been written.

use std::sync::Arc;

use tantivy::directory::OwnedBytes;
use tantivy::postings::{Postings, SegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, InvertedIndexReader, SegmentReader};

use super::format::{FIELD, Posting, START, WORDS_FILE, only_segment, pair};
use crate::error::IndexError;
use crate::snapshot::Files;

/// One segment, in which a document's number is its tool's position in the catalog.
pub(crate) struct WordIndex {
    postings: Arc<InvertedIndexReader>,
    /// The words of names and descriptions, not stemmed.
    pub(super) words: fst::Set<OwnedBytes>,
    pub(super) tools: usize,
}

impl WordIndex {
    pub(crate) fn open(files: &Files, tools: usize) -> Result<Self, IndexError> {
        let segment = SegmentReader::open(&only_segment(&tantivy::Index::open(files.directory())?)?)?;
        Ok(Self {
            postings: segment.inverted_index(FIELD)?,
            words: fst::Set::new(files.read(WORDS_FILE)?)?,
            tools,
        })
    }

    pub(super) fn for_each_holder(&self, term: Option<&TermInfo>, mut visit: impl FnMut(usize, Posting)) {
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

    pub(super) fn posting(&self, term: &TermInfo, tool: usize) -> Option<Posting> {
        let (mut postings, tool) = (self.read(term)?, tool as u32);
        (postings.doc() <= tool && postings.seek(tool) == tool)
            .then(|| Posting::unpacked(postings.term_freq()))
    }

    /// The index is in memory, so a read can only fail to find the term.
    pub(super) fn look_up(&self, term: &str) -> Option<TermInfo> {
        self.postings.terms().get(term).ok().flatten()
    }

    pub(super) fn read(&self, term: &TermInfo) -> Option<SegmentPostings> {
        self.postings.read_postings_from_terminfo(term, IndexRecordOption::WithFreqs).ok()
    }
}
