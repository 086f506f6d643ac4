//! What kind of text a query is, and which of its words matter.

use std::collections::HashSet;

use toolcrib_catalog::text;

use crate::analysis;

/// A request of at most this many words is short: every word of it was chosen, and may be a typo.
const SHORT_WORDS: usize = 18;
/// Courtesy, framing and the parts of any URL, which long requests are full of. Tools have these words too,
/// so only the model is spared them.
const FRAMING: &str = "able additionally appreciate com currently give great hello help helpful hey hi http \
    https interested kindly know let like looking need possible provide really specifically tell thank \
    thanks trying use using want www";

/// How a request is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum QueryKind {
    Short,
    /// Long, and in English sentences.
    Prose,
    /// Long, and of a kind that toolcrib cannot shorten.
    Other,
}

impl QueryKind {
    pub(crate) fn of(request: &str) -> Self {
        let words = text::words(request);
        match words.iter().filter(|word| analysis::is_stop_word(word)).count() {
            _ if words.len() <= SHORT_WORDS => Self::Short,
            grammar if grammar * 8 >= words.len() => Self::Prose,
            _ => Self::Other,
        }
    }
}

/// The words of a request that can say something about a tool, each once.
pub(crate) fn key_words(request: &str) -> Vec<String> {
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
