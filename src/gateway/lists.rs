//! Each upstream's last tool list, on disk, so that a start need not wait for a child or even start one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::connection::Listing;
use crate::config::{Launch, Transport};
use crate::paths;

/// An older list is still served, but is fetched again in the background.
const FRESH_FOR: Duration = Duration::from_secs(12 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Stored<L> {
    saved: SystemTime,
    /// When the files on its command line last changed, which is how a rebuilt server shows.
    program: Vec<Option<SystemTime>>,
    listing: L,
}

/// The list, and whether it is fresh. A file that is damaged or of another version is no list.
pub(super) fn load(launch: &Launch) -> Option<(Listing, bool)> {
    let transport = launch.transport.as_ref().ok()?;
    let stored: Stored<Listing> = serde_json::from_slice(&std::fs::read(path(transport)).ok()?).ok()?;
    let fresh =
        stored.saved.elapsed().is_ok_and(|age| age < FRESH_FOR) && stored.program == program(transport);
    Some((stored.listing, fresh))
}

pub(super) fn save(launch: &Launch, listing: &Listing) {
    let Ok(transport) = &launch.transport else { return };
    let stored = Stored { saved: SystemTime::now(), program: program(transport), listing };
    let path = path(transport);
    if let Err(error) = paths::write_atomically(&path, |file| file.write_all(&serde_json::to_vec(&stored)?)) {
        tracing::warn!("cannot cache a tool list in {}: {error}", path.display());
    }
}

/// Named by a hash of all that could change the list. The environment and headers may be secret.
pub(super) fn path(transport: &Transport) -> PathBuf {
    let files: Vec<_> = files(transport).into_iter().filter_map(|file| file.canonicalize().ok()).collect();
    let hash = blake3::hash(format!("{}{files:?}", serde_json::json!(transport)).as_bytes());
    paths::cache_folder("lists").join(format!("{}.v1.json", &hash.to_hex()[..32]))
}

fn program(transport: &Transport) -> Vec<Option<SystemTime>> {
    files(transport).iter().map(|file| file.metadata().and_then(|file| file.modified()).ok()).collect()
}

fn files(transport: &Transport) -> Vec<PathBuf> {
    let Transport::Stdio { command, args, cwd, .. } = transport else { return Vec::new() };
    let folder = cwd.as_deref().unwrap_or(Path::new("."));
    std::iter::once(command).chain(args).map(|word| folder.join(word)).filter(|path| path.is_file()).collect()
}
