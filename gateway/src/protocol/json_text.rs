//! JSON that stays text. A parsed tree takes forty times the memory, and has a limit on its depth.

use std::borrow::Cow;

use serde_json::Value;

/// Below serde_json's own limit.
const MAX_DEPTH: usize = 120;
/// The longest text that is parsed only to be checked or compared.
pub const MAX_PARSED_BYTES: usize = 1 << 20;

/// The strings (with their quotes), numbers, words and punctuation marks of `text`, each with its offset.
/// It need not be valid JSON.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    let ends_word = |byte: &u8| byte.is_ascii_whitespace() || b"{}[],:\"".contains(byte);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        let rest = &bytes[start..];
        let length = match rest[0] {
            b'"' => string_length(rest),
            _ => rest.iter().position(ends_word).unwrap_or(rest.len()).max(1),
        };
        end = start + length;
        Some((start, &text[start..end]))
    })
}

fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// What a string token says. `None` for any other token.
pub fn string(token: &str) -> Option<Cow<'_, str>> {
    let inside = token.strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') { serde_json::from_str(token).ok().map(Cow::Owned) } else { Some(inside.into()) }
}

/// The depth after `token`, given the depth before it.
pub fn depth_after(token: &str, depth: usize) -> usize {
    match token {
        "{" | "[" => depth + 1,
        "}" | "]" => depth.saturating_sub(1),
        _ => depth,
    }
}

/// The first value of `text` on one line, without the faults that common encoders make, and the bytes that it
/// took up. `NaN` and the infinities become strings, and half of a surrogate pair becomes U+FFFD.
pub fn first_value_repaired(text: &str) -> (String, usize) {
    let (mut repaired, mut depth, mut follows_word) = (String::new(), 0, false);
    for (start, token) in tokens(text) {
        let is_word = !token.starts_with(['{', '}', '[', ']', ',', ':', '"']);
        match token {
            "NaN" | "Infinity" | "-Infinity" => repaired.extend(["\"", token, "\""]),
            _ if token.starts_with('"') => push_repaired_string(&mut repaired, token),
            // Without the space, `1 2` would become a number.
            _ if is_word && follows_word => repaired.extend([" ", token]),
            _ => repaired.push_str(token),
        }
        (depth, follows_word) = (depth_after(token, depth), is_word);
        if depth == 0 {
            return (repaired, start + token.len());
        }
    }
    (repaired, text.len())
}

fn push_repaired_string(out: &mut String, mut rest: &str) {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(at) = rest.bytes().position(|byte| byte == b'\\' || byte < b' ') {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, replacement) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, None),
            (Some(0xD800..0xE000), _) => (6, Some(char::REPLACEMENT_CHARACTER.to_string())),
            _ if rest.starts_with('\\') => (rest.ceil_char_boundary(2), None),
            _ => (1, Some(format!("\\u{:04x}", rest.as_bytes()[0]))),
        };
        out.push_str(replacement.as_deref().unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    out.push_str(rest);
}

/// Parses `text`. What is nested too deep for a tree becomes a string of its JSON.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| {
        let (mut shallow, mut depth, mut cut_from) = (String::new(), 0, None);
        for (start, token) in tokens(text) {
            depth = depth_after(token, depth);
            match cut_from {
                None if depth > MAX_DEPTH => cut_from = Some(start),
                None => shallow.push_str(token),
                Some(from) if depth == MAX_DEPTH => {
                    shallow += &Value::from(&text[from..=start]).to_string();
                    cut_from = None;
                }
                Some(_) => {}
            }
        }
        serde_json::from_str(&shallow)
    })
}

/// Whether two texts spell the same value. Long ones have to have their keys in the same order.
pub fn is_same_value(a: &str, b: &str) -> bool {
    let said = |(_, token)| (str::starts_with(token, '"'), string(token).unwrap_or(Cow::Borrowed(token)));
    let small_value = |text: &str| (text.len() <= MAX_PARSED_BYTES).then(|| text.parse::<Value>().ok())?;
    tokens(a).map(said).eq(tokens(b).map(said)) || small_value(a).is_some_and(|a| Some(a) == small_value(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repairs_change_only_what_is_broken() {
        let valid = r#"{"a":"NaN \\ud800 \ud83d\ude00 \"é","n":[1.50,-0,123456789012345678901234567890]}"#;
        assert_eq!(first_value_repaired(&format!("{valid} more")), (valid.to_owned(), valid.len()));
        let (repaired, _) = first_value_repaired("[ NaN,\n -Infinity, \"a\\ud83d\", \"\\ude00\tb\" ]");
        assert_eq!(repaired, "[\"NaN\",\"-Infinity\",\"a\u{fffd}\",\"\u{fffd}\\u0009b\"]");
        assert_eq!(first_value_repaired("[1 2]").0, "[1 2]");
    }

    #[test]
    fn text_that_is_cut_anywhere_is_read_to_its_end() {
        let text = r#"{"é\é":"\ud83d\ude00\u12é","b":[tru"#;
        for end in (1..text.len()).filter(|&end| text.is_char_boundary(end)) {
            assert_eq!(first_value_repaired(&text[..end]).1, end);
        }
    }

    #[test]
    fn only_the_part_that_is_too_deep_becomes_text() {
        let value = parse(&format!(r#"{{"a":1,"b":{}{}}}"#, "[".repeat(500), "]".repeat(500))).unwrap();
        assert_eq!(value["a"], 1);
        assert_eq!(value.to_string().matches('[').count(), 500);
    }

    #[test]
    fn spelling_and_order_make_no_other_value() {
        assert!(is_same_value(r#"{"a": "\u00e9", "b": 1}"#, r#"{"b":1,"a":"é"}"#));
        assert!(!is_same_value(r#"{"a":"1"}"#, r#"{"a":1}"#));
    }
}
