//! Logins on disk: a private file for each server URL, shared by every toolcrib of the user. Beside it lies what
//! the server has asked for since, for the next login to act on.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::challenge::Challenge;
use super::login::Login;
use crate::paths;

/// The place of one URL's login. Nothing is held in memory, so a change by any process applies at once.
#[derive(Clone)]
pub struct LoginStore {
    folder: PathBuf,
    file: PathBuf,
}

/// The right to change a login, which one process holds at a time.
pub(super) struct Lock<'a> {
    store: &'a LoginStore,
    _held: File,
}

impl LoginStore {
    /// The place for this URL, whether or not it has a login.
    pub fn of(url: &Url) -> Self {
        let folder = paths::state_folder("logins");
        Self { file: folder.join(format!("{}.json", blake3::hash(url.as_str().as_bytes()))), folder }
    }

    /// A damaged file counts as no login, and the next login replaces it.
    pub fn load(&self) -> Option<Login> {
        read(&self.file)
    }

    /// All that the server has asked for since the last login.
    pub fn challenge(&self) -> Challenge {
        read(&self.challenge_file()).unwrap_or_default()
    }

    /// Adds to that.
    pub(crate) async fn add_challenge(&self, challenge: &Challenge) -> io::Result<()> {
        let known = self.challenge();
        if known.clone().and(challenge) == known {
            return Ok(());
        }
        self.lock().await?.add_challenge(challenge)
    }

    /// Replaces the login with one that has answered the challenge.
    pub async fn save(&self, login: &Login) -> io::Result<()> {
        let lock = self.lock().await?;
        lock.save(login)?;
        remove(&self.challenge_file()).map(drop)
    }

    /// Whether there was a login to remove. The next one starts from the fewest scopes again.
    pub async fn forget(&self) -> io::Result<bool> {
        let _lock = self.lock().await?;
        remove(&self.challenge_file())?;
        remove(&self.file)
    }

    pub(super) async fn lock(&self) -> io::Result<Lock<'_>> {
        paths::create_private(&self.folder)?;
        let file = File::create(self.file.with_extension("lock"))?;
        let held = tokio::task::spawn_blocking(|| file.lock().map(|()| file)).await??;
        Ok(Lock { store: self, _held: held })
    }

    fn challenge_file(&self) -> PathBuf {
        self.file.with_extension("challenge")
    }
}

impl Lock<'_> {
    pub fn save(&self, login: &Login) -> io::Result<()> {
        self.write(&self.store.file, login)
    }

    /// Removes a login that no longer works, and leaves its scopes for the next.
    pub fn remove_tokens(&self, login: &Login) -> io::Result<()> {
        remove(&self.store.file)?;
        self.add_challenge(&Challenge { scopes: login.scopes().to_vec(), ..Challenge::default() })
    }

    fn add_challenge(&self, challenge: &Challenge) -> io::Result<()> {
        self.write(&self.store.challenge_file(), &self.store.challenge().and(challenge))
    }

    fn write(&self, file: &Path, value: &impl Serialize) -> io::Result<()> {
        // Created with mode 0600.
        let mut temporary = tempfile::NamedTempFile::new_in(&self.store.folder)?;
        io::Write::write_all(&mut temporary, &serde_json::to_vec(value)?)?;
        temporary.as_file().sync_all()?;
        paths::rename_into_place(temporary, file)
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}

/// Whether it was there.
fn remove(file: &Path) -> io::Result<bool> {
    match std::fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
