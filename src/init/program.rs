//! The path by which clients start toolcrib, which has to outlast the way that `init` was started.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;

use toolcrib_gateway::paths;

/// The running program, as clients should know it.
pub struct Program {
    pub path: PathBuf,
    /// Where it runs from, if that may be cleared. `path` is then a copy.
    pub temporary: Option<PathBuf>,
}

impl Program {
    pub fn locate() -> anyhow::Result<Self> {
        let path = by_link(std::env::current_exe().context("cannot tell where this program is")?);
        Ok(if is_in_python_cache(&path) || is_in_node_cache(&path) {
            Self { path: copy_path(), temporary: Some(path) }
        } else {
            Self { path, temporary: None }
        })
    }

    /// Whether the copy is missing, or is of another version.
    pub fn is_copy_due(&self) -> bool {
        self.temporary.as_ref().is_some_and(|source| fs::read(source).ok() != fs::read(&self.path).ok())
    }

    /// Whether an entry that starts toolcrib with `command` should get this program instead.
    pub fn supersedes(&self, command: &Path) -> bool {
        (command.is_absolute() && !command.exists()) || command == copy_path()
    }

    /// Makes the copy in one step, even while a client is running an older one.
    pub fn copy(&self) -> anyhow::Result<()> {
        let Some(source) = &self.temporary else { return Ok(()) };
        let old = self.path.with_extension("old");
        let copied = paths::write_shareable(&self.path, |copy| {
            io::copy(&mut File::open(source)?, copy)?;
            copy.set_permissions(source.metadata()?.permissions())?;
            // Windows lets a running program be renamed, but not replaced.
            if cfg!(windows) && self.path.exists() {
                fs::rename(&self.path, &old)?;
            }
            Ok(())
        });
        if !self.path.exists() {
            let _ = fs::rename(&old, &self.path);
        }
        copied.with_context(|| {
            format!(
                "cannot copy toolcrib to {}; close your clients, or set XDG_DATA_HOME",
                self.path.display()
            )
        })
    }
}

fn file_name() -> String {
    format!("toolcrib{}", std::env::consts::EXE_SUFFIX)
}

/// The same on every system: macOS's own folder has a space in its name, at which a client may split a command.
fn copy_path() -> PathBuf {
    let data = paths::from_env("XDG_DATA_HOME").filter(|folder| folder.is_absolute());
    let data = data.unwrap_or_else(|| paths::home().join(".local").join("share"));
    data.join("toolcrib").join("bin").join(file_name())
}

/// A link to `program`, if it is known by one: a package manager's upgrade keeps the link and not its target.
fn by_link(program: PathBuf) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&folders).map(|folder| folder.join(file_name()));
    let mut known = on_path.chain(std::env::args_os().next().map(PathBuf::from));
    known.find(|path| path.is_absolute() && paths::same_file(path, &program)).unwrap_or(program)
}

/// `uvx` and `pipx run` make an environment somewhere below a folder that they tag as a cache.
fn is_in_python_cache(program: &Path) -> bool {
    // uv tags each environment too, even one that is there to stay.
    let mut above = program.ancestors().skip_while(|folder| !folder.join("pyvenv.cfg").exists()).skip(1);
    above.any(|folder| folder.join("CACHEDIR.TAG").exists())
}

/// Of all `node_modules`, only npm's global one keeps its place through clean-ups and upgrades.
fn is_in_node_cache(program: &Path) -> bool {
    let outermost = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    outermost
        .is_some_and(|folder| !folder.ends_with("lib/node_modules") && !folder.ends_with("npm/node_modules"))
}
