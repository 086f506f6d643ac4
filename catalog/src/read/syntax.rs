//! Text to JSON values: one document, several in a row, or one a line.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::yaml;

/// The documents of a file. Where its name does not say, what is not JSON and does not open like JSON is YAML.
pub(super) fn documents(path: &Path, text: &str, warnings: &mut Vec<String>) -> Result<Vec<Value>, String> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if matches!(extension.as_str(), "yaml" | "yml") {
        return yaml::documents(text);
    }
    if let Some(data) = event_data(text) {
        return json_documents(&data, warnings);
    }
    match json_documents(text, warnings) {
        Err(_) if !extension.contains("json") && !text.trim_start().starts_with(['{', '[', '/']) => {
            yaml::documents(text)
        }
        documents => documents,
    }
}

/// What the events carry, if `text` is a saved stream of server-sent events, as HTTP servers answer.
fn event_data(text: &str) -> Option<String> {
    let mut data = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty()) {
        match line.split_once(':')? {
            ("data", part) => data.push(part),
            ("event" | "id" | "retry" | "", _) => {}
            _ => return None,
        }
    }
    data.iter().any(|part| part.trim_start().starts_with('{')).then(|| data.join("\n"))
}

/// The documents in `text`. In JSON Lines a bad line costs only itself, except for the last: that is
/// what a file cut short looks like.
pub fn json_documents(text: &str, warnings: &mut Vec<String>) -> Result<Vec<Value>, String> {
    if let Ok(documents) = serde_json::Deserializer::from_str(text).into_iter().collect() {
        return Ok(documents);
    }
    if text.trim_start().starts_with("```") {
        return Err("it is inside a Markdown fence; remove the lines that start with ```".to_owned());
    }
    let whole = match commented_json(text) {
        Ok(document) => return Ok(vec![document]),
        Err(error) => {
            format!("it is not valid JSON: {error}; correct it, or export it again if it was cut short")
        }
    };
    let lines: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
    let whole_objects =
        lines.iter().filter(|(_, line)| line.starts_with('{') && line.trim_end().ends_with('}'));
    if lines.len() < 2 || whole_objects.count() * 2 < lines.len() {
        return Err(whole);
    }
    let mut documents = Vec::new();
    for (at, (number, line)) in lines.iter().enumerate() {
        match commented_json(line) {
            Ok(Value::Null) => {}
            Ok(document) => documents.push(document),
            Err(error) if at + 1 == lines.len() => {
                return Err(format!(
                    "its last line, {number}, is cut short ({}); export it again",
                    error.kind()
                ));
            }
            Err(error) => {
                warnings.push(format!("skipped line {number}: it is not valid JSON ({})", error.kind()))
            }
        }
    }
    Ok(documents)
}

fn commented_json(text: &str) -> Result<Value, jsonc_parser::errors::ParseError> {
    jsonc_parser::parse_to_serde_value(
        text,
        &ParseOptions { allow_missing_commas: false, ..Default::default() },
    )
}
