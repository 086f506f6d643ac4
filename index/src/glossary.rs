//! The commonest words of tools in nine other languages, since most catalogs and the default model are English.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use toolcrib_catalog::text;

use crate::analysis;
use crate::index::Index;

/// A shorter entry has to be the whole word.
const STEM_CHARS: usize = 4;
/// What most endings add to a stem.
const ENDING_CHARS: usize = 2;
const LONGEST_ENTRY_CHARS: usize = 20;

/// From a stem to its English.
type Language = HashMap<&'static str, &'static str>;

static LANGUAGES: LazyLock<[Language; 9]> = LazyLock::new(|| {
    let mut languages: [Language; _] = Default::default();
    for line in include_str!("glossary.txt").lines().filter(|line| !line.starts_with('#')) {
        let (english, columns) = line.split_once(" | ").unwrap_or_default();
        for (language, stems) in languages.iter_mut().zip(columns.split(" | ")) {
            language.extend(stems.split(' ').map(|stem| (stem, english)));
        }
    }
    languages
});

/// A part of a request, and its English if the glossary has it.
struct Piece<'a> {
    text: &'a str,
    english: Option<&'static str>,
    /// Whether it is hardly a name that happens to start like the entry.
    is_sure: bool,
}

impl Index {
    /// The request as it is or, if it is in another language, with English for the words that the glossary has.
    pub(crate) fn in_english<'a>(&self, request: &'a str) -> Cow<'a, str> {
        self.translation(request).map_or(request.into(), Cow::Owned)
    }

    fn translation(&self, request: &str) -> Option<String> {
        // Shorter stop words belong to other languages too, and so may one of the longer.
        let is_grammar = |word: &&str| word.len() > 2 && analysis::is_stop_word(word);
        let grammar = request.split(' ').filter(is_grammar).take(2).count();
        if grammar > 1 {
            return None;
        }
        let is_foreign = |word: &str| {
            !word.is_ascii() || !(self.lexical.has(word) || self.model().is_some_and(|m| m.knows(word)))
        };
        let words = text::words(request);
        let foreign = words.iter().filter(|word| is_foreign(word)).count();
        if foreign == 0 {
            return None;
        }
        let readings = LANGUAGES.iter().map(|language| pieces(request, language, &is_foreign));
        let pieces =
            readings.max_by_key(|pieces| known(pieces).map(|piece| piece.text.len()).sum::<usize>())?;
        let is_mostly_foreign = foreign > 1 && foreign * 2 > words.len();
        let one_will_do = grammar == 0 && (is_mostly_foreign || pieces.iter().any(|piece| piece.is_sure));
        if known(&pieces).count() < if one_will_do { 1 } else { 2 } {
            return None;
        }
        let is_in_catalog = |word: &str| text::words(word).iter().all(|word| self.lexical.has(word));
        let write = |Piece { text, english, .. }| match english {
            Some(english) if is_in_catalog(text) => format!(" {text} {english} "),
            Some(english) => format!(" {english} "),
            None => text.to_owned(),
        };
        Some(pieces.into_iter().map(write).collect())
    }
}

fn known<'a>(pieces: &'a [Piece]) -> impl Iterator<Item = &'a Piece<'a>> {
    pieces.iter().filter(|piece| piece.english.is_some())
}

/// All of `request`, as one language would read it.
fn pieces<'a>(
    mut request: &'a str,
    language: &Language,
    is_foreign: &dyn Fn(&str) -> bool,
) -> Vec<Piece<'a>> {
    let is_letter = |c: char| c.is_alphanumeric() && !text::is_unspaced(c);
    let mut pieces = Vec::new();
    while let Some(first) = request.chars().next() {
        let piece = if is_letter(first) {
            let text = &request[..request.find(|c| !is_letter(c)).unwrap_or(request.len())];
            let word = text::fold(text);
            let entry = longest_entry(&word, language, word.chars().count().min(STEM_CHARS));
            let is_close = |end: usize| !text.is_ascii() || word.len() - end <= ENDING_CHARS;
            // Products are named with an English word and something more.
            let entry =
                entry.filter(|&(end, _)| is_foreign(&word) && (is_close(end) || is_foreign(&word[..end])));
            let is_sure = entry.is_some_and(|(end, _)| is_close(end));
            Piece { text, english: entry.map(|(_, english)| english), is_sure }
        } else {
            let entry = text::is_unspaced(first).then(|| longest_entry(request, language, 1)).flatten();
            let text = &request[..entry.map_or(first.len_utf8(), |(end, _)| end)];
            Piece { text, english: entry.map(|(_, english)| english), is_sure: entry.is_some() }
        };
        request = &request[piece.text.len()..];
        pieces.push(piece);
    }
    pieces
}

/// The bytes and the English of the longest entry that starts `text` and has at least so many characters.
fn longest_entry(text: &str, language: &Language, least: usize) -> Option<(usize, &'static str)> {
    let ends = text.char_indices().map(|(at, c)| at + c.len_utf8()).take(LONGEST_ENTRY_CHARS);
    ends.skip(least.saturating_sub(1)).filter_map(|end| Some((end, *language.get(&text[..end])?))).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_can_match() {
        for line in include_str!("glossary.txt").lines().filter(|line| !line.starts_with('#')) {
            assert_eq!(line.split(" | ").count(), 1 + LANGUAGES.len(), "{line}");
        }
        for &stem in LANGUAGES.iter().flat_map(Language::keys) {
            assert_eq!(text::fold(stem), stem);
            assert!(stem.chars().count() <= LONGEST_ENTRY_CHARS, "{stem}");
        }
    }
}
