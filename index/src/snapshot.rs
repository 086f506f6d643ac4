//! Built things on disk, mapped into memory when they are needed again.
//!
//! A snapshot is a folder that is named by a hash of what it was built from. It is written under another
//! name and then renamed, never changed, and checked against its checksums whenever it is opened.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tantivy::directory::{ManagedDirectory, MmapDirectory, OwnedBytes, RamDirectory, TerminatingWrite};
use tantivy::{Directory, Result};
use toolcrib_catalog::Catalog;

use crate::embedding::{Model, Vectors};

/// So many of the last used snapshots stay whatever their size, and older ones while all fit in so many bytes.
const KEPT: (usize, u64) = (8, 256 << 20);
const ONLY_FILE: &str = "data";

/// A folder of snapshots. Any of it may be deleted at any time, and a failure to write only costs time later.
pub struct Snapshots {
    folder: PathBuf,
    build: String,
}

/// The files of one snapshot, in memory or mapped.
pub(crate) struct Files(Box<dyn Directory>);

impl Snapshots {
    /// `build` tells apart the programs that share `folder`, since none can rely on what another built.
    pub fn new(folder: PathBuf, build: String) -> Self {
        Self { folder, build }
    }

    /// The bytes that were stored under `key`.
    pub fn bytes(&self, key: &blake3::Hash) -> Option<OwnedBytes> {
        self.get(key)?.read(ONLY_FILE).ok()
    }

    /// Stores these parts under `key`, one after another.
    pub fn put_bytes(&self, key: &blake3::Hash, parts: &[&[u8]]) {
        let _ = self.put(key, |folder| Files::new(folder.clone()).write(ONLY_FILE, parts));
    }

    /// The vectors that were stored for this catalog and model.
    pub fn vectors(&self, catalog: &Catalog, model: &Model) -> Option<Vectors> {
        Vectors::from_bytes(
            self.bytes(&vectors_key(catalog, model))?,
            catalog.tools().len(),
            model.dimensions(),
        )
    }

    /// Stores a catalog's vectors.
    pub fn put_vectors(&self, catalog: &Catalog, model: &Model, vectors: &Vectors) {
        self.put_bytes(&vectors_key(catalog, model), &[vectors.bytes()]);
    }

    pub(crate) fn get(&self, key: &blake3::Hash) -> Option<Files> {
        let path = self.path(key);
        let files = Files::new(MmapDirectory::open(&path).ok()?);
        if files.are_whole(&path) != Some(true) {
            let _ = fs::remove_dir_all(&path);
            return None;
        }
        let _ = File::open(&path).and_then(|folder| folder.set_modified(SystemTime::now()));
        Some(files)
    }

    pub(crate) fn put_all(&self, key: &blake3::Hash, files: &RamDirectory) {
        let _ = self.put(key, |folder| files.persist(folder));
    }

    fn put(&self, key: &blake3::Hash, write: impl FnOnce(&MmapDirectory) -> Result<()>) -> Result<()> {
        fs::create_dir_all(&self.folder)?;
        let draft = tempfile::tempdir_in(&self.folder)?;
        write(&MmapDirectory::open(draft.path())?)?;
        let _ = fs::remove_dir_all(self.path(key));
        fs::rename(draft.path(), self.path(key))?;
        Ok(self.drop_oldest()?)
    }

    /// Drafts that a kill left behind grow old and go too.
    fn drop_oldest(&self) -> std::io::Result<()> {
        let mut snapshots: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        snapshots.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|m| m.modified()).ok()));
        let mut bytes = 0;
        for (newer, snapshot) in snapshots.iter().enumerate() {
            let files = fs::read_dir(snapshot.path()).into_iter().flatten().flatten();
            bytes += files.flat_map(|file| file.metadata()).map(|file| file.len()).sum::<u64>();
            if newer >= KEPT.0 && bytes > KEPT.1 {
                let _ = fs::remove_dir_all(snapshot.path());
            }
        }
        Ok(())
    }

    fn path(&self, key: &blake3::Hash) -> PathBuf {
        let hash = blake3::keyed_hash(key.as_bytes(), self.build.as_bytes());
        self.folder.join(&hash.to_hex()[..32])
    }
}

fn vectors_key(catalog: &Catalog, model: &Model) -> blake3::Hash {
    blake3::keyed_hash(catalog.fingerprint().as_bytes(), model.fingerprint().as_bytes())
}

impl Files {
    pub(crate) fn new(directory: impl Directory) -> Self {
        Self(Box::new(directory))
    }

    pub(crate) fn directory(&self) -> Box<dyn Directory> {
        self.0.box_clone()
    }

    pub(crate) fn read(&self, name: &str) -> Result<OwnedBytes> {
        Ok(self.with_checksums()?.open_read(name.as_ref())?.read_bytes()?)
    }

    pub(crate) fn write(&self, name: &str, parts: &[&[u8]]) -> Result<()> {
        let mut file = self.with_checksums()?.open_write(name.as_ref())?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        Ok(file.terminate()?)
    }

    /// tantivy's two JSON files have no checksum. They only name the others, so damage to them fails a read.
    fn are_whole(&self, path: &Path) -> Option<bool> {
        let checked = self.with_checksums().ok()?;
        let names = fs::read_dir(path).ok()?.flatten().map(|file| PathBuf::from(file.file_name()));
        let mut summed = names.filter(|name| name.extension().is_none_or(|ending| ending != "json"));
        Some(summed.all(|name| checked.validate_checksum(&name).is_ok_and(|whole| whole)))
    }

    fn with_checksums(&self) -> Result<ManagedDirectory> {
        ManagedDirectory::wrap(self.directory())
    }
}
