//! Reading `.env` files. Nothing in them expands.
//!
//! No crate gives a server the values that its client would: `dotenvy` and `dotenvs` always expand `$`, which
//! changes passwords, and `env-file-reader` ends an unquoted value at a space, `=` or `#`.

use std::collections::BTreeMap;
use std::path::Path;

/// The `NAME=value` lines of a file, which may have quotes, comments and `export`.
pub fn read(path: &Path) -> Result<BTreeMap<String, String>, String> {
    let text = toolcrib_catalog::read_text(path)
        .map_err(|cause| format!("cannot read its environment file {}: {cause}", path.display()))?;
    Ok(parse(&text.replace("\r\n", "\n").replace('\r', "\n")))
}

fn parse(mut text: &str) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    while !text.is_empty() {
        let (line, mut rest) = split_line(text);
        if let Some((name, plain)) = line.split_once('=').filter(|(name, _)| !name.contains('#')) {
            let value = match quoted(text[name.len() + 1..].trim_start_matches([' ', '\t'])) {
                Some((value, after)) => {
                    rest = split_line(after).1;
                    value
                }
                None => without_comment(plain).trim().to_owned(),
            };
            // The last word, so that `export` is passed over.
            variables.extend(name.split_whitespace().last().map(|name| (name.to_owned(), value)));
        }
        text = rest;
    }
    variables
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

fn without_comment(value: &str) -> &str {
    let mut hashes = value.match_indices('#').map(|(at, _)| &value[..at]);
    hashes.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(value)
}

/// The quoted value that `text` starts with, which may run over several lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let inside = &text[1..];
    let end = closing_quote(inside, quote)?;
    let value = inside[..end].replace(&format!("\\{quote}"), &quote.to_string());
    let value = if quote == '"' { value.replace("\\n", "\n") } else { value };
    Some((value, &inside[end + 1..]))
}

/// The first quote without a backslash before it. If that one opens another variable's value, or there is none,
/// the backslash was the end of a path such as `"C:\tmp\"`.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let mut quotes = text.match_indices(quote).map(|(at, _)| at);
    let unescaped = quotes.find(|&at| !text[..at].ends_with('\\'));
    let closes = |at: &usize| !text[..*at].trim_end_matches(' ').ends_with('=');
    let line = split_line(text).0;
    unescaped.filter(|at| *at < line.len() || closes(at)).or_else(|| line.rfind(quote)).or(unescaped)
}
