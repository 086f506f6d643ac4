//! What a command works on: definition files, a config, overrides and a prune plan, read together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::registry::lock::Lock;
use toolcrib_catalog::{About, Catalog, Overrides, Plan, Source, Tool, text};
use toolcrib_index::{Example, Tuning, eval};

use crate::config::Config;
use crate::{files, secrets};

/// The paths, as given on the command line.
#[derive(Clone, Default)]
pub struct Inputs {
    /// Definition files and folders.
    pub sources: Vec<Source>,
    /// A `toolcrib.toml`, or a client's file.
    pub config: Option<PathBuf>,
    /// Replaces the config's own.
    pub plan: Option<PathBuf>,
    /// Replaces the config's own.
    pub overrides: Option<PathBuf>,
    /// In addition to the config's own.
    pub examples: Option<PathBuf>,
    /// Whether no examples are read, so that their file need not exist.
    pub skips_examples: bool,
}

/// What was in them.
pub struct LoadedInputs {
    /// Empty if there is none.
    pub config: Arc<Config>,
    /// The tools of the definition files.
    pub files: Catalog,
    /// What to change in the definitions.
    pub overrides: Overrides,
    /// Which tools to leave out.
    pub plan: Option<Plan>,
    /// What the user adds to search.
    pub tuning: Tuning,
    /// The lock beside the config, or why it cannot be read.
    pub lock: Result<Option<Lock>, String>,
}

impl Inputs {
    /// Reads them all. An error names the file.
    pub fn load(&self) -> anyhow::Result<LoadedInputs> {
        self.with_plan(self.load_without_plan()?)
    }

    /// The same, with these overrides in place of any file's.
    pub fn load_with(&self, overrides: Overrides) -> anyhow::Result<LoadedInputs> {
        self.with_plan(LoadedInputs { overrides, ..self.load_unchanged()? })
    }

    fn with_plan(&self, loaded: LoadedInputs) -> anyhow::Result<LoadedInputs> {
        let plan = self.plan.as_ref().or(loaded.config.plan.as_ref());
        Ok(LoadedInputs { plan: plan.map(|path| files::read_file(path, Plan::parse)).transpose()?, ..loaded })
    }

    /// The same, with no tool left out.
    pub fn load_without_plan(&self) -> anyhow::Result<LoadedInputs> {
        let loaded = self.load_unchanged()?;
        let path = self.overrides.as_ref().or(loaded.config.overrides.as_ref());
        let overrides = path.map(|path| files::read_file(path, Overrides::parse)).transpose()?;
        Ok(LoadedInputs { overrides: overrides.unwrap_or_default(), ..loaded })
    }

    /// The same, with no tool left out or overridden.
    pub fn load_unchanged(&self) -> anyhow::Result<LoadedInputs> {
        let config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        secrets::add(&config.secrets);
        secrets::add_listed(&config.results.redact);
        let files = without_secrets(files::load(&[&self.sources[..], &config.sources].concat())?);
        let lock = self.config.as_ref().map_or(Ok(None), |_| read_lock(&config.lock_path()));
        let paths = config.examples.iter().chain(&self.examples).filter(|_| !self.skips_examples);
        let examples = paths.map(|path| files::read_file(path, examples));
        let examples = examples.collect::<anyhow::Result<Vec<_>>>()?.concat();
        let tuning = Tuning { vocabulary: Arc::new(config.search.vocabulary()), examples };
        Ok(LoadedInputs {
            config: Arc::new(config),
            files,
            tuning,
            lock,
            plan: None,
            overrides: Overrides::default(),
        })
    }

    /// Everything that [`Self::load`] reads, given the config as it was last read.
    pub fn paths(&self, config: &Config) -> Vec<PathBuf> {
        let files =
            self.sources.iter().chain(&config.sources).flat_map(|source| source.files().unwrap_or_default());
        let lock = self.config.as_ref().map(|_| config.lock_path()).filter(|lock| lock.exists());
        let others = [&self.config, &lock, &self.plan, &config.plan, &self.examples, &config.examples];
        files
            .chain(others.into_iter().chain([&self.overrides, &config.overrides]).flatten().cloned())
            .collect()
    }
}

impl LoadedInputs {
    /// A warning, if examples name tools that `catalog` lacks.
    pub fn unmatched_examples(&self, catalog: &Catalog) -> Option<String> {
        let ids = self.tuning.examples.iter().map(|example| &example.id);
        let unknown = ids.filter(|id| catalog.get(id).or(catalog.replacement(id)).is_none());
        let unknown = Vec::from_iter(BTreeSet::from_iter(unknown.map(|id| text::quoted(id))));
        let ids = text::some_of(&unknown, 5);
        (!unknown.is_empty()).then(|| format!("these examples name no one tool, and are left out: {ids}"))
    }
}

/// A live server's list is redacted on arrival, and a file's here.
fn without_secrets(catalog: Catalog) -> Catalog {
    if secrets::is_catalog_clean(&catalog) {
        return catalog;
    }
    let redacted = |tool: &Tool| {
        let mut definition = tool.definition();
        secrets::redact_definition(&mut definition);
        Some(
            Tool::new(tool.server(), &definition)
                .ok()?
                .with_about(&About::new([&*secrets::redact(tool.about())])),
        )
    };
    Catalog::new(catalog.tools().iter().filter_map(redacted).collect(), &mut Vec::new())
}

/// A query file as examples: each query, for each tool that it lists.
fn examples(text: &str) -> Result<Vec<Example>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let examples = eval::parse_queries(text)?.into_iter().flat_map(|line| {
        line.groups.concat().into_iter().map(move |id| Example { id, query: line.query.clone() })
    });
    Ok(examples.collect())
}

/// The lock at `path`, if there is one. An error is kept as text: it must not stop a server, or an edit.
pub fn read_lock(path: &Path) -> Result<Option<Lock>, String> {
    let lock = path.exists().then(|| files::read_file(path, Lock::parse));
    lock.transpose().map_err(|error| format!("{error:#}"))
}
