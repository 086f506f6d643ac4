//! The names and punctuation of a signature.

use serde_json::Value;

use crate::{schema, text};

/// One property: its declaration, and its prose.
pub(super) type Field = (String, String);

/// A JSON value on one line.
pub(super) fn literal(value: &Value) -> String {
    text::escaped(&value.to_string())
}

/// `#/$defs/rich_text` is `RichText`, and the root itself is `Arguments`.
pub(super) fn type_name(reference: &str) -> String {
    let capitalised = |word: &String| {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect::<String>()
    };
    let last = reference.rsplit('/').next().unwrap_or_default();
    let name: String = text::words(last).iter().map(capitalised).collect();
    if name.is_empty() { "Arguments".to_owned() } else { name }
}

pub(super) fn key(name: &str) -> String {
    let plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-$.@".contains(c));
    if plain { name.to_owned() } else { literal(&name.into()) }
}

/// A pattern between slashes. Its own are escaped only if it has a space, which a forged tag or comment needs.
pub(super) fn regex(pattern: &str) -> String {
    let has_space = pattern.contains(char::is_whitespace);
    let (mut out, mut is_escaped) = (String::new(), false);
    for c in text::escaped(pattern).chars() {
        if c == '/' && has_space && !is_escaped {
            out.push('\\');
        }
        is_escaped = c == '\\' && !is_escaped;
        out.push(c);
    }
    format!("/{out}/")
}

pub(super) fn intersection(mut parts: Vec<String>) -> String {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    parts.into_iter().map(grouped).collect::<Vec<_>>().join(" & ")
}

/// A type in parentheses if it is a union or an intersection, so that a suffix applies to all of it.
pub(super) fn grouped(written: String) -> String {
    let mut depth = 0;
    let mut code = written.lines().flat_map(|line| line.split(" // ").next().unwrap_or_default().chars());
    let compound = code.any(|c| {
        depth += i32::from("({[".contains(c)) - i32::from(")}]".contains(c));
        depth <= 0 && "|&".contains(c)
    });
    if compound { format!("({written})") } else { written }
}

/// On one line, unless there is prose to put beside the fields.
pub(super) fn enclose(open: char, fields: &[Field], close: char) -> String {
    if fields.iter().all(|(declaration, prose)| prose.is_empty() && !declaration.contains('\n')) {
        let declarations: Vec<_> = fields.iter().map(|(declaration, _)| declaration.as_str()).collect();
        return format!("{open}{}{close}", declarations.join(", "));
    }
    let mut out = format!("{open}\n");
    for (declaration, prose) in fields {
        out += "  ";
        out += &declaration.replace('\n', "\n  ");
        if !prose.is_empty() {
            out += " // ";
            out += prose;
        }
        out.push('\n');
    }
    out.push(close);
    out
}

/// An object of which only the required names are shown.
pub(super) fn short_object(schema: &Value) -> String {
    let required: Vec<_> = schema::required(schema).map(key).collect();
    if required.is_empty() { "object".to_owned() } else { format!("{{{}, …}}", required.join(", ")) }
}

/// At most `max` characters of one line of prose.
pub(super) fn shortened_prose(line: &str, max: usize) -> String {
    match max {
        0 => String::new(),
        _ if line.chars().nth(max).is_none() => line.to_owned(),
        _ => text::summary(&text::without_links(line), max),
    }
}
