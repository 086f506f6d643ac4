//! The databases in which VS Code, and Cursor after it, keep what is switched in their interfaces.

use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde_json::Value;
use toolcrib_catalog::text::escaped;

use super::source::{children, documents, is_working_directory};
use crate::config::clients::server::ClientServer;
use crate::paths;

/// The ids of the servers that are switched off.
#[derive(Default)]
pub struct DisabledServers {
    /// Wherever the file applies.
    everywhere: Vec<String>,
    /// In the workspace with this folder.
    by_workspace: Vec<(PathBuf, Vec<String>)>,
}

impl DisabledServers {
    /// `user_folder` is the editor's `User`. For the file of a `project`, only that workspace counts. `ids`
    /// finds them in the values of `keys`.
    pub fn read(
        user_folder: &Path,
        project: Option<&Path>,
        keys: &[&str],
        ids: fn(&Value) -> Vec<String>,
    ) -> Result<Self, String> {
        let ids_in = |folder: &Path| -> Result<Vec<String>, String> {
            let file = folder.join("state.vscdb");
            let values = values(&file, keys).map_err(|cause| {
                format!(
                    "{} may switch a server off, but cannot be read ({cause}); close its editor",
                    file.display()
                )
            })?;
            Ok(values.iter().flat_map(ids).collect())
        };
        let mut disabled =
            Self { everywhere: ids_in(&user_folder.join("globalStorage"))?, ..Self::default() };
        for storage in children(&user_folder.join("workspaceStorage")) {
            let folder = workspace_folder(&storage).unwrap_or_else(|| storage.clone());
            match project {
                Some(root) if paths::same_file(root, &folder) => {
                    disabled.everywhere.extend(ids_in(&storage)?)
                }
                None if folder.exists() => disabled.by_workspace.push((folder, ids_in(&storage)?)),
                _ => {}
            }
        }
        Ok(disabled)
    }

    pub fn apply(&self, server: &mut ClientServer, is_its_id: impl Fn(&str) -> bool) {
        if self.everywhere.iter().any(|id| is_its_id(id)) {
            server.switch_off();
        }
        for (folder, _) in self.by_workspace.iter().filter(|(_, ids)| ids.iter().any(|id| is_its_id(id))) {
            server.switch_off_in(&escaped(&folder.to_string_lossy()), is_working_directory(folder));
        }
    }
}

fn workspace_folder(storage: &Path) -> Option<PathBuf> {
    let about = documents([storage.join("workspace.json")]).ok()?.pop()?;
    reqwest::Url::parse(about["folder"].as_str()?).ok()?.to_file_path().ok()
}

fn values(file: &Path, keys: &[&str]) -> rusqlite::Result<Vec<Value>> {
    if !file.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(Vec::new());
    }
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let parse = |row: &rusqlite::Row| {
        Ok(match row.get_ref(0)? {
            ValueRef::Text(json) | ValueRef::Blob(json) => serde_json::from_slice(json).unwrap_or_default(),
            _ => Value::Null,
        })
    };
    let value = |key: &&str| {
        database.query_row("SELECT value FROM ItemTable WHERE key = ?1", [*key], parse).optional()
    };
    keys.iter().filter_map(|key| value(key).transpose()).collect()
}
