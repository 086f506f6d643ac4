//! `toolcrib token`

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};
use toolcrib_catalog::text::{self, quoted};

use super::output::Format;
use crate::init::TextFile;
use crate::report::{Cell, Document};
use crate::{http, terminal};
use toolcrib_gateway::config::Config;
use toolcrib_gateway::config::file::{File, VERSION};
use toolcrib_gateway::config::tokens::{self, Token, Tokens};
use toolcrib_gateway::{config, files, paths};

#[derive(clap::Args)]
pub struct TokenArgs {
    #[command(subcommand)]
    command: Command,

    /// The toolcrib.toml that holds the tokens [default: yours]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token, and print its secret, once
    Add(Add),
    /// Show each token's scope and rate
    List {
        /// A table, or JSON
        #[arg(long, value_enum, default_value = "text", ignore_case = true)]
        format: Format,
    },
    /// Revoke a token, on running servers too
    Remove {
        /// The token's name
        name: String,
    },
}

#[derive(clap::Args)]
struct Add {
    /// Who it is for, as approvals and usage will name them
    name: String,

    /// Only this server; repeatable
    #[arg(long = "server", value_name = "SERVER")]
    servers: Vec<String>,

    /// Only the tools whose id or name matches; repeatable
    #[arg(long = "tool", value_name = "GLOB")]
    tools: Vec<String>,

    /// Only the tools that are known to be read-only
    #[arg(long)]
    read_only: bool,

    /// The most requests in a minute
    #[arg(long, value_name = "N")]
    rate: Option<NonZeroU32>,
}

pub fn run(args: TokenArgs) -> anyhow::Result<()> {
    let path = std::path::absolute(args.config.unwrap_or_else(config::user_path))?;
    let is_new = matches!(args.command, Command::Add(_)) && !path.exists();
    // Two edits at once would lose one, and a lost removal leaves a token alive.
    let _turn = paths::lock_state("tokens.lock").context("cannot lock the state folder")?;
    let file = if is_new { TextFile::read_or_empty(&path)? } else { TextFile::read(&path)? };
    let unreadable = |cause| anyhow!("cannot read {}: {cause}", path.display());
    if !config::is_toolcribs(&path, &file.text).map_err(unreadable)? {
        bail!(
            "tokens go in a toolcrib.toml, and {} is a client's file; `toolcrib init` makes one",
            path.display()
        );
    }
    let tokens = tokens::parse(&file.text).map_err(unreadable)?;
    match args.command {
        Command::Add(new) => add(&file, &File::parse(&file.text).map_err(unreadable)?, &new),
        Command::List { format } => list(tokens.as_ref(), format),
        Command::Remove { name } => remove(&file, &tokens.unwrap_or_default(), &name),
    }
}

fn add(file: &TextFile, config: &File, new: &Add) -> anyhow::Result<()> {
    let name = quoted(&new.name);
    if config.tokens.as_ref().is_some_and(|tokens| tokens.contains_key(&new.name)) {
        bail!("there is already a token {name}; remove it first, or choose another name");
    }
    let secret = http::new_secret();
    let mut entry = Table::new();
    entry["hash"] = value(http::hash(&secret));
    for (key, limit) in [("servers", &new.servers), ("tools", &new.tools)] {
        entry.extend((!limit.is_empty()).then(|| (key, value(Array::from_iter(limit)))));
    }
    entry.extend(new.read_only.then(|| ("read_only", value(true))));
    entry.extend(new.rate.map(|rate| ("rate", value(i64::from(rate.get())))));
    edit(file, |tokens| drop(tokens.insert(&new.name, Item::Table(entry))))?;

    if !new.servers.iter().all(|server| config.servers.contains_key(server)) {
        warn_of_unknown(&new.servers, config, &file.path);
    }
    tracing::info!("added {name} to {}; its secret is shown only this once", file.path.display());
    Ok(terminal::print(&secret)?)
}

