//! Whether a tool does to its object what a request asks. Words and meaning both go mostly by the object.

use toolcrib_catalog::{text, verbs};

use crate::index::Index;
use crate::phrasebook;
use crate::query_text::{self, QueryKind};

/// A question that opens so asks how things stand. "Can" and "how" may ask for anything.
const QUESTIONS: [&str; 13] =
    ["are", "did", "does", "has", "have", "is", "was", "were", "what", "when", "where", "which", "who"];
/// Up to so many keywords may end in their verb: "channel delete".
const KEYWORDS: usize = 3;

impl Index {
    /// Whether `request` is a question or opens with a verb that reads, and has no other kind of verb.
    pub(super) fn asks_only_to_read(&self, request: &str) -> bool {
        let words = text::words(request);
        let is_question = words.first().is_some_and(|word| QUESTIONS.contains(&word.as_str()));
        let opens_reading =
            query_text::key_words(request).first().is_some_and(|word| verbs::is_reading_verb(word));
        (is_question || opens_reading) && !words.iter().any(|word| self.is_other_verb(word))
    }

    /// Whether a tool's name has verbs, and none that reads.
    pub(super) fn does_more_than_read(&self, tool: usize) -> bool {
        let words = text::words(self.tool(tool).name());
        !words.iter().any(|word| verbs::is_reading_verb(word))
            && words.iter().any(|word| self.is_other_verb(word))
    }

    /// The verb of `request`, if `tool` has neither it nor a synonym. Any tool that reads will do for one that reads.
    pub(super) fn missing_action(&self, request: &str, tool: usize) -> Option<String> {
        let words = query_text::key_words(request);
        let is_keywords = words.len() <= KEYWORDS && words.len() == text::words(request).len();
        let is_verb = |word: &&String| verbs::is_reading_verb(word) || self.is_other_verb(word);
        let verb = words.first().into_iter().chain(words.last().filter(|_| is_keywords)).find(is_verb)?;
        let is_missing = !verbs::is_reading_verb(verb)
            || (self.asks_only_to_read(request) && self.does_more_than_read(tool));
        (is_missing && !self.lexical.describes(&self.query(verb, QueryKind::Other), tool))
            .then(|| verb.clone())
    }

    fn is_other_verb(&self, word: &str) -> bool {
        let word = self.vocabulary.long_form(word).unwrap_or(word);
        let is_action =
            phrasebook::is_action(word) || word.strip_prefix("un").is_some_and(phrasebook::is_action);
        is_action && !verbs::is_reading_verb(word)
    }
}
