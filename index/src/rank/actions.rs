//! Whether a tool does to its object what a request asks. Words and meaning both go mostly by the object.

use toolcrib_catalog::{text, verbs};

use crate::index::Index;
use crate::phrasebook;
use crate::query_text::QueryKind;

impl Index {
    /// Whether `request` opens with a verb that reads, and has no other kind.
    pub(super) fn asks_only_to_read(&self, request: &str) -> bool {
        let words = text::words(request);
        words.first().is_some_and(|word| verbs::only_reads(word))
            && !words.iter().any(|word| self.is_other_verb(word))
    }

    /// Whether a tool's name has verbs, and none that reads.
    pub(super) fn does_more_than_read(&self, tool: usize) -> bool {
        let words = text::words(self.tool(tool).name());
        !words.iter().any(|word| verbs::only_reads(word)) && words.iter().any(|word| self.is_other_verb(word))
    }

    /// The verb that `request` opens with, if it does more than read and `tool` has neither it nor a synonym.
    pub(super) fn missing_action(&self, request: &str, tool: usize) -> Option<String> {
        let verb = text::words(request).into_iter().next().filter(|word| self.is_other_verb(word))?;
        (!self.lexical.describes(&self.query(&verb, QueryKind::Other), tool)).then_some(verb)
    }

    fn is_other_verb(&self, word: &str) -> bool {
        let word = self.vocabulary.long_form(word).unwrap_or(word);
        !verbs::only_reads(word) && phrasebook::is_action(word)
    }
}
