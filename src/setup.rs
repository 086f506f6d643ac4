//! What a command works on: definition files, a config and a prune plan, read together.

use std::path::PathBuf;
use std::sync::Arc;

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
        Ok(Loaded { config: Arc::new(config), files, plan: None })
    }

    /// Everything that [`Self::load`] reads, given the config as it was last read.
    pub fn paths(&self, config: &Config) -> Vec<PathBuf> {
        let files =
            self.sources.iter().chain(&config.sources).flat_map(|source| source.files().unwrap_or_default());
        files.chain([&self.config, &self.plan, &config.plan].into_iter().flatten().cloned()).collect()
    }
}
