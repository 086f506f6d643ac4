//! What a file's place in its source says about its tools.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Source;

/// Stems that say what kind of file it is, not whose.
const KINDS: [&str; 4] = ["tools", "functions", "openapi", "swagger"];

/// One file of a source.
pub(super) struct Origin<'a> {
    pub path: &'a Path,
    /// The server that the user gave.
    pub server: Option<&'a str>,
    /// The server of the tools that name none.
    pub default_server: String,
    /// Whether it was found in a folder, where other kinds of file are too.
    pub in_folder: bool,
}

impl<'a> Origin<'a> {
    /// `orders/openapi.json` is `orders` even when it is alone, so that its ids survive a second service.
    /// Any other stem gets its folders in front only if it repeats, as in `prod-db` and `staging-db`.
    pub fn of_each(source: &'a Source, paths: &'a [PathBuf]) -> Vec<Self> {
        let mut folders_by_stem = HashMap::<_, HashSet<_>>::new();
        for path in paths {
            folders_by_stem.entry(path.file_stem()).or_default().insert(path.parent());
        }
        let origin = |path: &'a PathBuf| {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let folders = path.strip_prefix(&source.path).ok().and_then(Path::parent).into_iter().flatten();
            let folders = Vec::from_iter(folders.map(|folder| folder.to_string_lossy())).join("-");
            let default_server = match stem {
                _ if source.is_stdin() => "stdin".to_owned(),
                stem if folders.is_empty() => stem.into_owned(),
                stem if KINDS.iter().any(|kind| stem.eq_ignore_ascii_case(kind)) => folders,
                stem if folders_by_stem[&path.file_stem()].len() > 1 => format!("{folders}-{stem}"),
                stem => stem.into_owned(),
            };
            Self { path, server: source.server.as_deref(), default_server, in_folder: *path != source.path }
        };
        paths.iter().map(origin).collect()
    }
}
