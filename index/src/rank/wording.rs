//! A request as the model reads it: step by step, and without what would only cost it time.

use std::collections::HashSet;

use toolcrib_catalog::text;

use crate::names::is_identifier;
use crate::{Index, Model, analysis};

/// A request of at most this many words is short: every word of it was chosen, and may be a typo.
const SHORT_WORDS: usize = 18;
const MAX_STEPS: usize = 8;
/// More unknown words than this are not typos or names, but another language.
pub(super) const MAX_STRANGE_WORDS: usize = 2;
/// Courtesy, framing and the parts of any URL, which long requests are full of. Tools have these words too,
/// so only the model is spared them.
const FRAMING: &str = "able additionally appreciate com currently give great hello help helpful hey hi http \
    https interested kindly know let like looking need possible provide really specifically tell thank \
    thanks trying use using want www";

/// How a request is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wording {
    Short,
    /// Long, and in English sentences.
    Prose,
    /// Long, and of a kind that toolcrib cannot shorten.
    Other,
}

impl Wording {
    pub(super) fn of(request: &str) -> Self {
        let words = text::words(request);
        match words.iter().filter(|word| analysis::is_stop_word(word)).count() {
            _ if words.len() <= SHORT_WORDS => Self::Short,
            grammar if grammar * 8 >= words.len() => Self::Prose,
            _ => Self::Other,
        }
    }
}

/// The words of a request that can say something about a tool, each once.
pub(crate) fn gist(request: &str) -> Vec<String> {
    let mut seen: HashSet<_> = FRAMING.split(' ').map(str::to_owned).collect();
    let mut words = analysis::content_words(request);
    let is_value = |word: &str| {
        word.len() < 2
            || word.starts_with(|c: char| c.is_ascii_digit())
            || word.bytes().filter(u8::is_ascii_digit).count() > 1
    };
    words.retain(|word| !is_value(word) && seen.insert(word.clone()));
    words
}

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
    pub(super) fn for_model(&self, step: &str, wording: Wording, model: &Model) -> String {
        let is_strange = |word: &str| !self.lexical.has(word) && !model.knows(word);
        if wording == Wording::Prose {
            let words = gist(step).into_iter().filter(|word| !word.is_ascii() || !is_strange(word));
            let spelled_out =
                |word: String| self.vocabulary.long_form(&word).map(str::to_owned).unwrap_or(word);
            return words.map(spelled_out).collect::<Vec<_>>().join(" ");
        }
        let has_typos = wording == Wording::Short
            && text::words(step).iter().filter(|word| is_strange(word)).count() <= MAX_STRANGE_WORDS;
        let clarified = |word: String| {
            let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
            match self.vocabulary.long_form(&text::fold(bare)) {
                Some(long) => format!("{bare} {long}"),
                None if has_typos && is_strange(bare) => self.lexical.correction(bare).unwrap_or(word),
                None => word,
            }
        };
        let spaced = |word| if is_identifier(word) { text::words(word) } else { vec![word.to_owned()] };
        let words = step.split_whitespace().skip_while(|word| is_joint(word)).flat_map(spaced);
        words.map(clarified).collect::<Vec<_>>().join(" ")
    }
}

fn is_joint(word: &str) -> bool {
    ["and", "then"].iter().any(|joint| word.eq_ignore_ascii_case(joint))
}

/// The request cut wherever a step could start, and whether a sentence does.
fn clauses(request: &str) -> Vec<(bool, String)> {
    let mut clauses: Vec<(bool, String)> = Vec::new();
    let mut before = "\n";
    for word in request.split_inclusive(char::is_whitespace) {
        let starts_sentence = before.ends_with('\n') || before.trim_end().ends_with(['.', '?', '!', ';']);
        let may_start = starts_sentence || before.trim_end().ends_with(',') || is_joint(word.trim_end());
        match clauses.last_mut() {
            Some((_, clause)) if !may_start => *clause += word,
            _ => clauses.push((starts_sentence, word.to_owned())),
        }
        before = word;
    }
    clauses
}
