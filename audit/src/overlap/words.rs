//! Words as tools are compared by them: folded, singular, and in sets that are cheap to intersect.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use toolcrib_catalog::text;
use toolcrib_index::content_words;

/// A set of words, kept as sorted hashes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct WordSet(Vec<u64>);

impl WordSet {
    pub(super) fn of(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::sorted(words.into_iter().map(|word| hash(word.as_ref())).collect())
    }

    pub(super) fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::sorted(sets.into_iter().flat_map(Self::hashes).collect())
    }

    fn sorted(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }

    pub(super) fn hashes(&self) -> impl Iterator<Item = u64> {
        self.0.iter().copied()
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.0.binary_search(&hash(word)).is_ok()
    }

    pub(super) fn has_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.has(word))
    }

    /// The share of their words that both have (Dice's coefficient), which is 0 for empty sets.
    pub(super) fn likeness(&self, other: &Self) -> f32 {
        let shared = self.0.iter().filter(|word| other.0.binary_search(word).is_ok()).count();
        2.0 * shared as f32 / (self.len() + other.len()).max(1) as f32
    }
}

/// The same in every run.
pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether `word` is in a list written with spaces.
pub(super) fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A word without the ending of a plural or of "creates". A stemmer would also join `staged` and `stage`,
/// and tools differ by just such endings.
pub(super) fn singular(word: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word.strip_suffix('s') {
        Some(_) if word.len() < 3 || ends(&["ss", "us", "is"]) => word.to_owned(),
        Some(_) if word.len() > 4 && ends(&["ies"]) => format!("{}y", &word[..word.len() - 3]),
        Some(_) if ends(&["sses", "shes", "ches", "xes"]) => word[..word.len() - 2].to_owned(),
        Some(stem) => stem.to_owned(),
        None => word.to_owned(),
    }
}

/// The words of an identifier.
pub(super) fn name_words(identifier: &str) -> Vec<String> {
    text::words(&with_signs_spelled(identifier))
}

/// Other punctuation only separates words, but these signs make another word of `C`, as in `C++` and `C#`.
fn with_signs_spelled(text: &str) -> Cow<'_, str> {
    if !text.contains(['+', '#']) {
        return Cow::Borrowed(text);
    }
    let mut spelled = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let ends_word =
            spelled.ends_with(char::is_alphabetic) && !chars.peek().is_some_and(|next| next.is_alphabetic());
        match c {
            '+' if ends_word => spelled.push_str("plus"),
            '#' if ends_word => spelled.push_str("sharp"),
            _ => spelled.push(c),
        }
    }
    Cow::Owned(spelled)
}

/// The meaningful words of prose. `GitHub` is one word here, as it is in a server's name.
pub(super) fn terms(prose: &str) -> Vec<String> {
    content_words(&with_signs_spelled(&prose.to_lowercase())).iter().map(|word| singular(word)).collect()
}

/// The words that a sentence capitalises after its first: mostly products. Acronyms are mostly not, and what
/// follows "as" is a format.
pub(super) fn proper_nouns(sentence: &str) -> Vec<String> {
    let sentence = with_signs_spelled(sentence);
    let words: Vec<_> =
        sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words
        .windows(2)
        .filter_map(|pair| (pair[0] != "as").then_some(pair[1]))
        .filter(|word| word.starts_with(char::is_uppercase))
        .filter(|word| word.trim_end_matches('s').contains(char::is_lowercase))
        .flat_map(terms)
        .collect()
}

/// An identifier without its style: `pullNumber` and `pull_number` are equal, as are `url` and `urls`.
pub(crate) fn parameter_key(identifier: &str) -> String {
    singular_words(identifier).concat()
}

/// The words of an identifier, in the singular.
pub(super) fn singular_words(identifier: &str) -> Vec<String> {
    name_words(identifier).iter().map(|word| singular(word)).collect()
}
