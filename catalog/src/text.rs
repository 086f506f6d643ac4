//! Splitting, folding and shortening other people's text, and keeping it inert when shown.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Whether a character can end a line or drive a terminal.
pub fn breaks_layout(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// Whether a model reads a character that a person cannot see: zero-width, direction and tag characters.
/// Joiners and direction marks are not among them, because Persian, Arabic and emoji need those.
pub fn is_hidden(c: char) -> bool {
    matches!(c, '\u{200B}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}')
        || matches!(c, '\u{E0000}'..='\u{E007F}' | '\u{E0100}'..='\u{E01EF}')
}

/// Prose on one line, with single spaces and no control or hidden characters.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split(|c: char| c.is_whitespace() || breaks_layout(c)).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.extend(word.split(is_hidden));
    }
    line
}

/// The same line with those characters spelled out, for a person who reviews the text.
pub fn escaped_line(text: &str) -> String {
    escaped(&Vec::from_iter(text.split_whitespace()).join(" "))
}

/// Text with control and hidden characters as JSON escapes, for values that must stay exact.
pub fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if breaks_layout(c) || is_hidden(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04x}");
            }
        } else {
            out.push(c);
        }
    }
    out
}

/// Somebody's input as a message shows it: short, on one line and in quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(&clip(text, 80)))
}

/// At most `max` characters and an ellipsis, cut between words where there are any.
pub fn clip(text: &str, max: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(max) else { return text.to_owned() };
    let end = text[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end);
    format!("{}…", text[..end].trim_end_matches([',', ';', ':', ' ']))
}

/// The sentences of one line of text, each with its closing mark. "e.g." does not end one.
pub fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line.trim();
    std::iter::from_fn(move || {
        let end = rest.char_indices().find_map(|(at, c)| {
            let end = at + c.len_utf8();
            let spaced = rest[end..].starts_with(' ');
            let ends = match c {
                '。' | '！' | '？' => true,
                '!' | '?' => spaced,
                '.' => spaced && !ends_in_abbreviation(&rest[..at]),
                _ => false,
            };
            ends.then_some(end)
        });
        let (sentence, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after.trim_start();
        (!sentence.is_empty()).then_some(sentence)
    })
}

fn ends_in_abbreviation(text: &str) -> bool {
    let word = text.rsplit([' ', '(']).next().unwrap_or_default();
    let starts_list = word == "1" && text.ends_with(": 1");
    ["e.g", "i.e", "eg", "vs", "incl", "approx", "cf"].iter().any(|short| word.eq_ignore_ascii_case(short))
        || starts_list
        || (word.len() == 1 && text.len() < 4)
}

/// The opening of one line of text: whole sentences while they fit in `max` characters, or a clipped first.
pub fn summary(line: &str, max: usize) -> String {
    if line.chars().nth(max).is_none() {
        return line.to_owned();
    }
    let mut sentences = sentences(line);
    let mut out = clip(sentences.next().unwrap_or_default(), max);
    let mut length = out.chars().count();
    for sentence in sentences {
        length += 1 + sentence.chars().count();
        if length > max {
            break;
        }
        out.push(' ');
        out += sentence;
    }
    out
}

/// One line of Markdown with each link to the web reduced to its label.
pub fn without_links(line: &str) -> String {
    let mut out = String::with_capacity(line.len());
    for (place, part) in line.split('[').enumerate() {
        let link = part.split_once("](http").and_then(|(label, rest)| Some((label, rest.split_once(')')?.1)));
        match link {
            _ if place == 0 => out += part,
            Some((label, after)) => out.extend([label, after]),
            None => out.extend(["[", part]),
        }
    }
    out
}

/// Lower case without accents, so that `BÜTÇE`, `bütçe` and `butce` are equal, as are `IŞIK` and `ışık`.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Only the accents of alphabetic scripts go: in Japanese or Hindi a mark makes another word.
    let bare = text.nfkd().filter(|c| !('\u{300}'..='\u{36F}').contains(c)).nfc();
    let mut folded = String::with_capacity(text.len());
    for c in bare.flat_map(char::to_lowercase) {
        match c {
            'ı' => folded.push('i'),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ς' => folded.push('σ'),
            'ß' => folded.push_str("ss"),
            _ => folded.push(c),
        }
    }
    folded
}

