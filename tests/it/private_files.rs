//! The cache, the state and the lock are the user's alone.

#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::upstream::CONFIG;
use crate::support::{Sandbox, tool};

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    sandbox.path(name).metadata().unwrap().permissions().mode() & 0o7777
}

fn set_mode(sandbox: &Sandbox, name: &str, mode: u32) {
    std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(mode)).unwrap();
}

/// Writes to the cache and to the state, and makes the lock.
fn use_folders(sandbox: &Sandbox) {
    let desk = sandbox.upstream("desk", json!({"tools": [tool("echo", "")]}));
    sandbox.config(CONFIG, &desk.toml()).run(&["lock", "--config", CONFIG]).ok();
    sandbox.run(&["token", "list", "--config", CONFIG]).ok();
}

#[test]
fn new_files_are_private_and_so_are_those_that_were_left_open() {
    let sandbox = Sandbox::new();
    let folders = [".cache", ".cache/lists", ".state"];
    let files = [".state/tokens.lock", "toolcrib.lock"];
    for _ in 0..2 {
        use_folders(&sandbox);
        assert_eq!(folders.map(|name| mode(&sandbox, name)), [0o700; 3]);
        assert_eq!(files.map(|name| mode(&sandbox, name)), [0o600; 2]);
        folders.iter().for_each(|name| set_mode(&sandbox, name, 0o755));
        files.iter().for_each(|name| set_mode(&sandbox, name, 0o644));
    }
}

#[test]
fn a_shared_folder_keeps_its_mode_and_only_toolcribs_entries_are_closed() {
    let sandbox = Sandbox::new();
    sandbox.write(".cache/snapshots/old", "").write(".state/notes.txt", "");
    let before = [(".cache", 0o1777), (".state", 0o755), (".state/notes.txt", 0o644)];
    before.iter().for_each(|&(name, mode)| set_mode(&sandbox, name, mode));
    set_mode(&sandbox, ".cache/snapshots", 0o755);
    use_folders(&sandbox);
    assert_eq!(before.map(|(name, _)| (name, mode(&sandbox, name))), before);
    let own = [".cache/snapshots", ".cache/lists", ".state/tokens.lock"];
    assert_eq!(own.map(|name| mode(&sandbox, name)), [0o700, 0o700, 0o600]);
}
