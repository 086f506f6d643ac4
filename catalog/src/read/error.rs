//! A source that could not be read.

use std::path::Path;

use crate::text;

/// A source that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}")]
pub struct ReadError {
    path: String,
    cause: String,
}

impl ReadError {
    pub(super) fn new(path: &Path, cause: impl Into<String>) -> Self {
        Self { path: shown(path), cause: cause.into() }
    }
}

pub(super) fn shown(path: &Path) -> String {
    if path == "-" { "stdin".to_owned() } else { text::escaped(&path.to_string_lossy()) }
}
