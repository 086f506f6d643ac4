//! What kind of text a query is, and which of its words matter.

use std::collections::HashSet;

use toolcrib_catalog::text;

use crate::analysis;

/// A request of at most this many words is short: every word of it was chosen, and may be a typo.
const SHORT_WORDS: usize = 18;
/// A query of more lines than this, or with a longer line, is a pasted text and not a list of steps.
pub(crate) const MAX_LINES: usize = 12;
const MAX_LINE_WORDS: usize = 30;
const MAX_HEADING_WORDS: usize = 4;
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

/// The lines of a query that have words, without their bullets or numbers, and without a heading above them.
pub(crate) fn lines(query: &str) -> Vec<&str> {
    let lines = query.lines().map(without_list_marker).filter(|line| line.contains(char::is_alphanumeric));
    lines.skip_while(|line| line.ends_with(':') && text::words(line).len() <= MAX_HEADING_WORDS).collect()
}

/// Whether each of these lines is a step of its own. One that ends in a colon introduces data.
pub(crate) fn is_list_of_steps(lines: &[&str]) -> bool {
    let is_step = |line: &&str| !line.ends_with(':') && text::words(line).len() <= MAX_LINE_WORDS;
    (2..=MAX_LINES).contains(&lines.len()) && lines.iter().all(is_step)
}

fn without_list_marker(line: &str) -> &str {
    let is_number = |marker: &str| marker.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok());
    match line.trim().split_once(' ') {
        Some((marker, rest)) if ["-", "*", "•"].contains(&marker) || is_number(marker) => rest.trim_start(),
        _ => line.trim(),
    }
}

/// The word of `query` that the folded `part` came from: `WhatsApp` for `whats`.
pub(crate) fn as_typed<'a>(query: &'a str, part: &'a str) -> &'a str {
    let mut typed = query.split(|c: char| !c.is_alphanumeric() || text::is_unspaced(c));
    typed.find(|word| text::words(word).iter().any(|folded| folded == part)).unwrap_or(part)
}
