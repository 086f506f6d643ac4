//! The `[search]` table of `toolcrib.toml`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toolcrib_catalog::text;
use toolcrib_index::{Vocabulary, content_words};

/// What the user adds to search.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Searching {
    /// Short forms and what they stand for, as `po = "purchase order"`. An empty text removes a built-in one.
    abbreviations: BTreeMap<String, String>,
    /// Lists of words that mean nearly the same, such as `[["client", "customer"]]`.
    synonyms: Vec<Vec<String>>,
    /// A query file. Each query becomes an example of the tools that it lists.
    pub examples: Option<String>,
    /// Whether a search that leads to a successful call becomes an example; by default `true`, except over HTTP.
    pub learn: Option<bool>,
}

impl Searching {
    /// The built-in vocabulary with the user's additions.
    pub fn vocabulary(&self) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        self.abbreviations.iter().for_each(|(short, long)| vocabulary.add_abbreviation(short, long));
        self.synonyms.iter().for_each(|words| vocabulary.add_synonyms(words.iter().map(String::as_str)));
        vocabulary
    }

    /// A query is looked up word by word, so a phrase in a word's place would never match as meant.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut words = self.abbreviations.keys().chain(self.synonyms.iter().flatten());
        let is_one = |word: String| text::words(&word).len() == 1 && !content_words(&word).is_empty();
        words.find(|word| !is_one(text::fold(word))).map_or(Ok(()), |word| {
            Err(format!(
                "[search]: {} is not one word to search, which skips such words as \"it\" and reads Chinese or \
                 Japanese by character; give one other word, or teach it with an example",
                text::quoted(word)
            ))
        })
    }
}