/// Only a warning, since `serve` may be given more sources.
fn warn_of_unknown(wanted: &[String], config: &File, path: &Path) {
    let mut known: Vec<_> = config.servers.keys().cloned().collect();
    if !config.sources.is_empty() {
        let Ok(files) = Config::load(path).and_then(|config| files::load(&config.sources)) else { return };
        known.extend(files.servers().map(|(name, _)| name.to_owned()));
    }
    for server in wanted.iter().filter(|server| !known.is_empty() && !known.contains(server)) {
        let nearest = text::some_of(&text::by_likeness(server, known.iter().map(String::as_str)), 5);
        tracing::warn!("the config has no server {}; the nearest are {nearest}", quoted(server));
    }
}

fn remove(file: &TextFile, tokens: &Tokens, name: &str) -> anyhow::Result<()> {
    if !tokens.contains_key(name) {
        let nearest = text::some_of(&text::by_likeness(name, tokens.keys().map(String::as_str)), 8);
        let has = if tokens.is_empty() { "none" } else { &nearest };
        bail!("there is no token {}; {} has {has}", quoted(name), file.path.display());
    }
    edit(file, |tokens| drop(tokens.remove(name)))?;
    let last = if tokens.len() == 1 { "; no token is left, so every HTTP request is refused" } else { "" };
    tracing::info!("removed {}{last}", quoted(name));
    Ok(())
}

/// Changes the `[tokens]` table and nothing else.
fn edit(file: &TextFile, change: impl FnOnce(&mut dyn TableLike)) -> anyhow::Result<()> {
    let mut document: DocumentMut = file.text.parse()?;
    if file.text.is_empty() {
        document["version"] = value(VERSION);
    }
    let tokens = document.entry("tokens").or_insert_with(toml_edit::table);
    change(tokens.as_table_like_mut().context("`tokens` must be a table")?);
    // An empty table has to be written out, because it is what keeps the server locked.
    if let Some(table) = tokens.as_table_mut().filter(|table| table.is_empty()) {
        table.set_dotted(false);
        table.set_implicit(false);
    } else if let Some(table) = tokens.as_table_mut().filter(|table| table.decor().prefix().is_none()) {
        table.set_implicit(true);
    }
    let text = document.to_string();
    tokens::parse(&text).map_err(|cause| anyhow!(cause))?;
    file.replace(&text)
}

fn list(tokens: Option<&Tokens>, format: Format) -> anyhow::Result<()> {
    let all = || tokens.into_iter().flatten();
    if format == Format::Json {
        let entry = |(name, Token { servers, tools, read_only, rate, .. }): (&String, &Token)| json!({"name": name, "servers": servers, "tools": tools, "read_only": read_only, "rate": rate});
        return terminal::print_json(
            &json!({"required": tokens.is_some(), "tokens": Vec::from_iter(all().map(entry))}),
        );
    }
    let limit = |limit: &Option<Vec<String>>| match limit.as_deref() {
        None => "all".into(),
        Some([]) => "none".into(),
        Some(names) => Cell::foreign(&names.join(", ")),
    };
    let row = |(name, token): (&String, &Token)| {
        let rate = token.rate.map_or("unlimited".to_owned(), |rate| format!("{rate} a minute"));
        let access = if token.read_only { "read-only" } else { "any" };
        vec![Cell::foreign(name), limit(&token.servers), limit(&token.tools), access.into(), rate.into()]
    };
    let mut doc = Document::default();
    match tokens {
        None => doc.line("There are no tokens: HTTP stays on loopback, where live servers need the token in the state folder."),
        Some(tokens) if tokens.is_empty() => doc.line("No token is left, so every HTTP request is refused."),
        Some(_) => doc.table(&["name", "servers", "tools", "calls", "rate"], all().map(row)),
    }
    Ok(terminal::print(&doc.to_text())?)
}
