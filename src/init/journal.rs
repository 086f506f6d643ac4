//! Backing files up and recording what is moved, and moving it back.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use toolcrib_catalog::text::{escaped, some_of};

use super::edit::{self, cannot_edit};
use super::history::{AddedRule, AddedServer, Change, FileEdit, History, folder};
use super::plan::InitPlan;
use super::target_config::TargetConfig;
use super::text_file::{self, FileMode, TextFile};
use toolcrib_gateway::config::Decision;
use toolcrib_gateway::config::clients::Client;
use toolcrib_gateway::config::file::ServerEntry;
use toolcrib_gateway::paths;

pub struct Journal {
    folder: PathBuf,
    history: History,
    /// Held so that two runs take turns.
    _lock: File,
}

impl Journal {
    pub fn open() -> anyhow::Result<Self> {
        let folder = folder();
        let lock = paths::create_private(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.with_context(|| {
            format!("cannot keep backups in {}; set TOOLCRIB_STATE_DIR", folder.display())
        })?;
        lock.lock()?;
        Ok(Self { folder, history: History::read()?, _lock: lock })
    }

    /// Backs up each file that `edits` has a new text for, and notes what is about to happen.
    pub fn record(
        &mut self,
        plan: &InitPlan,
        edits: &[Option<String>],
    ) -> anyhow::Result<Vec<Option<PathBuf>>> {
        let (config, mut backups) = (plan.target.path(), Vec::new());
        for (client, text) in plan.clients.iter().zip(edits) {
            let (file, original) = (&client.found.file, &client.found.original);
            let edit = text.as_ref().map(|text| -> anyhow::Result<FileEdit> {
                Ok(FileEdit {
                    backup: self.back_up(file.client, original)?,
                    written: hash(&original.encode(text)),
                    keys: file.keys.iter().map(|&key| key.to_owned()).collect(),
                    added: client
                        .gateway
                        .as_ref()
                        .filter(|gateway| !gateway.exists)
                        .map(|new| new.name.clone()),
                })
            });
            let edit = edit.transpose()?;
            backups.push(edit.as_ref().map(|edit| edit.backup.clone()));
            let moved: Vec<_> = client.moved().map(|(from, to)| (from.to_owned(), to.to_owned())).collect();
            let is_known = self
                .history
                .changes
                .iter()
                .any(|old| old.file == file.path && old.config == config && old.moved == moved);
            if edit.is_some() || !(moved.is_empty() || is_known) {
                let (client, file) = (file.client, file.path.clone());
                self.history.changes.push(Change { client, file, config: config.to_owned(), moved, edit });
            }
        }
        self.note_additions(&plan.target);
        self.save()?;
        Ok(backups)
    }

    /// Notes the servers and rules that this run puts in `toolcrib.toml`.
    fn note_additions(&mut self, target: &TargetConfig) {
        let (config, History { created, rules, .. }) = (target.path(), &mut self.history);
        for (name, entry) in &target.servers {
            let hash = entry_hash(entry);
            let Some(before) = target.before.servers.get(name).map(entry_hash) else {
                created.push(AddedServer { config: config.to_owned(), name: name.clone(), hash });
                continue;
            };
            // Merging another client's entry into it is no edit of the user's.
            let is_unedited =
                |old: &&mut AddedServer| old.config == config && old.name == *name && old.hash == before;
            if let Some(old) = created.iter_mut().find(is_unedited) {
                old.hash = hash;
            }
        }
        rules.retain(|added| !paths::same_file(&added.config, config));
        let imported = target.policy.imported.iter().cloned();
        rules.extend(imported.map(|rule| AddedRule { config: config.to_owned(), rule }));
    }

    /// Takes back the changes for the chosen clients, files and configs, the newest first, and says what it did.
    pub fn undo(&mut self, is_chosen: impl Fn(Client, &Path, &Path) -> bool) -> anyhow::Result<String> {
        let mut lines = Vec::new();
        while let Some(at) = self
            .history
            .changes
            .iter()
            .rposition(|change| is_chosen(change.client, &change.file, &change.config))
        {
            let change = self.history.changes.remove(at);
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
        let History { changes, created, rules } = &mut self.history;
        let is_used = |config: &Path, server: &str| {
            let mut of_config = changes.iter().filter(|change| change.config == config);
            of_config.any(|change| change.moved.iter().any(|(_, name)| name == server))
        };
        let mut edited = Vec::new();
        for AddedServer { config, name, hash } in
            created.extract_if(.., |server| !is_used(&server.config, &server.name))
        {
            let mut target = TargetConfig::read(&config)?;
            match target.servers.remove(&name) {
                Some(entry) if entry_hash(&entry) != hash => edited.push((config, name)),
                _ => target.save()?,
            }
        }
        for AddedRule { config, rule } in
            rules.extract_if(.., |added| !is_used(&added.config, &added.rule.server))
        {
            // A server that stays is still asked about.
            let stays = edited.iter().any(|(file, name)| *file == config && *name == rule.server);
            if !(stays && rule.decision == Decision::Confirm) {
                let mut target = TargetConfig::read(&config)?;
                target.policy.remove(&rule);
                target.save()?;
            }
        }
        let note = |(config, name): &(PathBuf, String)| {
            format!("{name} also stays in {}, where it has been changed since.", config.display())
        };
        Ok(edited.iter().map(note).collect())
    }

    fn back_up(&self, client: Client, file: &TextFile) -> anyhow::Result<PathBuf> {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        let numbered =
            |number| self.folder.join(format!("{}-{number}-{}", client.slug(), name.trim_start_matches('.')));
        let path = (1..u32::MAX).map(numbered).find(|path| !path.exists()).unwrap_or_default();
        text_file::write(&path, &file.bytes, FileMode::Private)?;
        Ok(path)
    }

    fn save(&self) -> anyhow::Result<()> {
        text_file::write(
            &self.folder.join("journal.json"),
            &serde_json::to_vec_pretty(&self.history)?,
            FileMode::Private,
        )
    }
}

impl Change {
    fn take_back(&self) -> anyhow::Result<Option<String>> {
        let moved: Vec<_> = self.moved.iter().map(|(name, _)| name.as_str()).collect();
        let (client, path, names) = (self.client.title(), self.file.display(), some_of(&moved, 20));
        let Some(FileEdit { backup, written, keys, added }) = &self.edit else {
            return Ok(Some(format!(
                "{client}: toolcrib did not edit {path}; if you did, put back {names}."
            )));
        };
        let (file, backup) = (TextFile::read_or_empty(&self.file)?, TextFile::read(backup)?);
        if file.bytes.is_empty() || hash(&file.bytes) == *written {
            file.overwrite(&backup.bytes, FileMode::AsItWas)?;
        } else {
            let keys: Vec<_> = keys.iter().map(String::as_str).collect();
            file.replace(&edit::restore(&file, &backup, &keys, &moved, added.as_deref())?)?;
        }
        Ok((!moved.is_empty() || added.is_some()).then(|| format!("{client}: put back {names} in {path}.")))
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

fn entry_hash(entry: &ServerEntry) -> String {
    hash(&serde_json::to_vec(entry).unwrap_or_default())
}
