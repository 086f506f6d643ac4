//! Adding servers to `toolcrib.toml` and taking them out again, keeping what the user wrote there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::anyhow;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::edit;
use super::saved::{Access, Saved};
use crate::config::clients::free_name;
use crate::config::file::{Entry, File, VERSION};
use crate::config::syntax;

pub struct OwnFile {
    saved: Saved,
    pub before: File,
    pub servers: BTreeMap<String, Entry>,
}

impl OwnFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let saved = Saved::read_or_empty(path)?;
        let before =
            File::parse(&saved.text).map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
        Ok(Self { saved, servers: before.servers.clone(), before })
    }

    pub fn path(&self) -> &Path {
        &self.saved.path
    }

    /// Returns the server's name here, and whether it was here already. `siblings` are the names that others
    /// from the same file got: whoever lists one server twice wants two of it. An error says why it should
    /// stay with its client.
    pub fn add(
        &mut self,
        name: &str,
        entry: &Entry,
        siblings: &BTreeSet<String>,
    ) -> Result<(String, bool), String> {
        let same =
            self.servers.iter_mut().filter(|(key, old)| !siblings.contains(*key) && is_same(old, entry));
        if let Some((name, old)) = same.min_by_key(|(key, _)| *key != name) {
            if entry.is_enabled() && !old.is_enabled() && self.before.servers.contains_key(name) {
                return Err(format!(
                    "toolcrib.toml has it switched off, as {name}; switch it on there to move it"
                ));
            }
            merge(old, entry);
            return Ok((name.clone(), true));
        }
        let name = free_name(name, |name| self.servers.contains_key(name));
        self.servers.insert(name.clone(), entry.clone());
        Ok((name, false))
    }

    pub fn save(&self) -> anyhow::Result<()> {
        if self.servers == self.before.servers {
            return Ok(());
        }
        let fresh = format!("version = {VERSION}\n");
        let text = if self.saved.text.trim().is_empty() { &fresh } else { &self.saved.text };
        let mut document = syntax::toml(text).map_err(|cause| anyhow!(cause))?.into_mut();
        self.apply(edit::toml_table(&mut document, "servers")?)?;
        self.saved.overwrite(&self.saved.encode(&document.to_string()), Access::Private)
    }

    /// Touches only the keys that changed.
    fn apply(&self, tables: &mut dyn TableLike) -> anyhow::Result<()> {
        for name in self.before.servers.keys().filter(|name| !self.servers.contains_key(*name)) {
            tables.remove(name);
        }
        for (name, entry) in &self.servers {
            let (old, new) =
                (as_table(&self.before.servers.get(name).cloned().unwrap_or_default())?, as_table(entry)?);
            let Some(table) = tables.get_mut(name).and_then(Item::as_table_like_mut) else {
                tables.insert(name, Item::Table(new));
                continue;
            };
            for (key, value) in &new {
                if old.get(key).map(Item::to_string) != Some(value.to_string()) {
                    table.insert(key, value.clone());
                }
            }
        }
        Ok(())
    }
}

fn as_table(entry: &Entry) -> anyhow::Result<Table> {
    Ok(DocumentMut::into_table(toml_edit::ser::to_document(entry)?))
}

/// Whether two entries reach the same server in the same way.
pub fn is_same(a: &Entry, b: &Entry) -> bool {
    (&a.command, &a.args, &a.env, &a.env_file, &a.cwd) == (&b.command, &b.args, &b.env, &b.env_file, &b.cwd)
        && (&a.url, &a.headers, &a.oauth) == (&b.url, &b.headers, &b.oauth)
}

/// A server that either client uses is on, and a tool that either forbids is forbidden.
fn merge(old: &mut Entry, new: &Entry) {
    if new.is_enabled() && !old.is_enabled() {
        old.enabled = Some(true);
    }
    for pattern in &new.deny {
        if !old.deny.contains(pattern) {
            old.deny.push(pattern.clone());
        }
    }
    old.allow = match (old.allow.take(), &new.allow) {
        (Some(old), Some(new)) => Some(common(&old, new)),
        (old, new) => old.or(new.clone()),
    };
    for (old, new) in [(&mut old.start_timeout, new.start_timeout), (&mut old.call_timeout, new.call_timeout)]
    {
        if new > *old {
            *old = new;
        }
    }
}

/// The patterns of each list that the other allows too.
fn common(a: &[String], b: &[String]) -> Vec<String> {
    let allows = |list: &[String], name: &String| {
        let matches =
            |glob: &String| globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(name));
        list.contains(name) || list.iter().any(matches)
    };
    let from_b = b.iter().filter(|name| !a.contains(name) && allows(a, name));
    a.iter().filter(|name| allows(b, name)).chain(from_b).cloned().collect()
}
