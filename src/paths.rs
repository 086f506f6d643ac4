//! Where toolcrib keeps things.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use directories::BaseDirs;

/// A path from the environment. An empty variable counts as unset.
pub fn from_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The user's home folder, or the temporary folder for an account that has none.
pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(std::env::temp_dir)
}

/// Holds only what can be computed again.
pub fn cache() -> PathBuf {
    from_env("TOOLCRIB_CACHE_DIR").unwrap_or_else(|| under(BaseDirs::cache_dir))
}

/// Holds the user's `toolcrib.toml`.
pub fn config() -> PathBuf {
    under(BaseDirs::config_dir)
}

/// Holds what cannot be computed again, such as logins. It is created, for the user alone, if it is missing;
/// a failure to do so shows when a file in it is opened.
pub fn state() -> PathBuf {
    let folder = from_env("TOOLCRIB_STATE_DIR")
        .unwrap_or_else(|| under(|dirs| dirs.state_dir().unwrap_or(dirs.data_local_dir())));
    let _ = create_private(&folder);
    folder
}

/// Creates a folder, and any missing parents, that only the user can enter.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn under(base: fn(&BaseDirs) -> &Path) -> PathBuf {
    BaseDirs::new().map_or_else(home, |dirs| base(&dirs).to_owned()).join("toolcrib")
}

/// `path` from the root, through any links, even if its last parts do not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.components().fold(PathBuf::new(), |mut resolved, part| {
        match part {
            std::path::Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}

/// Writes a file that the user named: in one step, through any links, and making its folder.
pub fn write(path: &Path, contents: &str) -> anyhow::Result<()> {
    // A pipe or a device is written to, never replaced.
    let written = if path.metadata().is_ok_and(|file| !file.is_file()) {
        std::fs::write(path, contents)
    } else {
        write_atomically(&resolved(path), |file| file.write_all(contents.as_bytes()))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces `path` in one step, so that neither a reader nor a kill sees half a file.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    write(temporary.as_file_mut())?;
    temporary.persist(path)?;
    Ok(())
}