/// Whether a character belongs to a script that is written without spaces between words, or to Hangul,
/// which joins particles to them.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}')
        || matches!(c, '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

/// The folded words of prose or of an identifier. Punctuation and camelCase humps separate words, and in
/// unspaced scripts each character is one.
pub fn words(text: &str) -> Vec<String> {
    let text = if text.is_ascii() { Cow::Borrowed(text) } else { text.nfkc().collect() };
    let (mut words, mut start, mut before) = (Vec::new(), None, ' ');
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let in_word = c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
        if let Some(start) = start.take_if(|_| !in_word || starts_word(before, c, &text[at..])) {
            words.extend(Some(fold(&text[start..at])).filter(|word| !word.is_empty()));
        }
        (start, before) = (start.or(in_word.then_some(at)), c);
    }
    words
}

/// `rest` starts with `c`.
fn starts_word(before: char, c: char, rest: &str) -> bool {
    // `HTTPServer` has a second word; `URLs` has not.
    let ends_acronym = || {
        let mut after = rest.chars().skip(1).take_while(|c| c.is_lowercase());
        after.next().is_some_and(|next| next != 's' || after.next().is_some())
    };
    is_unspaced(c) || is_unspaced(before) || (c.is_uppercase() && (before.is_lowercase() || ends_acronym()))
}

/// The first `max` items and how many were left out: "a, b and 3 more".
pub fn some_of(items: &[impl AsRef<str>], max: usize) -> String {
    let shown: Vec<_> = items.iter().take(max).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), thousands(more)),
    }
}

/// The candidates, those spelled most like `wanted` first.
pub fn by_likeness<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = fold(&clip(wanted.trim(), 200));
    let likeness = |candidate| strsim::jaro_winkler(&wanted, &fold(&clip(candidate, 200)));
    let mut scored: Vec<_> =
        candidates.into_iter().map(|candidate| (likeness(candidate), candidate)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, candidate)| candidate).collect()
}

/// `1119` as `1,119`.
pub fn thousands(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        high => format!("{},{:03}", thousands(high), number % 1000),
    }
}

/// "1 tool" or "1,119 tools".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_identifiers_before_folding_them() {
        assert_eq!(words("appTableRecord_search"), ["app", "table", "record", "search"]);
        assert_eq!(words("HTTPServer listURLs s3Bucket"), ["http", "server", "list", "urls", "s3", "bucket"]);
        assert_eq!(words("截屏 ok"), ["截", "屏", "ok"]);
    }

    #[test]
    fn folds_turkish_both_ways() {
        assert_eq!(words("BÜTÇE IŞIK ışık İzmir bu\u{308}tçe"), ["butce", "isik", "isik", "izmir", "butce"]);
    }

    #[test]
    fn a_summary_runs_past_an_abbreviation() {
        let text = "Get an issue, e.g. ENG-1. Returns every field that the issue has.";
        assert_eq!(summary(text, 40), "Get an issue, e.g. ENG-1.");
    }

    #[test]
    fn a_summary_does_not_end_on_the_number_of_a_list() {
        assert_eq!(summary("Runs it. Rules: 1. Never run it twice in a row.", 30), "Runs it.");
    }

    #[test]
    fn a_summary_of_very_many_sentences_is_one_pass() {
        let line = "Ab cd. ".repeat(300_000);
        assert_eq!(summary(&line, line.len() - 2).len(), line.len() - 8);
    }

    #[test]
    fn links_keep_their_labels() {
        assert_eq!(without_links("A [fork](https://a.example/b) of x[0] [y](z)"), "A fork of x[0] [y](z)");
    }

    #[test]
    fn shown_text_cannot_break_a_line_or_drive_a_terminal() {
        assert_eq!(one_line("a\r\n\u{1b}[2Jb\u{2028}c\u{E0041}"), "a [2Jb c");
        assert_eq!(escaped("a\u{9b}\u{E0041}"), "a\\u009b\\udb40\\udc41");
    }
}
