//! The definition files that a command was given, read once or watched.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow};
use toolcrib_audit::prune::Plan;
use toolcrib_catalog::text::counted;
use toolcrib_catalog::{Catalog, Source};

/// Polling works on every file system, and through the renames with which editors save.
const POLL: Duration = Duration::from_millis(250);

/// Reads `sources` and logs what was skipped.
pub fn load(sources: &[Source]) -> anyhow::Result<Catalog> {
    let loaded = toolcrib_catalog::read(sources)?;
    warn(&loaded.warnings);
    Ok(loaded.catalog)
}

/// Reads the plan at `path`, if there is one, and leaves out what it drops.
pub fn apply_plan(path: Option<&Path>, catalog: Catalog) -> anyhow::Result<Catalog> {
    let Some(path) = path else { return Ok(catalog) };
    let mut warnings = Vec::new();
    let catalog = read_file(path, Plan::parse)?.apply(catalog, &mut warnings);
    warn(&warnings);
    Ok(catalog)
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
}

/// Reads one of the user's text files and parses it. An error names the file.
pub fn read_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, String>) -> anyhow::Result<T> {
    let read = || parse(&toolcrib_catalog::read_text(path)?);
    read().map_err(|cause| anyhow!(cause)).with_context(|| format!("cannot read {}", path.display()))
}

/// Notices when files are changed, added or removed.
pub struct Watcher {
    sources: Vec<Source>,
    plan: Option<PathBuf>,
    seen: Vec<(PathBuf, Option<(SystemTime, u64)>)>,
}

impl Watcher {
    /// Make it before reading the files, so that no change falls between the two.
    pub fn new(sources: &[Source], plan: Option<&Path>) -> Self {
        let mut watcher = Self { sources: sources.to_vec(), plan: plan.map(Into::into), seen: Vec::new() };
        watcher.changed();
        watcher
    }

    /// Hands over each new catalog from another thread. One that cannot be read is only reported.
    pub fn spawn(mut self, reload: impl Fn(Catalog) -> anyhow::Result<()> + Send + 'static) {
        // Standard input cannot be read a second time.
        if self.sources.iter().any(Source::is_stdin) {
            return;
        }
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(POLL);
                if self.changed()
                    && let Err(error) = load(&self.sources)
                        .and_then(|catalog| apply_plan(self.plan.as_deref(), catalog))
                        .and_then(&reload)
                {
                    tracing::warn!("keeping the last good catalog: {error:#}");
                }
            }
        });
    }

    fn changed(&mut self) -> bool {
        let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let files = self.sources.iter().flat_map(|source| source.files().unwrap_or_default());
        let now: Vec<_> = files.chain(self.plan.clone()).map(|path| (path.clone(), stamp(&path))).collect();
        std::mem::replace(&mut self.seen, now) != self.seen
    }
}

/// "1,119 tools on 37 servers".
pub fn size(catalog: &Catalog) -> String {
    format!("{} on {}", counted(catalog.tools().len(), "tool"), counted(catalog.servers().len(), "server"))
}
