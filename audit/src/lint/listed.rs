//! Finding the closed list of values that a description spells out.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use toolcrib_catalog::text;

use super::prose::pattern;

/// Words that introduce all the values.
static CLOSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(one of( the following( values)?)?|either|(must|can|may) be( either| one of)?|accepts|options( are|:)|choices|values( are|:)|(valid|allowed|possible|supported|accepted|available) (values|options|types)( are)?)\b|\b(options|values|allowed|supported):",
    )
});
/// Words that make a list a sample.
static OPEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(e\.g|eg|examples?|for instance|such as|like|common(ly)?|typical(ly)?|usually|includes?|including|etc|others?|custom|not)\b|\.\.\.|…|等",
    )
});
/// Words that make the string a list or a structure, which an enum would forbid.
static COMPOUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(separated|delimited|one or more|combination|json (string|object|array)|(list|array) of)\b")
});
static BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^[ \t]*[-*•] +['"`*]*([a-z0-9_.-]+)['"`*]*(:| - | – | — | \(| *\r?$)"#));

/// The values that `description` gives as the only ones, if it does. With `several`, it describes an array.
pub(crate) fn values(description: &str, several: bool) -> Option<Vec<String>> {
    if !several && COMPOUND.is_match(description) {
        return None;
    }
    let line = text::one_line(description);
    let inline = || text::sentences(&line).enumerate().find_map(|(at, text)| in_sentence(text, at == 0));
    let mut values = in_bullets(description).or_else(inline)?;
    let mut seen = HashSet::new();
    values.retain(|&value| seen.insert(value));
    (values.len() > 1).then(|| values.into_iter().map(str::to_owned).collect())
}

fn in_bullets(description: &str) -> Option<Vec<&str>> {
    let lead = &description[..BULLET.find(description)?.start()];
    let bullets = description.lines().filter(|line| line.trim_start().starts_with(['-', '*', '•'])).count();
    let values: Vec<_> =
        BULLET.captures_iter(description).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    (CLOSED.is_match(lead) && !OPEN.is_match(lead) && values.len() == bullets).then_some(values)
}

fn in_sentence(sentence: &str, first: bool) -> Option<Vec<&str>> {
    let announced = CLOSED.find_iter(sentence).map(|cue| (cue.end(), true));
    // With no cue, only the opening sentence is surely about the value itself.
    let marks = sentence.match_indices([':', '(']).filter(|_| first).map(|(at, _)| (at + 1, false));
    let values = announced.take(3).chain(marks.take(3)).find_map(|(at, cued)| list(&sentence[at..], cued))?;
    (!OPEN.is_match(sentence)).then_some(values)
}

/// The list at the start of `text`, if it runs to the end of a clause.
fn list(text: &str, cued: bool) -> Option<Vec<&str>> {
    let mut rest = text.trim_start_matches([':', ' ', '[', '(']);
    let (mut values, mut quoted, mut piped) = (Vec::new(), 0, false);
    loop {
        let (value, after) = item(rest)?;
        quoted += usize::from(rest.starts_with(QUOTES));
        values.push(value);
        rest = without_gloss(after);
        let separators = [", or ", ", and ", " or ", " and ", " | ", "|", ", ", ","];
        let Some(separator) = separators.into_iter().find(|separator| rest.starts_with(separator)) else {
            break;
        };
        piped |= separator.contains('|');
        rest = &rest[separator.len()..];
    }
    let ends = rest.is_empty() || rest.starts_with(['.', ')', ']', ';']);
    // Bare words are as often kinds of value, as in "(name or ID)" and "'me' or username".
    let kinds = values.iter().any(|value| KINDS.iter().any(|kind| kind.eq_ignore_ascii_case(value)));
    let capitals = values.iter().filter(|value| value.starts_with(char::is_uppercase)).count();
    let uniform = capitals == 0 || capitals == values.len();
    let literal = if quoted == values.len() {
        cued || !kinds
    } else {
        quoted == 0 && !kinds && (cued || piped || (uniform && values.len() > 2))
    };
    (values.len() > 1 && ends && literal).then_some(values)
}

const QUOTES: [char; 3] = ['\'', '"', '`'];
const KINDS: [&str; 10] = ["id", "ids", "uid", "uuid", "url", "uri", "slug", "sha", "path", "username"];

/// The quoted value or bare word at the start of `text`, and what follows it.
fn item(text: &str) -> Option<(&str, &str)> {
    let in_word = |c: char| c.is_alphanumeric() || "_-./+".contains(c);
    let (value, rest) = match text.chars().next().filter(|c| QUOTES.contains(c)) {
        // The sentence's full stop may be inside the last quotes.
        Some(quote) => {
            text[1..].split_once(quote).map(|(value, rest)| (value.trim_end_matches('.'), rest))?
        }
        None => {
            let word = text.split(|c| !in_word(c)).next()?.trim_end_matches('.');
            text.split_at(word.len())
        }
    };
    // File extensions and date formats describe a value without being one.
    let shape = value.starts_with('.') || value.contains("YY");
    let plain = !shape && value.chars().all(|c| in_word(c) || c == ' ');
    (plain && (1..=40).contains(&value.len())).then_some((value, rest))
}

/// Skips a remark such as "(default)".
fn without_gloss(text: &str) -> &str {
    text.strip_prefix(" (").and_then(|gloss| gloss.split_once(')')).map_or(text, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::values;

    #[test]
    fn reads_the_ways_that_people_list_values() {
        for description in [
            "One of: low, mid, high.",
            "One of 'low', 'mid' or 'high.'",
            "How urgent. Must be `low`, `mid` or `high`",
            "Level: 'low' (default), 'mid', or 'high'. Use 'low' for drafts.",
            "(Optional) The level (low|mid|high)",
            "Valid values:\n- low: later\n- 'mid' - soon\n- high",
        ] {
            assert_eq!(
                values(description, false).unwrap_or_default(),
                ["low", "mid", "high"],
                "{description}"
            );
        }
    }

    #[test]
    fn samples_kinds_and_compounds_are_not_closed_lists() {
        for description in [
            "A colour (e.g. 'red', 'green')",
            "A colour: red, green, blue, etc.",
            "The project (name, ID or slug)",
            "A file. Supported: .csv, .tsv",
            "Can be 'me' or username",
            "Comma-separated. Options: red, green",
            "Must be unique and short enough to read",
        ] {
            assert_eq!(values(description, false), None, "{description}");
        }
    }
}
