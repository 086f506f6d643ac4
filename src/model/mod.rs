//! Getting the embedding model, and a catalog's vectors from it.

mod hub;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, bail};
use toolcrib_catalog::{Tool, text};
use toolcrib_index::{Model, VectorCache, Vectors};

use crate::{paths, terminal};

const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
/// Fewer vectors than this are done before a message could be read.
const WORTH_MENTIONING: usize = 200;

/// Which model ranks by meaning, if any.
#[derive(Clone, Debug, clap::Args)]
pub struct Choice {
    /// Use words alone, with no embedding model
    #[arg(long, env = "TOOLCRIB_LEXICAL", value_parser = clap::builder::FalseyValueParser::new())]
    pub lexical: bool,

    /// A Hugging Face name or a local folder [default: Xenova/all-MiniLM-L6-v2]
    #[arg(long, env = "TOOLCRIB_EMBEDDING_MODEL", value_name = "MODEL")]
    pub embedding_model: Option<String>,
}

impl Choice {
    /// Loads the model, downloading it if need be. Doing without the default one is only a warning, but a
    /// model that the user named has to work.
    pub fn load(&self) -> anyhow::Result<Option<Arc<Model>>> {
        if self.lexical {
            return Ok(None);
        }
        match self.embedding_model.as_deref().filter(|name| !name.is_empty()) {
            Some(name) => Ok(Some(load(name)?)),
            None => Ok(load(DEFAULT_MODEL).inspect_err(warn_lexical).ok()),
        }
    }
}

/// Says why there will be no ranking by meaning.
pub fn warn_lexical(error: &anyhow::Error) {
    tracing::warn!("using words alone, without the embedding model (--lexical hides this): {error:#}");
}

fn load(name: &str) -> anyhow::Result<Arc<Model>> {
    if Path::new(name).is_dir() {
        return load_folder(Path::new(name));
    }
    let Some(repository) = hub::Repository::new(name) else {
        bail!(
            "the embedding model {} is neither a folder nor a Hugging Face name such as {DEFAULT_MODEL}",
            text::quoted(name)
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
    let folder = repository.download().with_context(|| format!("cannot download {name}"))?;
    load_folder(&folder)
}

fn load_folder(folder: &Path) -> anyhow::Result<Arc<Model>> {
    let model = Model::load(folder)?;
    tracing::debug!("loaded the model in {}", folder.display());
    Ok(Arc::new(model))
}

/// The vectors of `tools`, through the cache and with a progress bar. `None` if `wanted` turns false.
pub fn embed(
    tools: &[Tool],
    model: &Model,
    wanted: impl Fn() -> bool + Sync,
) -> anyhow::Result<Option<Vectors>> {
    let folder = paths::cache().join("embeddings");
    let mut cache = VectorCache::open(&folder, model);
    let bar = OnceLock::new();
    let vectors = Vectors::embed(tools, model, cache.as_mut().ok(), &|done, total| {
        if total >= WORTH_MENTIONING {
            let start = || {
                tracing::info!("embedding {}; the next run will reuse them", text::counted(total, "tool"));
                terminal::progress_bar("embedding", "{human_pos}/{human_len}", total as u64)
            };
            bar.get_or_init(start).set_position(done as u64);
        }
        if wanted() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    drop(bar);
    let problem =
        cache.map_or_else(|error| Some(format!("{}: {error}", folder.display())), |c| c.write_error());
    if let Some(problem) = problem {
        tracing::warn!("cannot cache embeddings in {problem}; set TOOLCRIB_CACHE_DIR to a writable folder");
    }
    Ok(vectors)
}
