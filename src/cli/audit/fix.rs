//! `audit --fix` and `--diff`

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use toolcrib_audit::fix::{Fix, Fixes};
use toolcrib_audit::tax::ChatModel;
use toolcrib_catalog::{Catalog, Overrides};
use toolcrib_gateway::config::Config;
use toolcrib_gateway::registry::{Inputs, LoadedInputs};
use toolcrib_gateway::{files, paths};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Fixes")]
pub(super) struct FixArgs {
    /// Add the safe fixes to this file of overrides, and audit the result
    #[arg(long, value_name = "FILE", group = "fixing")]
    pub fix: Option<PathBuf>,

    /// Show what --fix would change, and write nothing
    #[arg(long, group = "fixing")]
    pub diff: bool,

    /// Include the fixes that narrow the arguments or remove words, such as an enum taken from prose
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
}

impl FixArgs {
    /// The file to fix takes the place of other overrides. If it is new, it starts as a copy of them.
    pub fn load(&self, inputs: &Inputs) -> anyhow::Result<LoadedInputs> {
        let Some(path) = &self.fix else { return inputs.load() };
        let is_started = path.metadata().is_ok_and(|file| file.len() > 0);
        let config = inputs.config.as_deref().map(Config::load).transpose()?;
        let named = inputs.overrides.clone().or(config.and_then(|config| config.overrides));
        let other = named.filter(|other| paths::resolved(other) != paths::resolved(path));
        if let Some(other) = other.as_ref().filter(|_| is_started) {
            tracing::warn!("{} is applied in place of {}", path.display(), other.display());
        }
        let start = if is_started { Some(path) } else { other.as_ref() };
        let overrides = start.map(|start| files::read_file(start, Overrides::parse)).transpose()?;
        inputs.load_with(overrides.unwrap_or_default())
    }

    /// Whether such a fix was asked for.
    pub fn takes(&self, fix: &Fix) -> bool {
        fix.is_safe || self.unsafe_fixes
    }

    /// Those that were, in the order in which they apply.
    pub fn chosen(&self, fixes: &Fixes) -> Vec<Fix> {
        fixes.safe.iter().chain(&fixes.not_safe).filter(|fix| self.takes(fix)).cloned().collect()
    }

    /// Adds `fixes` of `catalog` to the file, which held `overrides`.
    pub fn write(
        &self,
        overrides: &Overrides,
        catalog: &Catalog,
        fixes: &[Fix],
        model: &ChatModel,
    ) -> anyhow::Result<()> {
        let Some(path) = &self.fix else { return Ok(()) };
        let mut by_tool = HashMap::<_, Vec<_>>::new();
        fixes.iter().for_each(|fix| by_tool.entry(fix.tool.as_str()).or_default().push(fix));
        let entries = catalog.tools().iter().filter_map(|tool| {
            let fixes = by_tool.get(tool.id())?;
            let summaries = Vec::from_iter(fixes.iter().map(|fix| crate::report::fixes::summary(fix)));
            Some((&fixes.last()?.fixed, format!("On {}: {}.", model.name, summaries.join("; "))))
        });
        let text = overrides.with_fixes(catalog.tools(), &Vec::from_iter(entries));
        let text = text
            .map_err(|cause| anyhow!(cause))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let is_unchanged = fixes.is_empty() && toolcrib_catalog::read_text(path).is_ok_and(|old| old == text);
        if is_unchanged { Ok(()) } else { paths::write(path, &text) }
    }
}
