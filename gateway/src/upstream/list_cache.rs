//! Each upstream's last lists, on disk, so that a start need not wait for a child or even start one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::listing::{Listing, OtherLists};
use crate::config::{Endpoint, Launch};
use crate::paths;
use crate::protocol::Capabilities;

/// An older list is still served, but is fetched again in the background.
const FRESH_FOR: Duration = Duration::from_hours(12);

#[derive(Serialize, Deserialize)]
struct Stored {
    saved: SystemTime,
    /// When the files on its command line last changed, which is how a rebuilt server shows.
    program: Vec<Option<SystemTime>>,
    listing: Arc<Listing>,
    other_lists: Option<Arc<OtherLists>>,
}

pub(super) struct CachedLists {
    pub listing: Listing,
    pub other_lists: Option<OtherLists>,
    pub age: Duration,
    pub is_fresh: bool,
}

/// A server may list more for a client that can do more, so the lists are kept by what it was `offered`. The
/// newer of those and of the fullest will do. A file that is damaged or of another version is no list.
pub(super) fn load(launch: &Launch, offered: Capabilities) -> Option<CachedLists> {
    let endpoint = launch.endpoint.as_ref().ok()?;
    let read = |offered| serde_json::from_slice::<Stored>(&std::fs::read(path(endpoint, offered)).ok()?).ok();
    let stored =
        [Capabilities::ALL, offered].into_iter().filter_map(read).max_by_key(|stored| stored.saved)?;
    let age = stored.saved.elapsed().unwrap_or(FRESH_FOR);
    Some(CachedLists {
        is_fresh: age < FRESH_FOR && stored.program == program(endpoint) && stored.other_lists.is_some(),
        listing: Arc::unwrap_or_clone(stored.listing),
        other_lists: stored.other_lists.map(Arc::unwrap_or_clone),
        age,
    })
}

pub(super) fn save(
    launch: &Launch,
    offered: Capabilities,
    listing: Arc<Listing>,
    other_lists: Option<Arc<OtherLists>>,
) {
    let Ok(endpoint) = &launch.endpoint else { return };
    let stored = Stored { saved: SystemTime::now(), program: program(endpoint), listing, other_lists };
    let path = path(endpoint, offered);
    if let Err(error) = paths::write_atomically(&path, |file| file.write_all(&serde_json::to_vec(&stored)?)) {
        tracing::warn!("cannot cache a tool list in {}: {error}", path.display());
    }
}

/// Removes every list of the server, as when one turns out to hold a secret.
pub(super) fn remove(launch: &Launch) {
    let Ok(key) = launch.endpoint.as_ref().map(key) else { return };
    for file in paths::cache_folder("lists").read_dir().into_iter().flatten().flatten() {
        if file.file_name().to_string_lossy().starts_with(&key) {
            let _ = std::fs::remove_file(file.path());
        }
    }
}

/// A hash of all that tells one server from another. The environment and headers may be secret.
pub(super) fn key(endpoint: &Endpoint) -> String {
    let files: Vec<_> = files(endpoint).into_iter().filter_map(|file| file.canonicalize().ok()).collect();
    blake3::hash(format!("{}{files:?}", serde_json::json!(endpoint)).as_bytes()).to_hex()[..32].to_owned()
}

fn path(endpoint: &Endpoint, offered: Capabilities) -> PathBuf {
    let offered = blake3::hash(offered.to_json().to_string().as_bytes()).to_hex();
    paths::cache_folder("lists").join(format!("{}.{}.v2.json", key(endpoint), &offered[..8]))
}

fn program(endpoint: &Endpoint) -> Vec<Option<SystemTime>> {
    files(endpoint).iter().map(|file| file.metadata().and_then(|file| file.modified()).ok()).collect()
}

fn files(endpoint: &Endpoint) -> Vec<PathBuf> {
    let Endpoint::Stdio { command, args, cwd, .. } = endpoint else { return Vec::new() };
    let folder = cwd.as_deref().unwrap_or(Path::new("."));
    std::iter::once(command).chain(args).map(|word| folder.join(word)).filter(|path| path.is_file()).collect()
}
