//! Secrets to callers, following the config as it is edited.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use sha2::{Digest, Sha256};

use super::{Caller, Scope};
use crate::config::Config;
use crate::config::tokens::{self, HASH_PREFIX, Tokens};
use crate::sources::{self, Watcher};

/// Marks a secret as toolcrib's, for people and for secret scanners.
const SECRET_PREFIX: &str = "tcrib_";

/// Knows who may use the server.
pub struct Keyring {
    user: Caller,
    /// By hash. Once there is a table, there is one until the process ends: no edit opens the server.
    holders: RwLock<Option<HashMap<String, Caller>>>,
}

/// 244 random bits, which need neither a salt nor a slow hash.
pub fn new_secret() -> String {
    format!("{SECRET_PREFIX}{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

/// A secret as the config has it.
pub fn hash(secret: &str) -> String {
    let digest = Sha256::digest(secret);
    digest.iter().fold(HASH_PREFIX.to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

impl Keyring {
    /// Starts from `config`, and follows its file. Until that has tokens, everyone is `user`. Call it in a runtime.
    pub fn follow(config: &Config, user: Caller) -> Arc<Self> {
        let keyring = Arc::new(Self { user, holders: RwLock::default() });
        keyring.replace(config.tokens.clone());
        if !config.path.as_os_str().is_empty() {
            tokio::spawn(keyring.clone().keep_current(config.path.clone()));
        }
        keyring
    }

    /// Whether a request needs a token.
    pub fn is_locked(&self) -> bool {
        self.holders.read().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    /// Who presents this secret, or none. `None` if they may not use the server.
    pub fn caller(&self, secret: Option<&str>) -> Option<Caller> {
        match &*self.holders.read().unwrap_or_else(PoisonError::into_inner) {
            // The time that a look-up takes can only tell of the hash, which does not give the secret away.
            Some(holders) => holders.get(&hash(secret?)).cloned(),
            None => Some(self.user.clone()),
        }
    }

    fn replace(&self, tokens: Option<Tokens>) {
        let mut holders = self.holders.write().unwrap_or_else(PoisonError::into_inner);
        if tokens.is_some() || holders.is_some() {
            let callers = tokens.into_iter().flatten().map(|(name, token)| {
                let caller = Caller { name, scope: Scope::of(&token), rate: token.rate, ..Caller::default() };
                (token.hash, caller)
            });
            *holders = Some(callers.collect());
        }
    }

    /// Apart from the catalog's reloading, which stops at any file that cannot be read.
    async fn keep_current(self: Arc<Self>, path: PathBuf) {
        let mut watcher = Watcher::new();
        // From the start too, since the file may have changed after the config was loaded.
        let mut is_stale = true;
        loop {
            tokio::task::block_in_place(|| {
                // A file is read only once it is still. Half saved, a token could lack its limits.
                if watcher.changed(vec![path.clone()]) {
                    is_stale = true;
                } else if std::mem::take(&mut is_stale) {
                    match tokens::read(&path) {
                        Ok(tokens) => self.replace(tokens),
                        Err(error) => tracing::warn!("keeping the last good tokens: {error:#}"),
                    }
                }
            });
            tokio::time::sleep(sources::POLL).await;
        }
    }
}
