//! The secrets of the config, kept out of everything that leaves the process except an upstream's own request.
//!
//! The list is global because the log is. It only grows: a secret that was edited out is still one.
//!
//! A password such as `postgres` or `123456` is also an ordinary word, and masking that corrupts what a model
//! reads and writes back. So such a secret is masked only where it stands alone and is likely to be the secret.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

use serde_json::Value;
use toolcrib_catalog::Catalog;

/// What stands in place of a secret.
pub const MASK: &str = "[redacted]";
/// Marks a token as toolcrib's, for people, for secret scanners, and for masking those that are in no config.
pub const TOKEN_PREFIX: &str = "tcrib_";
const TOKEN_LENGTH: usize = TOKEN_PREFIX.len() + 64;
const LONGER_THAN_A_WORD: usize = 13;

/// Longest first, so that a secret that contains another goes whole.
static SECRETS: RwLock<Vec<(String, Kind)>> = RwLock::new(Vec::new());

/// A value to mask. No `Debug`, which would show it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    /// Its text.
    pub value: String,
    /// How sure it is that this is one.
    pub likelihood: Likelihood,
}

/// How sure it is that a value is a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// It is masked wherever it appears.
    Certain,
    /// It may as well be an ordinary name, so it is masked as a word is.
    Possible,
}

impl From<String> for Secret {
    fn from(value: String) -> Self {
        Self { value, likelihood: Likelihood::Certain }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Ordinary text does not hold it.
    Strong,
    /// It reads like a word, and the user listed it under `redact`.
    ListedWord,
    Word,
}

/// Where a text stands, which decides what is masked in it. A URL's password is masked in all of them.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// A log or a report, where a false alarm does no harm: every secret.
    Record,
    /// What a server with these settings answered: no word but those that it was given or that are listed.
    Result(&'a str),
    /// Any other text for a model: no word but those that are listed.
    Prose,
    /// The key of an object: no word.
    Key,
    /// What a call or the protocol has to spell: nothing as short as a word.
    Name,
}

/// Redacts these from now on, also as they appear inside JSON text and URLs.
pub fn add(values: &[impl Clone + Into<Secret>]) {
    insert(values, Kind::Word);
}

/// The same for the values of `redact`, which belong to no one server.
pub fn add_listed(values: &[String]) {
    insert(values, Kind::ListedWord);
}

fn insert(values: &[impl Clone + Into<Secret>], word: Kind) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    let values = values.iter().cloned().map(Into::<Secret>::into);
    for Secret { value, likelihood } in values.filter(|secret| !secret.value.is_empty()) {
        let kind =
            if likelihood == Likelihood::Possible || is_wordlike(&value) { word } else { Kind::Strong };
        secrets.extend(spellings(&value).map(|spelling| (spelling, kind)));
    }
    secrets.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.cmp(b)));
    secrets.dedup_by(|a, b| a.0 == b.0);
}

/// A short word, number, or word and number: `postgres`, `Admin123`, `MY_APP`, `123456`.
fn is_wordlike(secret: &str) -> bool {
    let stem = secret.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_in =
        |case: fn(&u8) -> bool, text: &str| text.bytes().all(|byte| case(&byte) || b"-_.".contains(&byte));
    let after_capital = stem.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(stem);
    secret.len() < LONGER_THAN_A_WORD
        && (is_in(u8::is_ascii_lowercase, after_capital) || is_in(u8::is_ascii_uppercase, stem))
}

/// As written, and as the usual JSON and URL encoders write it.
fn spellings(secret: &str) -> [String; 7] {
    let json = Value::from(secret).to_string();
    let json = &json[1..json.len() - 1];
    let ascii = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii)
            .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
    };
    let percent = |escape: fn(u8) -> String| -> String {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte);
        secret
            .bytes()
            .map(|byte| if is_plain(byte) { char::from(byte).into() } else { escape(byte) })
            .collect()
    };
    [
        secret.to_owned(),
        json.to_owned(),
        // JSON text inside JSON, as a definition is in a snapshot.
        json.replace('\\', "\\\\").replace('"', "\\\""),
        json.encode_utf16().map(ascii).collect(),
        json.replace('/', "\\/"),
        percent(|byte| format!("%{byte:02X}")),
        percent(|byte| format!("%{byte:02x}")),
    ]
}

/// `text` with each secret masked, for a log or a report.
pub fn redact(text: &str) -> Cow<'_, str> {
    Place::Record.redact(text)
}

/// The same in the strings, numbers and keys of `value`.
pub fn redact_json(value: &mut Value) {
    Place::Record.redact_json(value);
}

/// Masks the secrets in a tool's definition, so that the tool can still be called.
pub fn redact_definition(definition: &mut Value) {
    const PROSE: [&str; 4] = ["description", "title", "default", "examples"];
    walk(definition, Place::Name, Place::Name, &|key| {
        if PROSE.contains(&key) { Place::Prose } else { Place::Name }
    });
}

