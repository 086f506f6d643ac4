//! Adding servers to `toolcrib.toml` and taking them out again, keeping what the user wrote there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::anyhow;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::policy_lists::PolicyLists;
use super::text_file::{FileMode, TextFile};
use super::toml_table::toml_table;
use toolcrib_gateway::config::Seconds;
use toolcrib_gateway::config::clients::{ClientServer, LONGEST_CALL, common_globs, free_name, is_inherited};
use toolcrib_gateway::config::file::{Defaults, File, ServerEntry, VERSION};
use toolcrib_gateway::config::syntax;

/// How long toolcrib waits where its file sets no timeout.
const DEFAULT_TIMEOUT: Seconds = Seconds(Duration::from_secs(60));

/// The `toolcrib.toml` that servers move to.
pub struct TargetConfig {
    original: TextFile,
    pub before: File,
    pub servers: BTreeMap<String, ServerEntry>,
    pub policy: PolicyLists,
}

impl TargetConfig {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let original = TextFile::read_or_empty(path)?;
        let before = File::parse(&original.text)
            .map_err(|cause| anyhow!("cannot read {}: {cause}", path.display()))?;
        let policy =
            PolicyLists::read(&syntax::toml(&original.text).map_err(|cause| anyhow!(cause))?.into_mut());
        Ok(Self { original, servers: before.servers.clone(), before, policy })
    }

    pub fn is_changed(&self) -> bool {
        self.servers != self.before.servers || self.policy.is_changed()
    }

    pub fn path(&self) -> &Path {
        &self.original.path
    }

    /// Returns the server's name here, and whether it was here already. `siblings` are the names that others
    /// from the same file got: whoever lists one server twice wants two of it. An error says why it should
    /// stay with its client.
    pub fn add(
        &mut self,
        server: &ClientServer,
        siblings: &BTreeSet<String>,
    ) -> Result<(String, bool), String> {
        let ClientServer { name, entry, approvals, .. } = server;
        let same =
            self.servers.iter_mut().filter(|(key, old)| !siblings.contains(*key) && is_same(old, entry));
        if let Some((name, old)) = same.min_by_key(|(key, _)| *key != name) {
            if entry.is_enabled() && !old.is_enabled() && self.before.servers.contains_key(name) {
                return Err(format!(
                    "toolcrib.toml has it switched off, as {name}; switch it on there to move it"
                ));
            }
            merge(old, entry, &self.before.defaults);
            self.policy.merge(name, approvals);
            return Ok((name.clone(), true));
        }
        let name = free_name(name, |name| self.servers.contains_key(name));
        self.servers.insert(name.clone(), entry.clone());
        self.policy.add(&name, approvals);
        Ok((name, false))
    }

    pub fn save(&self) -> anyhow::Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        let fresh = format!("version = {VERSION}\n");
        let text = if self.original.text.trim().is_empty() { &fresh } else { &self.original.text };
        let mut document = syntax::toml(text).map_err(|cause| anyhow!(cause))?.into_mut();
        let tables = toml_table(&mut document, "servers")?;
        self.apply(tables)?;
        self.explain_timeouts(tables);
        self.policy.write(&mut document)?;
        self.original.overwrite(&self.original.encode(&document.to_string()), FileMode::Private)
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

    /// Puts a comment beside each [`LONGEST_CALL`] that is new. An inline table has no room for one.
    fn explain_timeouts(&self, tables: &mut dyn TableLike) {
        let is_longest = |entry: &ServerEntry| entry.call_timeout == Some(Seconds(LONGEST_CALL));
        for (name, entry) in &self.servers {
            if is_longest(entry)
                && !self.before.servers.get(name).is_some_and(is_longest)
                && let Some(Item::Table(table)) = tables.get_mut(name)
                && let Some(Item::Value(seconds)) = table.get_mut("call_timeout")
            {
                seconds
                    .decor_mut()
                    .set_suffix(" # Seconds. So long that your client decides when to give up.");
            }
        }
    }
}

fn as_table(entry: &ServerEntry) -> anyhow::Result<Table> {
    Ok(DocumentMut::into_table(toml_edit::ser::to_document(entry)?))
}

/// Whether two entries reach the same server in the same way.
pub fn is_same(a: &ServerEntry, b: &ServerEntry) -> bool {
    (&a.command, &a.args, &a.env_file, &a.cwd) == (&b.command, &b.args, &b.env_file, &b.cwd)
        && (&a.url, &a.headers, &a.oauth) == (&b.url, &b.headers, &b.oauth)
        && written_env(a).eq(written_env(b))
}

fn written_env(entry: &ServerEntry) -> impl Iterator<Item = (&String, &String)> {
    entry.env.iter().filter(|(name, value)| !is_inherited(name, value))
}

/// A tool that either client forbids is forbidden, and the longer timeout holds.
fn merge(old: &mut ServerEntry, new: &ServerEntry, defaults: &Defaults) {
    old.env.extend(new.env.clone());
    for pattern in &new.deny {
        if !old.deny.contains(pattern) {
            old.deny.push(pattern.clone());
        }
    }
    old.allow = match (old.allow.take(), &new.allow) {
        (Some(old), Some(new)) => Some(common_globs(&old, new)),
        (old, new) => old.or(new.clone()),
    };
    lengthen(&mut old.start_timeout, new.start_timeout, defaults.start_timeout);
    lengthen(&mut old.call_timeout, new.call_timeout, defaults.call_timeout);
}

fn lengthen(old: &mut Option<Seconds>, new: Option<Seconds>, default: Option<Seconds>) {
    let new = new.unwrap_or(DEFAULT_TIMEOUT);
    if new > old.or(default).unwrap_or(DEFAULT_TIMEOUT) {
        *old = Some(new);
    }
}
