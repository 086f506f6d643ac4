//! Finding the table of servers in a TOML file that is being edited.

use anyhow::Context;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub const NOT_A_TABLE: &str = "its servers are not a table of names and entries; correct it";

/// The table of tables under `key`, which is added if need be.
pub fn toml_table<'a>(document: &'a mut DocumentMut, key: &str) -> anyhow::Result<&'a mut dyn TableLike> {
    let mut headless = Table::new();
    headless.set_implicit(true);
    document.entry(key).or_insert(Item::Table(headless)).as_table_like_mut().context(NOT_A_TABLE)
}
