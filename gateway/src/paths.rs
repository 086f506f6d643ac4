//! Where toolcrib keeps things.
//!
//! The cache and the state are the user's alone. Their folders may be shared, as `/tmp` is, so nothing is given
//! the folders themselves: only a place in them that is already private.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Context;
use directories::BaseDirs;
use tempfile::NamedTempFile;

/// What toolcrib has left in these folders, perhaps before it made all that private.
const CACHE_ENTRIES: [&str; 6] = ["embeddings", "eras", "examples", "faults", "lists", "snapshots"];
const STATE_ENTRIES: [&str; 7] =
    ["init", "logins", "state.db", "state.db-shm", "state.db-wal", "state.lock", "tokens.lock"];

static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let usual = under(BaseDirs::cache_dir);
    // On Windows that is the state's folder too, and deleting the cache must not take the state with it.
    let default = if cfg!(windows) { usual.join("cache") } else { usual };
    close_to_others("TOOLCRIB_CACHE_DIR", default, &CACHE_ENTRIES)
});
static STATE: LazyLock<PathBuf> = LazyLock::new(|| {
    let default = under(|dirs| dirs.state_dir().unwrap_or(dirs.data_local_dir()));
    close_to_others("TOOLCRIB_STATE_DIR", default, &STATE_ENTRIES)
});

/// A path from the environment. An empty variable counts as unset.
pub fn from_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The user's home folder, or the temporary folder for an account that has none.
pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(std::env::temp_dir)
}

/// A private folder for what can be computed again. A failure to make it shows when a file in it is opened.
pub fn cache_folder(name: &str) -> PathBuf {
    private_folder(CACHE.join(name))
}

/// Holds the user's `toolcrib.toml`.
pub fn config() -> PathBuf {
    under(BaseDirs::config_dir)
}

/// The same for what cannot be computed again, such as logins.
pub fn state_folder(name: &str) -> PathBuf {
    private_folder(STATE.join(name))
}

/// A private file of the state, empty if it is new. A failure to make it shows when it is opened.
pub fn state_file(name: &str) -> PathBuf {
    let path = STATE.join(name);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // One that exists is not opened: closing it would release the locks that SQLite has on it.
    let _ = create_private(&STATE).and_then(|()| options.write(true).create_new(true).open(&path));
    path
}

/// Waits for a lock among the user's processes, which lasts as long as the file is open.
pub fn lock_state(name: &str) -> io::Result<File> {
    let file = File::options().write(true).open(state_file(name))?;
    file.lock().map(|()| file)
}

/// The folder that `variable` names, or else the default one, with toolcrib's `entries` in it made private.
/// So is the folder, unless it may serve others too.
fn close_to_others(variable: &str, default: PathBuf, entries: &[&str]) -> PathBuf {
    let named = from_env(variable);
    let is_shared = named.as_deref().is_some_and(|folder| is_shared(folder, entries));
    let folder = named.unwrap_or(default);
    let own = entries.iter().map(|name| folder.join(name)).filter(|path| !path.is_symlink());
    for path in own.chain((!is_shared).then(|| folder.clone())) {
        // This fails on another account's entry, or on a disk with no modes.
        if let Err(error) = make_private(&path) {
            tracing::debug!("{} stays as it is: {error}", path.display());
        }
    }
    folder
}

fn is_shared(folder: &Path, own: &[&str]) -> bool {
    let (Ok(metadata), Ok(entries)) = (folder.metadata(), folder.read_dir()) else { return true };
    let is_writable_by_all = mode(&metadata) & 0o002 != 0;
    is_writable_by_all || entries.flatten().any(|entry| own.iter().all(|name| entry.file_name() != **name))
}

fn private_folder(folder: PathBuf) -> PathBuf {
    let _ = create_private(&folder);
    folder
}

/// Takes away what other accounts may do with a file or a folder.
pub fn make_private(path: &Path) -> io::Result<()> {
    let mode = mode(&path.metadata()?);
    if mode & 0o077 != 0 {
        #[cfg(unix)]
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode & !0o077))?;
    }
    Ok(())
}

/// The text of a file that is the user's, and that no other account can read or write.
pub fn read_private(path: &Path) -> Option<String> {
    let metadata = path.symlink_metadata().ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let user = tempfile::tempfile_in(path.parent()?).ok()?.metadata().ok()?.uid();
        (metadata.uid() == user).then_some(())?;
    }
    (metadata.is_file() && mode(&metadata) & 0o077 == 0).then(|| std::fs::read_to_string(path).ok())?
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777
}

/// Elsewhere a file gets its access from its folder, and the user's folders are private.
#[cfg(not(unix))]
fn mode(_: &Metadata) -> u32 {
    0o700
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

/// Whether two paths lead to one file or folder.
pub fn same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Writes a file that the user named: in one step, through any links, and making its folder.
pub fn write(path: &Path, contents: &str) -> anyhow::Result<()> {
    // A pipe or a device is written to, never replaced.
    let written = if path.metadata().is_ok_and(|file| !file.is_file()) {
        std::fs::write(path, contents)
    } else {
        write_shareable(&resolved(path), |file| file.write_all(contents.as_bytes()))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces `path` with a private file, in one step, so that neither a reader nor a kill sees half of it.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    replace(path, |folder| NamedTempFile::new_in(folder), write)
}

/// The same for a file that holds nothing private, which gets the mode of any new file.
pub fn write_shareable(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    replace(path, |folder| tempfile::Builder::new().make_in(folder, |path| File::create_new(path)), write)
}

fn replace(
    path: &Path,
    create: fn(&Path) -> io::Result<NamedTempFile>,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut temporary = create(folder)?;
    write(temporary.as_file_mut())?;
    rename_into_place(temporary, path)
}

/// Unlike `persist`, this also replaces a file that another process is reading on Windows.
pub fn rename_into_place(temporary: NamedTempFile, path: &Path) -> io::Result<()> {
    let (_, draft) = temporary.keep()?;
    std::fs::rename(&draft, path).inspect_err(|_| drop(std::fs::remove_file(&draft)))
}
