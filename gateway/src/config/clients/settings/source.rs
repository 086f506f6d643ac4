//! What every client's reader is given, and what it gives back.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::clients::client::Client;
use crate::config::clients::server::ClientServer;
use crate::config::syntax;
use crate::paths;

pub trait ClientSettings {
    /// Carries over what toolcrib has words for, and keeps the server with its client for the rest.
    fn apply(&self, server: &mut ClientServer);
}

/// The file that lists the servers.
pub struct SettingsSource<'a> {
    pub client: Client,
    pub path: &'a Path,
    pub document: &'a Value,
    pub scope: &'a FileScope,
}

/// Whose a client's file is. That decides what its relative paths and `${workspaceFolder}` start from.
pub enum FileScope {
    /// The user's, for whichever folder the client has open.
    User,
    /// That of the project with this root, in which its servers also run.
    Project(PathBuf),
    /// Nobody's: it happens to be in this folder.
    Other(PathBuf),
}

impl SettingsSource<'_> {
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(self.path)
    }

    pub fn project(&self) -> Option<&Path> {
        match self.scope {
            FileScope::Project(root) => Some(root),
            FileScope::User | FileScope::Other(_) => None,
        }
    }

    /// The user's own files, if this is a project's: their rules hold there too.
    pub fn user_files(&self) -> Vec<PathBuf> {
        self.project().map(|_| self.client.user_files()).unwrap_or_default()
    }

    /// The files of this name beside the user's own and beside this one.
    pub fn beside(&self, name: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.user_files().iter().map(|file| file.with_file_name(name)).collect();
        files.push(self.folder().join(name));
        files.dedup();
        files
    }

    /// The user's settings and then this file's, which win.
    pub fn layers(&self) -> Result<Vec<Value>, String> {
        let mut layers = documents(self.user_files())?;
        layers.push(self.document.clone());
        Ok(layers)
    }
}

/// Those of these files that exist.
pub fn documents(files: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Value>, String> {
    let read = |file: PathBuf| {
        toolcrib_catalog::read_text(&file)
            .and_then(|text| syntax::document(&file, &text))
            .map_err(|cause| format!("{} may block a server or its tools, but {cause}", file.display()))
    };
    files.into_iter().filter(|file| file.is_file()).map(read).collect()
}

/// What a folder holds, by name.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()).collect();
    paths.sort();
    paths
}

pub fn files_with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    children(folder).into_iter().filter(|file| file.extension().is_some_and(|own| own == extension)).collect()
}

/// Where an administrator keeps a client's settings on this system.
pub fn system_folder(linux: &str, macos: &str, windows: &str) -> PathBuf {
    PathBuf::from(match std::env::consts::OS {
        "macos" => macos,
        "windows" => windows,
        _ => linux,
    })
}

pub fn is_working_directory(folder: &Path) -> bool {
    std::env::current_dir().is_ok_and(|here| paths::same_file(folder, &here))
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

pub fn fields(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}
