//! The definition files that a command was given, read once or watched.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow};
use toolcrib_catalog::text::counted;
use toolcrib_catalog::{Catalog, Source};

/// Polling works on every file system, and through the renames with which editors save.
const POLL: Duration = Duration::from_millis(250);

/// Reads `sources` and logs what was skipped.
pub fn load(sources: &[Source]) -> anyhow::Result<Catalog> {
    let loaded = toolcrib_catalog::read_with(sources, Some(&crate::snapshots::ParsedFiles))?;
    warn(&loaded.warnings);
    Ok(loaded.catalog)
}

/// Puts warnings in the log.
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
    made: SystemTime,
    seen: Option<Vec<(PathBuf, Stamp)>>,
}

/// When a file was written and how long it is, if it exists.
type Stamp = Option<(SystemTime, u64)>;

impl Watcher {
    /// Make it before reading the files, so that no change falls between the two.
    pub fn start() -> Self {
        // File times come from a coarser clock.
        Self { made: SystemTime::now() - Duration::from_millis(20), seen: None }
    }

    /// Whether `files` differ from the last time or, the first time, were written since it was made.
    pub fn changed(&mut self, files: Vec<PathBuf>) -> bool {
        let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let now: Vec<_> = files.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        let changed = self.seen.as_ref().map_or_else(
            || now.iter().any(|(_, stamp)| stamp.is_none_or(|(modified, _)| modified >= self.made)),
            |seen| *seen != now,
        );
        self.seen = Some(now);
        changed
    }
}

/// "1,119 tools on 37 servers".
pub fn size(catalog: &Catalog) -> String {
    format!("{} on {}", counted(catalog.tools().len(), "tool"), counted(catalog.servers().len(), "server"))
}

/// Waits until it is time to look at the files again.
pub async fn next_poll() {
    // The runtime may have shut down during the last look, which blocks. A timer would panic, and this ends the task.
    tokio::task::yield_now().await;
    tokio::time::sleep(POLL).await;
}