/// Whether `text` holds no secret, even inside a word.
pub fn is_clean(text: &str) -> bool {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    token_starts(text).next().is_none() && !secrets.iter().any(|(secret, _)| text.contains(secret))
}

/// Whether `text` has the form of a token that toolcrib made.
pub fn is_token(text: &str) -> bool {
    let is_hex = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.len() == TOKEN_LENGTH && text.strip_prefix(TOKEN_PREFIX).is_some_and(is_hex)
}

fn token_starts(text: &str) -> impl Iterator<Item = usize> {
    let starts = text.match_indices(TOKEN_PREFIX).map(|(at, _)| at);
    starts.filter(|&at| text.get(at..at + TOKEN_LENGTH).is_some_and(is_token))
}

fn without_tokens(text: &str) -> Cow<'_, str> {
    // Much the quickest way to learn that there is none.
    if !text.contains(TOKEN_PREFIX) {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut done) = (String::new(), 0);
    for start in token_starts(text) {
        masked.extend([&text[done..start], MASK]);
        done = start + TOKEN_LENGTH;
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
}

/// Whether no tool of `catalog` holds a secret, in its definition or in what its server says.
pub fn is_catalog_clean(catalog: &Catalog) -> bool {
    catalog.tools().iter().all(|tool| is_clean(tool.json()) && is_clean(tool.about()))
}

impl Place<'_> {
    /// `text` with its secrets masked.
    pub fn redact(self, text: &str) -> Cow<'_, str> {
        let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
        let mut text = without_tokens(text);
        for (secret, kind) in secrets.iter() {
            if !text.contains(secret) {
                continue;
            }
            let applies = match (self, kind) {
                (Self::Name, _) => secret.len() >= LONGER_THAN_A_WORD && *kind == Kind::Strong,
                (Self::Record, _) | (_, Kind::Strong) | (Self::Result(_) | Self::Prose, Kind::ListedWord) => {
                    true
                }
                (Self::Result(settings), _) => occurrences(settings, secret).any(stands_alone),
                (Self::Prose | Self::Key, _) => false,
            };
            let is_secret = |&(before, after): &(&str, &str)| {
                (before.ends_with(':') && after.starts_with('@'))
                    || (applies && (*kind == Kind::Strong || stands_alone((before, after))))
            };
            let (mut masked, mut done) = (String::new(), 0);
            for (before, _) in occurrences(&text, secret).filter(is_secret) {
                masked.extend([&before[done..], MASK]);
                done = before.len() + secret.len();
            }
            if done > 0 {
                text = Cow::Owned(masked + &text[done..]);
            }
        }
        text
    }

    /// Masks the secrets in the strings, numbers and keys of `value`. Says whether there were any.
    pub fn redact_json(self, value: &mut Value) -> bool {
        walk(value, self, if matches!(self, Self::Name) { self } else { Self::Key }, &|_| self)
    }
}

/// The text before and after each occurrence.
fn occurrences<'a>(text: &'a str, secret: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    text.match_indices(secret).map(|(at, _)| (&text[..at], &text[at + secret.len()..]))
}

/// Whether what lies between these is not part of a longer word, number or name, such as `postgres__query`,
/// `PLATFORM-42` or `0.123456`.
fn stands_alone((before, after): (&str, &str)) -> bool {
    fn joins(outward: impl Iterator<Item = char>) -> bool {
        outward.take(3).find(|c| !"-_.".contains(*c)).is_some_and(|c| c.is_ascii_alphanumeric())
    }
    // JSON text, and a URL inside a URL, spell a separator with letters and digits.
    let is_escape = ["\\n", "\\t", "%20", "%3A", "%3D"].iter().any(|escape| before.ends_with(escape));
    (is_escape || !joins(before.chars().rev())) && !joins(after.chars())
}

fn walk<'a>(value: &mut Value, place: Place, keys: Place, under: &dyn Fn(&str) -> Place<'a>) -> bool {
    let masked = |place: Place, text: &str| match place.redact(text) {
        Cow::Owned(masked) => Some(masked),
        Cow::Borrowed(_) => None,
    };
    let replacement = match value {
        Value::String(text) => masked(place, text),
        Value::Number(number) => masked(place, &number.to_string()),
        Value::Array(items) => {
            return items.iter_mut().fold(false, |any, item| any | walk(item, place, keys, under));
        }
        Value::Object(map) => {
            let in_keys = map.keys().any(|key| masked(keys, key).is_some());
            if in_keys {
                *map = std::mem::take(map)
                    .into_iter()
                    .map(|(key, item)| (masked(keys, &key).unwrap_or(key), item))
                    .collect();
            }
            return map
                .iter_mut()
                .fold(in_keys, |any, (key, item)| any | walk(item, under(key), keys, under));
        }
        Value::Bool(_) | Value::Null => None,
    };
    replacement.map(|text| *value = text.into()).is_some()
}
