//! A request as the model reads it: step by step, and without what would only cost it time.

use toolcrib_catalog::text;

use crate::analysis;
use crate::embedding::Model;
use crate::index::Index;
use crate::names::is_identifier;
use crate::query_text::{QueryKind, key_words};

const MAX_STEPS: usize = 8;
/// More unknown words than this are not typos or names, but another language.
pub(super) const MAX_UNKNOWN_WORDS: usize = 2;

impl Index {
    /// A step starts with a sentence, or with an action after a comma, "and" or "then".
    pub(super) fn steps(&self, request: &str) -> Vec<String> {
        let mut steps: Vec<(String, usize)> = Vec::new();
        for (starts_sentence, clause) in clauses(request) {
            let words = analysis::content_words(&clause);
            let starts = starts_sentence || words.first().is_some_and(|word| self.is_action(word));
            let is_full = steps.len() == MAX_STEPS;
            match steps.last_mut() {
                Some((step, length)) if !starts || words.len() < 2 || *length < 2 || is_full => {
                    *step += &clause;
                    *length += words.len();
                }
                _ => steps.push((clause, words.len())),
            }
        }
        steps.into_iter().map(|(step, _)| step).collect()
    }

    fn is_action(&self, word: &str) -> bool {
        let term = analysis::stem(word);
        self.lexical.opens_descriptions(&term) || !self.vocabulary.synonyms(&term).is_empty()
    }

    /// The model's time grows with each token, and most tokens of a long request are grammar and values that
    /// say nothing about the tool. It knows words better than identifiers, abbreviations and typos.
    pub(super) fn for_model(&self, step: &str, kind: QueryKind, model: &Model) -> String {
        let is_unknown = |word: &str| !self.lexical.has(word) && !model.knows(word);
        if kind == QueryKind::Prose {
            let words = key_words(step).into_iter().filter(|word| !word.is_ascii() || !is_unknown(word));
            let spelled_out =
                |word: String| self.vocabulary.long_form(&word).map(str::to_owned).unwrap_or(word);
            return words.map(spelled_out).collect::<Vec<_>>().join(" ");
        }
        let has_typos = kind == QueryKind::Short
            && text::words(step).iter().filter(|word| is_unknown(word)).count() <= MAX_UNKNOWN_WORDS;
        let clarified = |word: String| {
            let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
            match self.vocabulary.long_form(&text::fold(bare)) {
                Some(long) => format!("{bare} {long}"),
                None if has_typos && is_unknown(bare) => self.lexical.correction(bare).unwrap_or(word),
                None => word,
            }
        };
        let spaced = |word| if is_identifier(word) { text::words(word) } else { vec![word.to_owned()] };
        let words = step.split_whitespace().skip_while(|word| is_conjunction(word)).flat_map(spaced);
        words.map(clarified).collect::<Vec<_>>().join(" ")
    }
}

fn is_conjunction(word: &str) -> bool {
    ["and", "then"].iter().any(|conjunction| word.eq_ignore_ascii_case(conjunction))
}

/// The request cut wherever a step could start, and whether a sentence does.
fn clauses(request: &str) -> Vec<(bool, String)> {
    let mut clauses: Vec<(bool, String)> = Vec::new();
    let mut before = "\n";
    for word in request.split_inclusive(char::is_whitespace) {
        let starts_sentence = before.ends_with('\n') || before.trim_end().ends_with(['.', '?', '!', ';']);
        let may_start =
            starts_sentence || before.trim_end().ends_with(',') || is_conjunction(word.trim_end());
        match clauses.last_mut() {
            Some((_, clause)) if !may_start => *clause += word,
            _ => clauses.push((starts_sentence, word.to_owned())),
        }
        before = word;
    }
    clauses
}
