//! The arguments that say which catalog a command works on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use toolcrib_catalog::{Catalog, Source, text};
use toolcrib_index::{Example, Index};

use super::embedding::EmbeddingArgs;
use crate::listing::list_once;
use toolcrib_gateway::config::Config;
use toolcrib_gateway::registry::{Inputs, LoadedInputs};
use toolcrib_gateway::search;
use toolcrib_gateway::{config, files, paths, snapshots};

#[derive(Clone, clap::Args)]
pub struct Input {
    /// Files or folders of tool definitions, NAME=PATH to name their server, or - for stdin
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,

    #[command(flatten)]
    config: ConfigArg,

    /// Leave out the tools that this plan from `toolcrib prune` drops
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,

    /// Change definitions as this file says; `toolcrib audit --fix` writes one
    #[arg(long, value_name = "FILE")]
    pub overrides: Option<PathBuf>,
}

#[derive(Clone, clap::Args)]
pub struct ConfigArg {
    /// Use the live servers of a toolcrib.toml or of any client's config [default, with no SOURCE: your toolcrib.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// The arguments of the commands that search.
#[derive(clap::Args)]
pub struct RankingArgs {
    /// A query file whose queries become examples of the tools that they list
    #[arg(long, value_name = "FILE")]
    pub examples: Option<PathBuf>,

    #[command(flatten)]
    pub model: EmbeddingArgs,
}

impl ConfigArg {
    /// Never a file in the working directory unless it is named: a config starts programs.
    pub fn path(&self) -> anyhow::Result<PathBuf> {
        match (&self.config, config::user_path()) {
            (Some(path), _) => Ok(path.clone()),
            (None, path) if path.exists() => Ok(path),
            (None, path) => bail!(
                "there is no {}; run `toolcrib init` to make it from your MCP clients' configs, or give --config FILE",
                path.display()
            ),
        }
    }
}

impl Input {
    /// One file or folder of definitions, and nothing else.
    pub fn of_source(source: &str) -> Self {
        Self {
            sources: vec![source.to_owned()],
            config: ConfigArg { config: None },
            plan: None,
            overrides: None,
        }
    }

    pub fn sources(&self) -> Vec<Source> {
        self.sources.iter().map(|argument| Source::parse(argument)).collect()
    }

    /// Sources alone never bring in the user's config, so that the result is reproducible.
    pub fn inputs(&self) -> anyhow::Result<Inputs> {
        let config = (self.sources.is_empty() || self.config.config.is_some()).then(|| self.config.path());
        let config = config.transpose().context("no file or folder of tool definitions was given")?;
        Ok(Inputs { config, ..self.inputs_without_config() })
    }

    pub fn inputs_without_config(&self) -> Inputs {
        let (plan, overrides) = (self.plan.clone(), self.overrides.clone());
        Inputs { sources: self.sources(), plan, overrides, ..Inputs::default() }
    }

    pub fn inputs_for(&self, ranking: &RankingArgs) -> anyhow::Result<Inputs> {
        Ok(Inputs { examples: ranking.examples.clone(), ..self.inputs()? })
    }

    /// The tools on offer, with the servers' lists fetched anew.
    pub fn catalog(&self) -> anyhow::Result<Catalog> {
        catalog(self.inputs()?.load()?, Lists::Fresh)
    }

    /// The same, for a command that writes the examples.
    pub fn catalog_without_examples(&self) -> anyhow::Result<Catalog> {
        catalog(Inputs { skips_examples: true, ..self.inputs()? }.load()?, Lists::Fresh)
    }

    /// The catalog before any plan, and the config.
    pub fn unpruned(&self, whole: bool) -> anyhow::Result<(Catalog, Arc<Config>)> {
        let loaded = self.inputs()?.load_without_plan()?;
        let config = loaded.config.clone();
        Ok((catalog(loaded, if whole { Lists::Whole } else { Lists::Fresh })?, config))
    }

