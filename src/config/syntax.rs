//! Parsing with errors that give a line's number but never its text, which may hold a secret.

use std::ops::Range;

use serde::de::DeserializeOwned;
use toml_edit::Document;
use toolcrib_catalog::text;

pub fn toml(text: &str) -> Result<Document<String>, String> {
    Document::parse(text.to_owned()).map_err(|error| {
        let cause = text::one_line(error.message());
        format!("{}it is not valid TOML ({cause}); correct it", line(text, error.span()))
    })
}

pub fn from_toml<T: DeserializeOwned>(document: Document<String>) -> Result<T, String> {
    let text = document.raw().to_owned();
    toml_edit::de::from_document(document)
        .map_err(|error| format!("{}{}", line(&text, error.span()), reworded(error.message())))
}

fn line(text: &str, span: Option<Range<usize>>) -> String {
    let Some(span) = span else { return String::new() };
    format!("line {}: ", 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
}

/// serde's message without the value that it quotes, and in the words of TOML.
fn reworded(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    if let Some(key) = found.strip_prefix("unknown field ") {
        let key = key.trim_matches('`');
        let known = text::by_likeness(key, expected.split('`').skip(1).step_by(2));
        let nearest = known.first().unwrap_or(&"");
        let (key, known) = (text::quoted(key), known.join(", "));
        return format!("unknown key {key}; did you mean `{nearest}`? The keys here are {known}");
    }
    let expected = match expected {
        "a sequence" => "a list, such as [\"a\", \"b\"]",
        "a map" => "a table, such as { NAME = \"value\" }",
        "a string" => "text in quotes",
        "a boolean" => "true or false, without quotes",
        "u16" | "u32" => "a whole number, without quotes",
        other => other,
    };
    format!("this value must be {expected}")
}
