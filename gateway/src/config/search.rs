//! The `[search]` table of `toolcrib.toml`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toolcrib_catalog::text;
use toolcrib_index::{Vocabulary, content_words};

/// What the user adds to search.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct SearchSettings {
    /// Short forms and what they stand for, as `po = "purchase order"`. An empty text removes a built-in one.
    abbreviations: BTreeMap<String, String>,
    /// Lists of words that mean nearly the same, such as `[["client", "customer"]]`.
    synonyms: Vec<Vec<String>>,
    /// A query file. Each query becomes an example of the tools that it lists.
    pub examples: Option<String>,
    /// Whether a search that leads to a successful call becomes an example; by default `true`, except over HTTP.
    pub learn: Option<bool>,
    /// On stdio, how many of the most used tools are listed directly, within 2,000 tokens; by default 5.
    listed: Option<u8>,
}

impl SearchSettings {
    pub(crate) fn listed(&self) -> usize {
        self.listed.unwrap_or(5).into()
    }

    /// The built-in vocabulary with the user's additions.
    pub fn vocabulary(&self) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        self.abbreviations.iter().for_each(|(short, long)| vocabulary.add_abbreviation(short, long));
        self.synonyms.iter().for_each(|words| vocabulary.add_synonyms(words.iter().map(String::as_str)));
        vocabulary
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let synonyms = self.synonyms.iter().flatten().map(|word| (word, "pair the words that differ"));
        let short = self
            .abbreviations
            .keys()
            .map(|word| (word, "put the phrase on the right, and one word on the left"));
        for (word, for_a_phrase) in synonyms.chain(short) {
            if let Some(fault) = fault(word, for_a_phrase) {
                return Err(format!("[search]: {} {fault}", text::quoted(word)));
            }
        }
        let is_skipped = |long: &&String| !long.trim().is_empty() && content_words(long).is_empty();
        self.abbreviations.values().find(is_skipped).map_or(Ok(()), |long| {
            Err(format!("[search]: search skips all of {}; spell it out in other words", text::quoted(long)))
        })
    }
}

/// A query is looked up word by word, so anything else in a word's place would never match as meant.
fn fault(entry: &str, for_a_phrase: &str) -> Option<String> {
    const OR: &str = "or teach it with a query in `examples`";
    let folded = text::fold(entry.trim());
    Some(match &text::words(&folded)[..] {
        [] => "has no letter or digit; remove it".to_owned(),
        [_] if content_words(&folded).is_empty() => {
            format!("is a word that search skips, as it does \"the\"; choose another, {OR}")
        }
        [_] => return None,
        _ if folded.contains(text::is_unspaced) => {
            format!("is in a script that search reads one character at a time; give one character, {OR}")
        }
        _ if folded.contains(char::is_whitespace) => {
            format!("is not one word, and search looks up one at a time; {for_a_phrase}, {OR}")
        }
        parts => format!(
            "is split at its punctuation, into {}; give each part that matters its own entry, {OR}",
            text::some_of(&Vec::from_iter(parts.iter().map(|part| text::quoted(part))), 5)
        ),
    })
}
