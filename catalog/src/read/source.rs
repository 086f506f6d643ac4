//! Where definitions come from.

use std::path::{Path, PathBuf};

use super::error::ReadError;

/// What a folder's files must end in to be read. A file that is named directly may end in anything.
pub(super) const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "jsonc", "yaml", "yml"];

/// A file, a folder or standard input, and optionally the server that its tools belong to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Overrides the tools' own `server` fields and the file's stem.
    pub server: Option<String>,
    /// `-` is standard input.
    pub path: PathBuf,
}

impl Source {
    /// Parses `PATH` or `NAME=PATH`. A path that exists is taken whole, even with `=` in it.
    pub fn parse(argument: &str) -> Self {
        match argument.split_once('=') {
            Some((name, path)) if !name.is_empty() && !Path::new(argument).exists() => {
                Self { server: Some(name.to_owned()), path: path.into() }
            }
            _ => Self { server: None, path: argument.into() },
        }
    }

    /// Whether this is `-`.
    pub fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    /// The file itself, or the definition files at any depth of the folder, by name. Hidden ones are left out.
    /// A link to nothing is among them whatever it ends in, since it may have been a folder.
    pub fn files(&self) -> Result<Vec<PathBuf>, ReadError> {
        if self.is_stdin() || !self.path.is_dir() {
            return Ok(vec![self.path.clone()]);
        }
        let walk = walkdir::WalkDir::new(&self.path).follow_links(true).sort_by_file_name().into_iter();
        let mut files = Vec::new();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && has_catalog_ending(entry.path()) => {
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                    Some(link) => files.extend((!is_hidden(link)).then(|| link.to_owned())),
                    None => return Err(ReadError::new(&self.path, error.to_string())),
                },
            }
        }
        Ok(files)
    }
}

pub(super) fn has_catalog_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| EXTENSIONS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
}
