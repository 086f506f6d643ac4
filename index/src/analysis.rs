//! Text to search terms: folded words, without stop words, stemmed.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use toolcrib_catalog::text;

use crate::names::is_identifier;

/// A query of at most this many words reaches the model as it was written.
const SHORT_QUERY_WORDS: usize = 18;
/// Longer "words" are hashes and encoded data.
const MAX_WORD_BYTES: usize = 64;

/// English function words. Particles that tell tools apart (`up`, `down`, `off`, `out`) are not among them.
static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about also am an and any are as at be been being both but by can could d did do does doing for from \
     had has have having he her here him his how i if in into is it its just ll m may me might must my no \
     nor not of on or our please re s shall she should so some such t than that the their them then there \
     these they this those to too us ve very was we were what when where which while who whom whose why \
     will with would you your"
        .split(' ')
        .collect()
});

/// The words of `text` that carry meaning, not yet stemmed.
pub fn content_words(text: &str) -> Vec<String> {
    let mut words = text::words(text);
    words.retain(|word| word.len() <= MAX_WORD_BYTES && !STOP_WORDS.contains(word.as_str()));
    words
}

pub(crate) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The terms of `text`, in order.
pub(crate) fn terms(text: &str) -> Vec<String> {
    content_words(text).iter().map(|word| stem(word)).collect()
}

/// A query as the model should read it. Its time grows with each token, and most tokens of a long request
/// are grammar, punctuation and values that say nothing about the tool.
pub(crate) fn gist(query: &str) -> String {
    if text::words(query).len() <= SHORT_QUERY_WORDS {
        // The model knows words better than identifiers.
        let spaced = |word| if is_identifier(word) { text::words(word).join(" ") } else { word.to_owned() };
        return query.split_whitespace().map(spaced).collect::<Vec<_>>().join(" ");
    }
    let mut seen = HashSet::new();
    let mut words = content_words(query);
    words.retain(|word| word.bytes().filter(u8::is_ascii_digit).count() < 2 && seen.insert(word.clone()));
    words.join(" ")
}
