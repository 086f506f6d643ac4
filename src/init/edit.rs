//! Changing the servers in a client's JSON or TOML, and leaving the rest of the text as it is.

use std::path::Path;

use anyhow::{Context, anyhow};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::gateway_entry::GatewayEntry;
use super::text_file::TextFile;
use super::toml_table::{NOT_A_TABLE, toml_table};
use toolcrib_gateway::config::syntax::{self, Syntax};

pub fn cannot_edit(path: &Path) -> String {
    format!("cannot edit {}", path.display())
}

/// The text with toolcrib's entry in place of the `moved` ones.
pub fn add_gateway(
    file: &TextFile,
    keys: &[&str],
    moved: &[&str],
    gateway: &GatewayEntry,
) -> anyhow::Result<String> {
    if Syntax::of(&file.path, &file.text) == Syntax::Toml {
        return add_gateway_toml(&file.text, keys, moved, gateway);
    }
    let (root, servers) = json(&file.text, keys)?;
    // It goes in first, while its neighbours still show how entries are laid out.
    match servers.object_value(&gateway.name) {
        Some(entry) => update_json(&entry, &gateway.fields),
        None => drop(servers.append(&gateway.name, json_input(&gateway.fields))),
    }
    remove_json(&servers, moved);
    Ok(root.to_string())
}

/// The text without the entry `added`, and with each of `moved` as `backup` has it, unless it is back already.
pub fn restore(
    file: &TextFile,
    backup: &TextFile,
    keys: &[&str],
    moved: &[&str],
    added: Option<&str>,
) -> anyhow::Result<String> {
    if Syntax::of(&file.path, &backup.text) == Syntax::Toml {
        return restore_toml(&file.text, &backup.text, keys, moved, added);
    }
    let ((root, servers), (_old_root, old)) = (json(&file.text, keys)?, json(&backup.text, keys)?);
    for name in moved.iter().filter(|name| servers.get(name).is_none()) {
        let entry = old.get(name).and_then(|entry| entry.value()).context("its backup has been changed")?;
        // The raw text of a string is the only way to put back an entry with its comments.
        let slot = servers.append(name, "".into()).value().and_then(|slot| slot.as_string_lit());
        slot.context(NOT_A_TABLE)?.set_raw_value(entry.to_string());
    }
    remove_json(&servers, added.as_slice());
    Ok(root.to_string())
}

fn json(text: &str, keys: &[&str]) -> anyhow::Result<(CstRootNode, CstObject)> {
    syntax::json(text).map_err(|cause| anyhow!(cause))?;
    let root = CstRootNode::parse(text, &syntax::json_options())?;
    let servers =
        keys.iter().fold(root.object_value_or_create(), |object, key| object?.object_value_or_create(key));
    Ok((root, servers.context(NOT_A_TABLE)?))
}

fn remove_json(servers: &CstObject, names: &[&str]) {
    for entry in servers.properties() {
        if entry.decoded_name().is_some_and(|name| names.contains(&name.as_str())) {
            entry.remove();
        }
    }
}

fn update_json(entry: &CstObject, fields: &Value) {
    for (key, value) in fields.as_object().into_iter().flatten() {
        match entry.get(key) {
            Some(old) if value.is_object() => update_json(&old.object_value_or_set(), value),
            Some(old) => old.set_value(json_input(value)),
            None => drop(entry.append(key, json_input(value))),
        }
    }
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), json_input(value))).collect(),
        ),
    }
}

fn toml(text: &str) -> anyhow::Result<DocumentMut> {
    Ok(syntax::toml(text).map_err(|cause| anyhow!(cause))?.into_mut())
}

fn add_gateway_toml(
    text: &str,
    keys: &[&str],
    moved: &[&str],
    gateway: &GatewayEntry,
) -> anyhow::Result<String> {
    let mut document = toml(text)?;
    let servers = toml_table(&mut document, &keys.concat())?;
    let removed: Vec<_> = moved.iter().filter_map(|name| servers.remove(name)).collect();
    if !servers.contains_key(&gateway.name) {
        servers.insert(&gateway.name, toml_edit::table());
    }
    let item = servers.get_mut(&gateway.name).context(NOT_A_TABLE)?;
    // What stands above a table's header may well be about something else, so it stays in the file.
    let comments: String = removed.iter().flat_map(comments_above).collect();
    if let Some(table) = item.as_table_mut().filter(|_| !comments.is_empty()) {
        let above = format!("\n{comments}{}", prefix(table).trim_start());
        table.decor_mut().set_prefix(above);
    }
    let entry = item.as_table_like_mut().context(NOT_A_TABLE)?;
    for (key, value) in gateway.fields.as_object().into_iter().flatten() {
        // A JSON number keeps its digits, and so is no number to another format's serializer.
        let value = match value.as_i64() {
            Some(number) => toml_edit::value(number),
            None => toml_edit::value(value.serialize(toml_edit::ser::ValueSerializer::new())?),
        };
        match (entry.get_mut(key), value.as_array()) {
            (Some(Item::Value(toml_edit::Value::Array(old))), Some(more)) => old.extend(more.iter().cloned()),
            (Some(old), _) if old.is_integer() && old.as_integer() < value.as_integer() => *old = value,
            (Some(_), _) if key != "command" => {}
            _ => drop(entry.insert(key, value)),
        }
    }
    Ok(document.to_string())
}

fn restore_toml(
    text: &str,
    backup: &str,
    keys: &[&str],
    moved: &[&str],
    added: Option<&str>,
) -> anyhow::Result<String> {
    let (mut document, mut old) = (toml(text)?, toml(backup)?);
    let (servers, old) = (toml_table(&mut document, &keys.concat())?, toml_table(&mut old, &keys.concat())?);
    let removed = added.and_then(|name| servers.remove(name));
    let position = removed.as_ref().and_then(Item::as_table).and_then(Table::position);
    for name in moved {
        if let Some(mut entry) = old.remove(name).filter(|_| !servers.contains_key(name)) {
            set_position(&mut entry, position);
            servers.insert(name, entry);
        }
    }
    let text = document.to_string();
    let orphans: String =
        removed.iter().flat_map(comments_above).filter(|line| !text.contains(line)).collect();
    Ok(text + &orphans)
}

/// A table remembers its place in the file that it came from.
fn set_position(item: &mut Item, position: Option<isize>) {
    if let Some(table) = item.as_table_mut() {
        table.set_position(position);
        table.iter_mut().for_each(|(_, inner)| set_position(inner, position));
    }
}

fn prefix(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

fn comments_above(item: &Item) -> impl Iterator<Item = &str> {
    item.as_table().map_or("", prefix).split_inclusive('\n').filter(|line| line.contains('#'))
}