    /// Fails if `output` is one of the files that the command reads: those given, those that its config names, or `others`.
    /// Fails too if it is in a source's folder, where the next run would read it.
    pub fn refuse_to_overwrite(&self, output: &Path, others: &[&Path]) -> anyhow::Result<()> {
        let (target, inputs) = (paths::resolved(output), self.inputs()?);
        let config = inputs.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let mut read = inputs.paths(&config).into_iter().chain(others.iter().map(PathBuf::from));
        if read.any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            bail!("{} is an input of this command; write to another path", output.display());
        }
        let mut sources = inputs.sources.iter().chain(&config.sources);
        if let Some(source) = sources.find(|source| target.starts_with(paths::resolved(&source.path))) {
            bail!(
                "{} is inside the source {}; write to another folder",
                output.display(),
                source.path.display()
            );
        }
        Ok(())
    }

    /// The whole index, waiting for the model and the vectors. Cached lists will do.
    pub fn index(&self, ranking: &RankingArgs) -> anyhow::Result<Index> {
        std::thread::spawn(toolcrib_catalog::tokens::preload);
        let loaded = self.inputs_for(ranking)?.load()?;
        let (tuning, learned) = (loaded.tuning.clone(), learned(&loaded.config));
        let mut index = snapshots::index(catalog(loaded, Lists::Cached)?)?;
        let choice = ranking.model.choice();
        if let Some(model) = choice.load()?
            && let Some(hybrid) = choice.with_meaning(&index, &model, || true)?
        {
            index = hybrid;
        }
        search::tune(&index, tuning, &learned)
    }
}

/// What `serve` learned with this config. Search goes on without it if the store is down.
fn learned(config: &Config) -> Vec<Example> {
    let examples = config.learns(true).then(|| search::learned_from_user(&config.open_store()?));
    let warn = |error: &_| tracing::warn!("ranking without the learned examples: {error:#}");
    examples.and_then(|examples| examples.inspect_err(warn).ok()).unwrap_or_default()
}

/// What a command needs of the servers' lists.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lists {
    Cached,
    Fresh,
    /// Fresh, and from every server.
    Whole,
}

/// The tools on offer, and each live server's instructions. A gate needs them `whole`: it must not pass because a
/// server is down, or because a stale override withholds a tool.
pub fn fresh_catalog(
    loaded: LoadedInputs,
    whole: bool,
) -> anyhow::Result<(Catalog, BTreeMap<String, String>)> {
    catalog_and_instructions(loaded, if whole { Lists::Whole } else { Lists::Fresh })
}

fn catalog(loaded: LoadedInputs, lists: Lists) -> anyhow::Result<Catalog> {
    Ok(catalog_and_instructions(loaded, lists)?.0)
}

fn catalog_and_instructions(
    mut loaded: LoadedInputs,
    lists: Lists,
) -> anyhow::Result<(Catalog, BTreeMap<String, String>)> {
    if !loaded.config.has_file() && loaded.config.servers.is_empty() {
        let mut warnings = Vec::new();
        let (files, stale) = loaded.overrides.apply(std::mem::take(&mut loaded.files), &mut warnings);
        let catalog = loaded.plan.iter().fold(files, |catalog, plan| plan.apply(catalog, &mut warnings));
        warnings.extend(loaded.unmatched_examples(&catalog));
        files::warn(&warnings);
        refuse_stale(&stale, lists)?;
        return Ok((catalog, BTreeMap::new()));
    }
    let registry = list_once(loaded, lists != Lists::Cached)?;
    let offer = registry.offer();
    let (stale, catalog, missing) = (offer.stale.clone(), offer.logged(), registry.missing());
    refuse_stale(&stale, lists)?;
    match missing.join(", ") {
        missing if missing.is_empty() => {}
        missing if catalog.tools().is_empty() => bail!("no server could be listed: {missing}"),
        missing if lists == Lists::Whole => {
            bail!("a gate needs every server; repair these or switch them off: {missing}")
        }
        missing => tracing::warn!("these servers are left out: {missing}"),
    }
    Ok((catalog, registry.instructions()))
}

fn refuse_stale(withheld: &[String], lists: Lists) -> anyhow::Result<()> {
    if lists == Lists::Whole && !withheld.is_empty() {
        bail!(
            "a gate needs every tool; review the overrides that withhold these: {}",
            text::some_of(withheld, 5)
        );
    }
    Ok(())
}
