//! Text to search terms: folded words, without stop words, stemmed.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use toolcrib_catalog::text;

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
    words.retain(|word| word.len() <= MAX_WORD_BYTES && !is_stop_word(word));
    words
}

pub(crate) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}

pub(crate) fn stem(word: &str) -> String {
    // The stemmer takes a word without a vowel for a singular, but `PDFs` is not one.
    let acronym = word
        .strip_suffix('s')
        .filter(|rest| rest.len() > 2 && !rest.contains(['a', 'e', 'i', 'o', 'u', 'y']));
    let word = acronym.unwrap_or(word);
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The terms of `text`, in order.
pub(crate) fn terms(text: &str) -> Vec<String> {
    content_words(text).iter().map(|word| stem(word)).collect()
}
