//! What a command works on: definition files, a config and a prune plan, read together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolcrib_audit::lock::Lock;
use toolcrib_audit::prune::Plan;
use toolcrib_catalog::{Catalog, Source};

use crate::config::Config;
use crate::{secrets, sources};

/// The paths, as given on the command line.
#[derive(Clone, Default)]
pub struct Setup {
    pub sources: Vec<Source>,
    pub config: Option<PathBuf>,
    /// Replaces the config's own.
    pub plan: Option<PathBuf>,
}

/// What was in them.
pub struct Loaded {
    /// Empty if there is none.
    pub config: Arc<Config>,
    /// The tools of the definition files.
    pub files: Catalog,
    pub plan: Option<Plan>,
    /// The lock beside the config, or why it cannot be read.
    pub lock: Result<Option<Lock>, String>,
}

impl Setup {
    pub fn load(&self) -> anyhow::Result<Loaded> {
        let loaded = self.load_without_plan()?;
        let plan = self.plan.as_ref().or(loaded.config.plan.as_ref());
        Ok(Loaded { plan: plan.map(|path| sources::read_file(path, Plan::parse)).transpose()?, ..loaded })
    }

    pub fn load_without_plan(&self) -> anyhow::Result<Loaded> {
        let config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        secrets::add(&config.secrets);
        let files = sources::load(&[&self.sources[..], &config.sources].concat())?;
        let lock = self.config.as_ref().map_or(Ok(None), |_| read_lock(&config.lock_path()));
        Ok(Loaded { config: Arc::new(config), files, lock, plan: None })
    }

    /// Everything that [`Self::load`] reads, given the config as it was last read.
    pub fn paths(&self, config: &Config) -> Vec<PathBuf> {
        let files =
            self.sources.iter().chain(&config.sources).flat_map(|source| source.files().unwrap_or_default());
        let lock = self.config.as_ref().map(|_| config.lock_path()).filter(|lock| lock.exists());
        files.chain([&self.config, &lock, &self.plan, &config.plan].into_iter().flatten().cloned()).collect()
    }
}

/// The lock at `path`, if there is one. An error is kept as text: it must not stop a server, or an edit.
pub fn read_lock(path: &Path) -> Result<Option<Lock>, String> {
    let lock = path.exists().then(|| sources::read_file(path, Lock::parse));
    lock.transpose().map_err(|error| format!("{error:#}"))
}
