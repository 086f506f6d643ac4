//! Backups, and a record of what was moved, from which it can be moved back.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use toolcrib_catalog::text::{escaped, some_of};

use super::own::OwnFile;
use super::plan::Plan;
use super::saved::{self, Access, Saved};
use super::{cannot_edit, edit};
use crate::config::clients::Client;
use crate::config::file::Entry;
use crate::config::itself::same_file;
use crate::{paths, sources};

pub struct Journal {
    folder: PathBuf,
    log: Log,
    /// Held so that two runs take turns.
    _lock: File,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    /// The oldest first.
    changes: Vec<Change>,
    created: Vec<Created>,
}

/// What one run did for one client's file.
#[derive(Serialize, Deserialize)]
struct Change {
    client: Client,
    file: PathBuf,
    config: PathBuf,
    /// Each server's name in the client's file, and in toolcrib's.
    moved: Vec<(String, String)>,
    /// None if the user was only shown a snippet.
    edit: Option<Edit>,
}

#[derive(Serialize, Deserialize)]
struct Edit {
    backup: PathBuf,
    /// The hash of what was written.
    written: String,
    keys: Vec<String>,
    /// The name of toolcrib's entry, if this run added it.
    added: Option<String>,
}

/// A server that was added to a `toolcrib.toml`.
#[derive(Serialize, Deserialize)]
struct Created {
    config: PathBuf,
    name: String,
    hash: String,
}

impl Log {
    pub fn read() -> anyhow::Result<Self> {
        let path = folder().join("journal.json");
        let parse = |text: &str| {
            serde_json::from_str(text).map_err(|error| format!("{error}; delete it to start afresh"))
        };
        if path.exists() { sources::read_file(&path, parse) } else { Ok(Self::default()) }
    }

    /// The name in `config` that an earlier run gave this server of `file`.
    pub fn earlier(&self, file: &Path, config: &Path, name: &str) -> Option<&str> {
        let changes =
            self.changes.iter().filter(|old| same_file(&old.file, file) && same_file(&old.config, config));
        changes.flat_map(|old| &old.moved).rfind(|(from, _)| from == name).map(|(_, to)| to.as_str())
    }
}

