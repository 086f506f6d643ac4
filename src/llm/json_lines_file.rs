//! A JSON Lines file that grows as replies arrive, so that a run that is killed can go on.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Serialize;
use serde::de::IgnoredAny;
use toolcrib_gateway::{files, paths};

pub struct JsonLinesFile {
    path: PathBuf,
    text: String,
    /// A second run at the same time would pay for the same work.
    _lock: File,
}

impl JsonLinesFile {
    /// Reads the file, if there is one, and writes nothing.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let hash = blake3::hash(paths::resolved(path).as_os_str().as_encoded_bytes()).to_hex();
        let lock = File::options().write(true).open(paths::state_file(&format!("file-{}.lock", &hash[..16])));
        let lock = lock.with_context(|| format!("cannot lock {}", path.display()))?;
        anyhow::ensure!(
            !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)),
            "another run is adding to {}; wait for it to end, or name another --out",
            path.display()
        );
        anyhow::ensure!(path.is_file() || !path.exists(), "{} is not a file; name one", path.display());
        let text = path.exists().then(|| files::read_file(path, |text| Ok(whole_lines(text)))).transpose()?;
        Ok(Self { path: path.to_owned(), text: text.unwrap_or_default(), _lock: lock })
    }

    /// What is in it. An error names the file.
    pub fn read<T: Default>(&self, parse: impl FnOnce(&str) -> Result<T, String>) -> anyhow::Result<T> {
        let parsed = if self.text.trim().is_empty() { Ok(T::default()) } else { parse(&self.text) };
        parsed.map_err(anyhow::Error::msg).with_context(|| format!("cannot add to {}", self.path.display()))
    }

    /// Writes it anew. That has to come before the first request: it shows that the file can be written, and leaves
    /// it as UTF-8 that ends with a whole line.
    pub fn rewrite(&mut self, change: impl FnOnce(&str) -> String) -> anyhow::Result<()> {
        self.text = change(&self.text);
        paths::write(&self.path, &self.text)
    }

    /// Adds all of `entries` in one write.
    pub fn append(&mut self, entries: &[impl Serialize]) -> anyhow::Result<()> {
        let start = self.text.len();
        for entry in entries {
            self.text += &(serde_json::to_string(entry)? + "\n");
        }
        let file = OpenOptions::new().append(true).open(&self.path);
        file.and_then(|mut file| file.write_all(&self.text.as_bytes()[start..]))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Without a last entry that a crash or a full disk cut short.
fn whole_lines(text: &str) -> String {
    let (earlier, last) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
    let is_cut =
        last.starts_with('{') && serde_json::from_str::<IgnoredAny>(last).is_err_and(|error| error.is_eof());
    if is_cut {
        tracing::warn!("leaving out a last line that is cut short: {}", toolcrib_catalog::text::quoted(last));
    }
    if last.is_empty() || is_cut { earlier.to_owned() } else { format!("{text}\n") }
}
