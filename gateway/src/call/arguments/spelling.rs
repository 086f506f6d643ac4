//! Whether two spellings of a value or a key can only mean the same.
//!
//! The case and accents of a word say nothing: `Open` is `open`. Those of a symbol do: `MW` is not `mW`, `-d` is
//! not `-D`, and `MM` is not `mm`. Anything but a letter has to be the same.

use toolcrib_catalog::text::fold;
use unicode_normalization::UnicodeNormalization;

/// Anything else of under three letters is taken for a symbol.
const SHORT_WORDS: [&str; 12] = ["at", "by", "do", "id", "if", "in", "is", "no", "of", "ok", "on", "to"];
/// The units that are as long as a word once they have a prefix, as in `Mbit` and `mbar`.
const UNITS: [&str; 22] = [
    "ah", "bar", "bit", "bits", "bps", "bq", "cal", "ev", "gy", "hz", "ib", "ibit", "ibps", "mol", "ohm",
    "pa", "pc", "sv", "va", "var", "wb", "wh",
];
const UNIT_PREFIXES: [char; 5] = ['k', 'm', 'g', 't', 'p'];

/// One run of letters, as each side spells it.
#[derive(Default)]
struct Part {
    given: String,
    wanted: String,
}

pub(super) fn means_the_same(given: &str, wanted: &str) -> bool {
    let Some(parts) = parts(given, wanted) else { return false };
    // `US-EAST-1` is `us-east-1` in capitals, and says nothing by the case of `US`.
    let is_phrase = is_one_case(given) && is_one_case(wanted) && parts.iter().any(Part::is_word);
    let is_harmless =
        |part: &Part| part.given == part.wanted || part.is_word() || (is_phrase && part.is_short());
    !has_switches(wanted) && parts.iter().all(is_harmless)
}

/// Split at all but letters, and at either side's camelCase humps. `None` if more than case and accents differ.
fn parts(given: &str, wanted: &str) -> Option<Vec<Part>> {
    if given.nfc().count() != wanted.nfc().count() {
        return None;
    }
    let is_hump = |before: &str, next: char| before.ends_with(char::is_lowercase) && next.is_uppercase();
    let (mut parts, mut part) = (Vec::new(), Part::default());
    for (a, b) in given.nfc().zip(wanted.nfc()) {
        if a != b && !is_same_letter(a, b) {
            return None;
        }
        if !a.is_alphabetic() || is_hump(&part.given, a) || is_hump(&part.wanted, b) {
            parts.push(std::mem::take(&mut part));
        }
        if a.is_alphabetic() {
            part.given.push(a);
            part.wanted.push(b);
        }
    }
    parts.push(part);
    Some(parts)
}

/// An accent may be missing on one side, but not be another accent: `bán` is not `bàn`.
fn is_same_letter(a: char, b: char) -> bool {
    let lacks_accent = (a.is_ascii() || b.is_ascii()) && fold(&a.to_string()) == fold(&b.to_string());
    a.is_alphabetic() && b.is_alphabetic() && (lacks_accent || a.to_uppercase().eq(b.to_uppercase()))
}

impl Part {
    fn is_word(&self) -> bool {
        let letters = fold(&self.wanted);
        if letters.chars().count() < 3 {
            return SHORT_WORDS.contains(&letters.as_str());
        }
        let is_acronym = is_one_case(&self.given) && is_one_case(&self.wanted);
        (has_vowel(&letters) || is_acronym) && !is_unit(&letters) && !is_date_format(&letters)
    }

    fn is_short(&self) -> bool {
        self.wanted.chars().count() < 3 && !is_date_format(&fold(&self.wanted))
    }
}

fn is_one_case(text: &str) -> bool {
    !(text.contains(char::is_lowercase) && text.contains(char::is_uppercase))
}

/// The letters of other scripts all count.
fn has_vowel(letters: &str) -> bool {
    letters.char_indices().any(|(at, c)| "aeiou".contains(c) || (c == 'y' && at > 0) || !c.is_ascii())
}

fn is_unit(letters: &str) -> bool {
    // A `Cal` is a thousand `cal`.
    letters == "cal" || letters.strip_prefix(UNIT_PREFIXES).is_some_and(|unit| UNITS.contains(&unit))
}

/// `yyyy` and `hhmmss`: each letter is repeated.
fn is_date_format(letters: &str) -> bool {
    letters.as_bytes().chunk_by(u8::eq).all(|run| run.len() > 1)
}

/// `-rf`, `%b` and `\w`, in which each letter stands for itself.
fn has_switches(text: &str) -> bool {
    let is_short_option = |word: &str| word.starts_with('-') && !word.starts_with("--");
    let starts_with_letter = |rest: &str| rest.starts_with(char::is_alphabetic);
    text.split(' ').any(|word| is_short_option(word) && word.len() > 1)
        || text.split(['%', '\\']).skip(1).any(starts_with_letter)
}
