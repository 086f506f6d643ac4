//! `audit --fix` and `--diff`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use toolcrib_audit::fix::{Fix, Fixes};
use toolcrib_audit::tax::ChatModel;
use toolcrib_catalog::{Catalog, Overrides, text};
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
    /// The file to fix takes the place of other overrides, so it has to have their entries. If it is new, it starts
    /// as a copy of them.
    pub fn load(&self, inputs: &Inputs) -> anyhow::Result<LoadedInputs> {
        let Some(path) = &self.fix else { return inputs.load() };
        let read = |path: &Path| files::read_file(path, Overrides::parse);
        let is_started = path.metadata().is_ok_and(|file| file.len() > 0);
        let own = is_started.then(|| read(path)).transpose()?;
        let config = inputs.config.as_deref().map(Config::load).transpose()?;
        let named = inputs.overrides.clone().or(config.and_then(|config| config.overrides));
        let Some(other) = named.filter(|other| paths::resolved(other) != paths::resolved(path)) else {
            return inputs.load_with(own.unwrap_or_default());
        };
        let in_force = read(&other)?;
        if let Some(id) = own.as_ref().and_then(|own| in_force.entry_missing_from(own)) {
            let (path, other, id) = (path.display(), other.display(), text::quoted(id));
            bail!("{path} lacks the override of {id} in {other}; give --fix {other}, or --overrides {path}");
        }
        inputs.load_with(own.unwrap_or(in_force))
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
            Some((&fixes.last()?.fixed, format!("on {}, {}.", model.name, summaries.join("; "))))
        });
        let text = overrides.with_fixes(catalog.tools(), &Vec::from_iter(entries));
        let text = text
            .map_err(|cause| anyhow!(cause))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let is_unchanged = fixes.is_empty() && toolcrib_catalog::read_text(path).is_ok_and(|old| old == text);
        if is_unchanged { Ok(()) } else { paths::write(path, &text) }
    }
}
