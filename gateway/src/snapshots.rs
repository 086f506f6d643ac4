//! Parsed files, indexes and vectors through their snapshots, which is what makes a second start quick.

use std::sync::{Arc, LazyLock};

use toolcrib_catalog::{Catalog, Memo};
use toolcrib_index::{Index, IndexError, Snapshots};

use crate::paths;
use crate::secrets::{is_catalog_clean, is_clean};

/// A smaller catalog is indexed while the tokenizer is still loading.
const LEAST_TOOLS: usize = 500;

/// The program's own file stands for its version, so no change to the code can meet a stale snapshot.
static SNAPSHOTS: LazyLock<Option<Snapshots>> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(std::fs::metadata).ok()?;
    let build = format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok()?);
    Some(Snapshots::new(paths::cache_folder("snapshots"), build))
});

/// The snapshots, if `catalog` is worth one. A short secret may be left in a name, and must reach no cache.
pub fn snapshots_for(catalog: &Catalog) -> Option<&'static Snapshots> {
    SNAPSHOTS.as_ref().filter(|_| catalog.tools().len() >= LEAST_TOOLS && is_catalog_clean(catalog))
}

/// The words and names of `catalog`.
pub fn index(catalog: Catalog) -> Result<Index, IndexError> {
    match snapshots_for(&catalog) {
        Some(snapshots) => Index::open(Arc::new(catalog), snapshots),
        None => Index::build(Arc::new(catalog)),
    }
}

/// Remembers what definition files were parsed into.
pub struct ParsedFiles;

impl Memo for ParsedFiles {
    fn recall(&self, key: &blake3::Hash) -> Option<Box<dyn AsRef<[u8]>>> {
        Some(Box::new(SNAPSHOTS.as_ref()?.bytes(key)?))
    }

    fn remember(&self, key: &blake3::Hash, text: String) {
        if let Some(snapshots) = SNAPSHOTS.as_ref().filter(|_| is_clean(&text)) {
            snapshots.put_bytes(key, &[text.as_bytes()]);
        }
    }
}
