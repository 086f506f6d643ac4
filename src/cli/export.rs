//! `toolcrib export`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use toolcrib_catalog::export::{self, Dialect, Export, Loss, Names};
use toolcrib_catalog::{Catalog, Tool, text};

use super::input::Input;
use crate::terminal;
use toolcrib_gateway::paths;

const NAMES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    input: Input,

    /// The format to write; openai is Chat Completions
    #[arg(long, value_name = "DIALECT", ignore_case = true, value_parser = dialects())]
    to: Dialect,

    /// Put no server in front of a name that is unique and legal without it
    #[arg(long)]
    own_names: bool,

    /// Write the tools here, not to stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Write each exported name's id, server, own name and losses here, as JSON
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.map(Dialect::name)).try_map(|name| name.parse::<Dialect>())
}

pub fn run(args: &ExportArgs) -> anyhow::Result<()> {
    for path in args.out.iter().chain(&args.map) {
        args.input.refuse_to_overwrite(path, &[])?;
    }
    if let (Some(out), Some(map)) = (&args.out, &args.map)
        && paths::resolved(out) == paths::resolved(map)
    {
        bail!("--out and --map are both {}; give each its own file", out.display());
    }
    let catalog = args.input.catalog()?;
    let names = if args.own_names { Names::own(&catalog) } else { Names::new(&catalog) };
    let export = export::catalog(&catalog, &names, args.to);

    match &args.map {
        Some(path) => write(path, &map(&catalog, &names, &export, args.to))?,
        None if args.to != Dialect::Mcp => warn_of_new_names(&catalog, &names),
        None => {}
    }
    if let Some(summary) = losses(&catalog, &export) {
        tracing::warn!("{} cannot carry everything; --map FILE lists each tool's losses\n{summary}", args.to);
    }
    if let Some(excess) = export.excess() {
        tracing::warn!("{excess}; all were written, so send a part of them, or put find_tools in front");
    }
    match &args.out {
        Some(path) => write(path, &export.into_json()),
        None => terminal::print_json(&export.into_json()),
    }
}

fn write(path: &Path, json: &Value) -> anyhow::Result<()> {
    paths::write(path, &format!("{json:#}\n"))
}

fn map(catalog: &Catalog, names: &Names, export: &Export, dialect: Dialect) -> Value {
    let entries = catalog.tools().iter().zip(&export.tools).map(|(tool, written)| {
        let mut entry = json!({"id": tool.id(), "server": tool.server(), "name": tool.name()});
        if !written.parameters.is_empty() {
            entry["parameters"] = json!(written.parameters);
        }
        if !tool.hidden().is_empty() {
            entry["hidden"] = json!(tool.hidden());
        }
        if !written.losses.is_empty() {
            entry["losses"] = written.losses.iter().map(Loss::to_string).collect();
        }
        (if dialect == Dialect::Mcp { tool.id() } else { names.name(tool) }, entry)
    });
    entries.collect()
}

fn warn_of_new_names(catalog: &Catalog, names: &Names) {
    let is_new = |tool: &&Tool| ![tool.id(), tool.name()].contains(&names.name(tool));
    let renamed: Vec<_> = catalog.tools().iter().filter(is_new).collect();
    if let Some(first) = renamed.first() {
        tracing::warn!(
            "{} had to be renamed, such as {} to {}; --map FILE writes the way back",
            text::counted(renamed.len(), "tool"),
            text::quoted(first.id()),
            names.name(first)
        );
    }
}

/// A line for each kind of change, one for all dropped keywords and one for all dropped fields.
fn losses(catalog: &Catalog, export: &Export) -> Option<String> {
    let mut ids = BTreeMap::<&Loss, Vec<&str>>::new();
    for (tool, written) in catalog.tools().iter().zip(&export.tools) {
        written.losses.iter().for_each(|loss| ids.entry(loss).or_default().push(tool.id()));
    }
    let mut groups = Vec::from_iter(ids);
    groups.sort_by_key(|(_, ids)| Reverse(ids.len()));
    let (mut lines, mut keywords, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    for (loss, ids) in groups {
        let tools = text::counted(ids.len(), "tool");
        match loss {
            Loss::Changed(how) => lines.push(format!("{how}: {}", text::some_of(&ids, 1))),
            Loss::Keyword(name) => keywords.push(format!("{} ({tools})", text::quoted(name))),
            Loss::Field(name) => fields.push(format!("{} ({tools})", text::quoted(name))),
        }
    }
    for (what, names) in [("keywords", keywords), ("fields", fields)] {
        if !names.is_empty() {
            lines.push(format!("{what} left out: {}", text::some_of(&names, NAMES_SHOWN)));
        }
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
