//! Reading a TOML file that starts with its version.

use serde::de::DeserializeOwned;
use toml_edit::DocumentMut;

/// `remedy` says what kind of file is expected.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, version: i64, remedy: &str) -> Result<T, String> {
    let explain = |error: &dyn std::fmt::Display| format!("{}\n{remedy}", error.to_string().trim_end());
    let document: DocumentMut = text.parse().map_err(|error| explain(&error))?;
    match document.get("version").and_then(|version| version.as_integer()) {
        Some(same) if same == version => toml_edit::de::from_str(text).map_err(|error| explain(&error)),
        Some(newer) if newer > version => Err(format!("it has version {newer}; upgrade toolcrib")),
        None if document.get("version").is_some_and(|version| version.is_str()) => {
            Err(format!("its version is in quotes; write `version = {version}`"))
        }
        _ => Err(format!("it does not start with `version = {version}`; {remedy}")),
    }
}
