//! Each server's last fault, on disk: `status` starts servers of its own, and cannot ask a running gateway.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::fault::Fault;
use super::list_cache;
use crate::config::Launch;
use crate::paths;

const SHOWN_FOR: Duration = Duration::from_hours(24);

/// `fault` has been redacted. One that a login ends is not worth showing later.
pub(super) fn save(launch: &Launch, fault: &Fault) {
    if let Some(path) = path(launch).filter(|_| !fault.needs_login) {
        let _ = paths::write_atomically(&path, |file| {
            file.write_all(&serde_json::to_vec(&(SystemTime::now(), fault))?)
        });
    }
}

/// The fault, and how long ago it was.
pub(super) fn load(launch: &Launch) -> Option<(Fault, Duration)> {
    let (at, fault): (SystemTime, Fault) =
        serde_json::from_slice(&std::fs::read(path(launch)?).ok()?).ok()?;
    Some((fault, at.elapsed().ok().filter(|age| *age < SHOWN_FOR)?))
}

fn path(launch: &Launch) -> Option<PathBuf> {
    Some(paths::cache_folder("faults").join(list_cache::key(launch.endpoint.as_ref().ok()?)))
}
