//! Parsing with errors that give a line's number but never its text, which may hold a secret.

use std::ops::Range;
use std::path::Path;

use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml_edit::Document;
use toolcrib_catalog::text;

/// JSON as editors accept it, with comments and trailing commas.
pub fn json_options() -> ParseOptions {
    ParseOptions { allow_missing_commas: false, ..ParseOptions::default() }
}

/// What a config file is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// With or without comments.
    Json,
    /// As toolcrib's own is.
    Toml,
    /// As those of Goose and Continue are.
    Yaml,
}

impl Syntax {
    /// By the ending of its name, or else by its text.
    pub fn of(path: &Path, text: &str) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "json" | "jsonc" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            _ if text.trim_start().starts_with(['{', '/']) => Self::Json,
            _ => Self::Toml,
        }
    }
}

/// A file in any of the three syntaxes. An empty one has no keys.
pub fn document(path: &Path, text: &str) -> Result<Value, String> {
    match Syntax::of(path, text) {
        Syntax::Json => json(text),
        Syntax::Toml => from_toml(toml(text)?),
        Syntax::Yaml => yaml(text),
    }
}

/// Parses JSON with comments and trailing commas.
pub fn json(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &json_options()).map_err(|error| {
        let (line, cause) = (error.line_display(), error.kind().to_string().to_lowercase());
        format!("line {line}: it is not valid JSON ({cause}); correct it")
    })
}

fn yaml(text: &str) -> Result<Value, String> {
    let documents = toolcrib_catalog::yaml_documents(text).map_err(|error| {
        // The parser's own words may quote a value.
        let line =
            error.rsplit("line ").find_map(|rest| rest.split([',', ' ', ';']).next()?.parse::<usize>().ok());
        format!(
            "{}it is not valid YAML; correct it",
            line.map(|line| format!("line {line}: ")).unwrap_or_default()
        )
    })?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

/// Parses TOML, keeping its layout.
pub fn toml(text: &str) -> Result<Document<String>, String> {
    Document::parse(text.to_owned()).map_err(|error| {
        let cause = text::one_line(error.message());
        format!("{}it is not valid TOML ({cause}); correct it", line(text, error.span()))
    })
}

/// Reads a document as a `T`. An error names the key, and never shows a value.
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
        "a nonzero u16" | "a nonzero u32" => "a whole number above 0, without quotes",
        other => other,
    };
    format!("this value must be {expected}")
}
