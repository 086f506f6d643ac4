//! Getting the embedding model, and a catalog's vectors from it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, bail};
use toolcrib_catalog::{Catalog, text};
use toolcrib_index::{
    DEFAULT_MODEL, Example, Index, Model, ModelError, Phrasebook, Progress, Settings, Tuning, VectorCache,
    Vectors,
};

use super::hub;
use super::progress::{ProgressUnit, ShowProgress};
use crate::{paths, snapshots};

/// Fewer vectors than this are done before a message could be read.
const WORTH_MENTIONING: usize = 200;

/// Which model ranks by meaning, if any. The default is the default model.
#[derive(Clone, Default)]
pub struct ModelChoice {
    /// Use words alone, with no model.
    pub lexical: bool,
    /// Rank without the built-in phrasebook.
    pub no_phrasebook: bool,
    /// A Hugging Face name or a local folder.
    pub name: Option<String>,
    /// In place of what its files say.
    pub settings: Settings,
    /// Shows how far a download or an embedding has come.
    pub show_progress: Option<ShowProgress>,
}

impl ModelChoice {
    /// Loads the model, downloading it if need be. Doing without the default one is only a warning, but a
    /// model that the user named has to work.
    pub fn load(&self) -> anyhow::Result<Option<Arc<Model>>> {
        if self.lexical {
            return Ok(None);
        }
        match self.name.as_deref().filter(|name| !name.is_empty()) {
            Some(name) => Ok(Some(load(name, self)?)),
            None => Ok(load(DEFAULT_MODEL.name, self).inspect_err(warn_lexical).ok()),
        }
    }

    /// A catalog's vectors, through the caches and with a progress bar. `None` if `wanted` turns false.
    pub fn embed(
        &self,
        catalog: &Catalog,
        model: &Model,
        wanted: impl Fn() -> bool + Sync,
    ) -> anyhow::Result<Option<Vectors>> {
        let snapshots = snapshots::snapshots_for(catalog);
        if let Some(vectors) = snapshots.and_then(|snapshots| snapshots.vectors(catalog, model)) {
            return Ok(Some(vectors));
        }
        let embed = |cache: Option<&mut _>, progress: Progress| {
            Vectors::embed(catalog.tools(), model, cache, progress)
        };
        let vectors = self.through_cache(model, "tool", wanted, embed)?;
        if let Some((snapshots, vectors)) = snapshots.zip(vectors.as_ref()) {
            snapshots.put_vectors(catalog, model, vectors);
        }
        Ok(vectors)
    }

    /// `index`, ranking by meaning too. `None` if `wanted` turns false.
    pub fn with_meaning(
        &self,
        index: &Index,
        model: &Arc<Model>,
        wanted: impl Fn() -> bool + Sync,
    ) -> anyhow::Result<Option<Index>> {
        let Some(vectors) = self.embed(index.catalog(), model, wanted)? else { return Ok(None) };
        let index = index.with_vectors(model.clone(), vectors);
        Ok(Some(match self.phrasebook(model)? {
            Some(book) => index.with_phrasebook(&book, snapshots::snapshots_for(index.catalog())),
            None => index,
        }))
    }

    /// The phrasebook as `model` reads it, unless it is switched off.
    pub fn phrasebook(&self, model: &Model) -> anyhow::Result<Option<Phrasebook>> {
        if self.no_phrasebook {
            return Ok(None);
        }
        let embed = |cache: Option<&mut _>, progress: Progress| Phrasebook::embed(model, cache, progress);
        match Phrasebook::built_in(model) {
            None => self.through_cache(model, "phrasebook text", || true, embed),
            built_in => Ok(built_in),
        }
    }

    /// Runs `embed` with the cache of vectors and a progress bar. `noun` is what it embeds.
    fn through_cache<T>(
        &self,
        model: &Model,
        noun: &str,
        wanted: impl Fn() -> bool + Sync,
        embed: impl FnOnce(Option<&mut VectorCache>, Progress) -> Result<T, ModelError>,
    ) -> anyhow::Result<T> {
        let folder = paths::cache_folder("embeddings");
        let mut cache = VectorCache::open(&folder, model);
        let bar = OnceLock::new();
        let embedded = embed(cache.as_mut().ok(), &|done, total| {
            if total >= WORTH_MENTIONING {
                let start = || {
                    tracing::info!("embedding {}; the next run will reuse them", text::counted(total, noun));
                    self.show_progress.map(|show| show("embedding", ProgressUnit::Items, total as u64))
                };
                bar.get_or_init(start).iter().for_each(|bar| bar(done as u64));
            }
            if wanted() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        drop(bar);
        let problem =
            cache.map_or_else(|error| Some(format!("{}: {error}", folder.display())), |c| c.write_error());
        if let Some(problem) = problem {
            tracing::warn!(
                "cannot cache embeddings in {problem}; set TOOLCRIB_CACHE_DIR to a writable folder"
            );
        }
        Ok(embedded)
    }
}

/// Says why there will be no ranking by meaning.
pub(super) fn warn_lexical(error: &anyhow::Error) {
    tracing::warn!("using words alone, without the embedding model (--lexical hides this): {error:#}");
}

fn load(name: &str, choice: &ModelChoice) -> anyhow::Result<Arc<Model>> {
    let load_folder = |folder: &Path| {
        let model = Model::load(folder, &choice.settings)?;
        tracing::debug!("loaded the model in {}", folder.display());
        anyhow::Ok(Arc::new(model))
    };
    if Path::new(name).is_dir() {
        return load_folder(Path::new(name));
    }
    let Some(repository) = hub::Repository::new(name) else {
        bail!(
            "the embedding model {} is neither a folder nor a Hugging Face name such as {}",
            text::quoted(name),
            DEFAULT_MODEL.name
        );
    };
    if let Some(model) = repository.cached().and_then(|folder| load_folder(&folder).ok()) {
        return Ok(model);
    }
    // Whoever held the lock may have fetched it. If it still does not load, it is missing or damaged.
    let _lock = repository
        .lock()
        .with_context(|| format!("cannot store {name}; set HF_HOME to a writable folder"))?;
    if let Some(model) = repository.cached().and_then(|folder| load_folder(&folder).ok()) {
        return Ok(model);
    }
    let folder =
        repository.download(choice.show_progress).with_context(|| format!("cannot download {name}"))?;
    load_folder(&folder)
}

/// Where the vectors of examples are kept.
pub fn examples_cache() -> PathBuf {
    paths::cache_folder("examples")
}

/// `index` with the user's tuning and the learned examples, which yield to the user's own.
pub fn tune(index: &Index, mut tuning: Tuning, learned: &[Example]) -> anyhow::Result<Index> {
    tuning.examples.splice(..0, learned.iter().cloned());
    let model = index.model().filter(|_| !tuning.examples.is_empty());
    let mut cache = model.and_then(|model| VectorCache::open(&examples_cache(), model).ok());
    Ok(index.tuned(&tuning, cache.as_mut())?)
}
