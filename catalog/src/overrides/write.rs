//! Writing `[fixes]`, around all that the user wrote.

use std::collections::BTreeMap;

use toml_edit::{Array, DocumentMut, Item, Table};

use super::edit::SchemaEdit;
use super::file::Overrides;
use super::{entry, toml_value};
use crate::{Tool, text};

/// Opens the comments that are not the user's.
const WRITTEN: &str = "# toolcrib: ";

impl Overrides {
    /// The file with an entry for each of `fixed`, which is a tool as it should be and a comment on it. Stale
    /// fixes of the other tools of `audited` are removed, and nothing else changes. The user's comments above a
    /// stale fix go to its successor, or else to the end of the file.
    pub fn with_fixes(&self, audited: &[Tool], fixed: &[(&Tool, String)]) -> Result<String, String> {
        let mut document: DocumentMut = self.text.parse().map_err(|error| format!("{error}"))?;
        let fixes = document.entry("fixes").or_insert_with(toml_edit::table);
        *fixes = std::mem::take(fixes).into_table().map_err(|_| "`fixes` is not a table")?.into();
        let fixes = fixes.as_table_mut().ok_or("`fixes` is not a table")?;
        fixes.set_implicit(true);
        let mut kept = BTreeMap::new();
        for tool in audited {
            if fixes.contains_key(tool.id()) && self.fixed(&self.before_fixes(tool)).is_err() {
                let comments = fixes.remove(tool.id()).as_ref().and_then(users_comments);
                kept.extend(comments.map(|comments| (tool.id(), comments)));
            }
        }
        for (tool, comment) in fixed {
            let mut table = entry(&self.before_fixes(tool), tool);
            let of_stale = kept.remove(tool.id());
            let earlier = fixes.get(tool.id()).and_then(text_above).or(of_stale.as_deref());
            let comment = text::escaped(&text::one_line(comment));
            let prefix = format!("{}{WRITTEN}{comment}\n", earlier.unwrap_or("\n"));
            table.decor_mut().set_prefix(prefix);
            fixes.insert(tool.id(), table.into());
        }
        let text = document.to_string() + &String::from_iter(kept.into_values());
        Ok(if self.text.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
    }
}

fn text_above(entry: &Item) -> Option<&str> {
    entry.as_table()?.decor().prefix()?.as_str()
}

fn users_comments(entry: &Item) -> Option<String> {
    let lines =
        text_above(entry)?.lines().filter(|line| !line.trim().is_empty() && !line.starts_with(WRITTEN));
    let comments = Vec::from_iter(lines).join("\n");
    (!comments.is_empty()).then(|| format!("\n{comments}\n"))
}

/// One edit a line, so that a reviewer can strike any of them out.
fn entry(before: &Tool, after: &Tool) -> Table {
    let (mut table, mut remove, mut set) = (Table::new(), Array::new(), Table::new());
    table["fingerprint"] = toml_edit::value(entry::fingerprint(before));
    if before.description() != after.description() {
        table["description"] = toml_edit::value(after.description());
    }
    for SchemaEdit { pointer, value } in SchemaEdit::between(&before.schema(), &after.schema()) {
        match value {
            Some(value) => drop(set.insert(&pointer, toml_value::encode(&value).into())),
            None => remove.push(pointer),
        }
    }
    if remove.len() > 1 {
        remove.iter_mut().for_each(|pointer| pointer.decor_mut().set_prefix("\n  "));
        remove.set_trailing_comma(true);
        remove.set_trailing("\n");
    }
    set.set_dotted(true);
    table.extend((!remove.is_empty()).then(|| ("remove", toml_edit::value(remove))));
    table.extend((!set.is_empty()).then(|| ("set", Item::Table(set))));
    table
}
