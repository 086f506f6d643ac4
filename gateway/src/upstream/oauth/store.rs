//! Logins on disk: a private file for each server URL, shared by every toolcrib of the user.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use reqwest::Url;
use rmcp::transport::auth::{AuthorizationMetadata, StoredCredentials};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::paths;

/// The tokens, and all that it takes to renew them with the provider that issued them. No `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Login {
    /// What the tokens were issued for (RFC 8707).
    pub resource: String,
    pub provider: AuthorizationMetadata,
    pub client_secret: Option<String>,
    pub credentials: StoredCredentials,
}

impl Login {
    /// A field of the provider's answer, by its name in RFC 6749.
    fn field(&self, name: &str) -> Option<Value> {
        json!(self.credentials.token_response).get_mut(name).map(Value::take)
    }

    pub fn access_token(&self) -> Option<String> {
        Some(self.field("access_token")?.as_str()?.to_owned())
    }

    pub(super) fn is_renewable(&self) -> bool {
        self.field("refresh_token").is_some()
    }

    pub fn has_expired(&self) -> bool {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let lifetime = self.field("expires_in").and_then(|seconds| seconds.as_u64());
        lifetime
            .zip(self.credentials.token_received_at)
            .is_some_and(|(life, since)| since.saturating_add(life) <= now)
    }
}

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
    pub fn of(url: &Url) -> Self {
        let folder = paths::state_folder("logins");
        Self { file: folder.join(format!("{}.json", blake3::hash(url.as_str().as_bytes()))), folder }
    }

    /// A damaged file counts as no login, and the next login replaces it.
    pub fn load(&self) -> Option<Login> {
        serde_json::from_slice(&std::fs::read(&self.file).ok()?).ok()
    }

    /// Replaces the login.
    pub async fn save(&self, login: &Login) -> io::Result<()> {
        self.lock().await?.save(login)
    }

    /// Whether there was a login to remove.
    pub async fn forget(&self) -> io::Result<bool> {
        self.lock().await?.remove()
    }

    pub(super) async fn lock(&self) -> io::Result<Lock<'_>> {
        paths::create_private(&self.folder)?;
        let file = File::create(self.file.with_extension("lock"))?;
        let held = tokio::task::spawn_blocking(|| file.lock().map(|()| file)).await??;
        Ok(Lock { store: self, _held: held })
    }
}

impl Lock<'_> {
    pub fn save(&self, login: &Login) -> io::Result<()> {
        // Created with mode 0600.
        let mut temporary = tempfile::NamedTempFile::new_in(&self.store.folder)?;
        io::Write::write_all(&mut temporary, &serde_json::to_vec(login)?)?;
        temporary.as_file().sync_all()?;
        temporary.persist(&self.store.file)?;
        Ok(())
    }

    pub fn remove(&self) -> io::Result<bool> {
        match std::fs::remove_file(&self.store.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }
}