impl Journal {
    pub fn open() -> anyhow::Result<Self> {
        let folder = folder();
        let lock = paths::create_private(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.with_context(|| {
            format!("cannot keep backups in {}; set TOOLCRIB_STATE_DIR", folder.display())
        })?;
        lock.lock()?;
        Ok(Self { folder, log: Log::read()?, _lock: lock })
    }

    /// Backs up each file that `edits` has a new text for, and notes what is about to happen.
    pub fn record(&mut self, plan: &Plan, edits: &[Option<String>]) -> anyhow::Result<Vec<Option<PathBuf>>> {
        let (config, mut backups) = (plan.own.path(), Vec::new());
        for (client, text) in plan.clients.iter().zip(edits) {
            let (file, saved) = (&client.found.file, &client.found.saved);
            let edit = text.as_ref().map(|text| -> anyhow::Result<Edit> {
                Ok(Edit {
                    backup: self.back_up(file.client, saved)?,
                    written: hash(&saved.encode(text)),
                    keys: file.keys.iter().map(|&key| key.to_owned()).collect(),
                    added: client
                        .pointer
                        .as_ref()
                        .filter(|pointer| !pointer.exists)
                        .map(|new| new.name.clone()),
                })
            });
            let edit = edit.transpose()?;
            backups.push(edit.as_ref().map(|edit| edit.backup.clone()));
            let moved: Vec<_> = client.moved().map(|(from, to)| (from.to_owned(), to.to_owned())).collect();
            let is_known = self
                .log
                .changes
                .iter()
                .any(|old| old.file == file.path && old.config == config && old.moved == moved);
            if edit.is_some() || !(moved.is_empty() || is_known) {
                let (client, file) = (file.client, file.path.clone());
                self.log.changes.push(Change { client, file, config: config.to_owned(), moved, edit });
            }
        }
        for (name, entry) in
            plan.own.servers.iter().filter(|(name, _)| !plan.own.before.servers.contains_key(*name))
        {
            self.log.created.push(Created {
                config: config.to_owned(),
                name: name.clone(),
                hash: entry_hash(entry),
            });
        }
        self.save()?;
        Ok(backups)
    }

    /// Takes back the changes for the chosen clients, files and configs, the newest first, and says what it did.
    pub fn undo(&mut self, is_chosen: impl Fn(Client, &Path, &Path) -> bool) -> anyhow::Result<String> {
        let mut lines = Vec::new();
        while let Some(at) =
            self.log.changes.iter().rposition(|change| is_chosen(change.client, &change.file, &change.config))
        {
            let change = self.log.changes.remove(at);
            lines.extend(change.take_back().with_context(|| cannot_edit(&change.file))?);
            self.save()?;
        }
        if lines.is_empty() {
            return Ok("There is nothing to undo.".to_owned());
        }
        lines.extend(self.remove_unused()?);
        self.save()?;
        lines.push("Restart these clients.".to_owned());
        Ok(lines.iter().map(|line| escaped(line) + "\n").collect())
    }

    /// Takes out of `toolcrib.toml` what was added for clients that have it back, unless it has been edited.
    fn remove_unused(&mut self) -> anyhow::Result<Vec<String>> {
        let Log { changes, created } = &mut self.log;
        let is_unused = |server: &mut Created| {
            let uses = |change: &Change| change.moved.iter().any(|(_, name)| *name == server.name);
            !changes.iter().any(|change| change.config == server.config && uses(change))
        };
        let mut kept = Vec::new();
        for Created { config, name, hash } in created.extract_if(.., is_unused) {
            let mut own = OwnFile::read(&config)?;
            match own.servers.remove(&name) {
                Some(entry) if entry_hash(&entry) != hash => {
                    kept.push(format!(
                        "{name} also stays in {}, where it has been changed since.",
                        config.display()
                    ));
                }
                _ => own.save()?,
            }
        }
        Ok(kept)
    }

    fn back_up(&self, client: Client, file: &Saved) -> anyhow::Result<PathBuf> {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let numbered =
            |number| self.folder.join(format!("{}-{number}-{}", client.slug(), name.trim_start_matches('.')));
        let path = (1..u32::MAX).map(numbered).find(|path| !path.exists()).unwrap_or_default();
        saved::write(&path, &file.bytes, Access::Private)?;
        Ok(path)
    }

    fn save(&self) -> anyhow::Result<()> {
        saved::write(
            &self.folder.join("journal.json"),
            &serde_json::to_vec_pretty(&self.log)?,
            Access::Private,
        )
    }
}

impl Change {
    fn take_back(&self) -> anyhow::Result<Option<String>> {
        let moved: Vec<_> = self.moved.iter().map(|(name, _)| name.as_str()).collect();
        let (client, path, names) = (self.client.title(), self.file.display(), some_of(&moved, 20));
        let Some(Edit { backup, written, keys, added }) = &self.edit else {
            return Ok(Some(format!(
                "{client}: toolcrib did not edit {path}; if you did, put back {names}."
            )));
        };
        let (file, backup) = (Saved::read_or_empty(&self.file)?, Saved::read(backup)?);
        if file.bytes.is_empty() || hash(&file.bytes) == *written {
            file.overwrite(&backup.bytes, Access::AsItWas)?;
        } else {
            let keys: Vec<_> = keys.iter().map(String::as_str).collect();
            file.replace(&edit::restore(&file, &backup, &keys, &moved, added.as_deref())?)?;
        }
        Ok((!moved.is_empty() || added.is_some()).then(|| format!("{client}: put back {names} in {path}.")))
    }
}

fn folder() -> PathBuf {
    paths::state_folder("init")
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

fn entry_hash(entry: &Entry) -> String {
    hash(&serde_json::to_vec(entry).unwrap_or_default())
}
