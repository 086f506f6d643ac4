//! Secrets to callers, following the config as it is edited.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use sha2::{Digest, Sha256};

use super::user_token::UserToken;
use tokio::task::block_in_place;
use tokio_util::sync::CancellationToken;
use toolcrib_gateway::Gateway;
use toolcrib_gateway::access::Caller;
use toolcrib_gateway::config::tokens::{HASH_PREFIX, Tokens};
use toolcrib_gateway::files::{self, Watcher};

/// Knows who may use the server.
pub struct Keyring {
    user: Caller,
    admitted: RwLock<Admitted>,
}

/// It only ever moves down this list: no edit opens the server.
enum Admitted {
    Anyone,
    /// The hash of the user's token. `None` if that could not be made. And what ends its holder's streams.
    User(Option<String>, CancellationToken),
    /// The config's tokens, by hash.
    Tokens(HashMap<String, Caller>),
}

/// A secret as the config has it.
pub fn hash(secret: &str) -> String {
    let digest = Sha256::digest(secret);
    digest.iter().fold(HASH_PREFIX.to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

impl Keyring {
    /// Starts from the gateway's config, and follows its file. At first, without tokens, everyone is `user`. Call it in a runtime.
    pub fn follow(gateway: &Gateway, user: Caller) -> Arc<Self> {
        let config = gateway.registry().loaded.config.clone();
        let keyring = Arc::new(Self { user, admitted: RwLock::new(Admitted::Anyone) });
        keyring.replace(config.tokens.clone());
        if config.has_file() {
            tokio::spawn(keyring.clone().keep_current(config.path.clone(), gateway.clone()));
        }
        keyring
    }

    /// Whether the config has, or has had, a table of tokens.
    pub fn has_tokens(&self) -> bool {
        matches!(*self.admitted.read().unwrap_or_else(PoisonError::into_inner), Admitted::Tokens(_))
    }

    /// Whether a request needs no token.
    pub fn is_open(&self) -> bool {
        matches!(*self.admitted.read().unwrap_or_else(PoisonError::into_inner), Admitted::Anyone)
    }

    /// If the server is open, closes it to all but the holder of the user's token, and gives that. After an
    /// error it is closed to all.
    pub fn require_user_token(&self) -> anyhow::Result<Option<UserToken>> {
        let mut admitted = self.admitted.write().unwrap_or_else(PoisonError::into_inner);
        if !matches!(*admitted, Admitted::Anyone) {
            return Ok(None);
        }
        let token = UserToken::load_or_make();
        self.user.revoked.cancel();
        *admitted =
            Admitted::User(token.as_ref().ok().map(|token| hash(&token.secret)), CancellationToken::new());
        token.map(Some)
    }

    /// Who presents this secret, or none. `None` if they may not use the server.
    pub fn caller(&self, secret: Option<&str>) -> Option<Caller> {
        // The time that a comparison takes can only tell of the hash, which does not give the secret away.
        match &*self.admitted.read().unwrap_or_else(PoisonError::into_inner) {
            Admitted::Anyone => Some(self.user.clone()),
            Admitted::User(known, revoked) => (*known == Some(hash(secret?))).then(|| Caller {
                is_anonymous: false,
                revoked: revoked.clone(),
                ..self.user.clone()
            }),
            Admitted::Tokens(holders) => holders.get(&hash(secret?)).cloned(),
        }
    }

    fn replace(&self, tokens: Option<Tokens>) {
        let mut admitted = self.admitted.write().unwrap_or_else(PoisonError::into_inner);
        if tokens.is_some() || matches!(*admitted, Admitted::Tokens(_)) {
            let callers = tokens.into_iter().flatten().map(|(name, token)| {
                let caller = Caller { name, scope: token.scope(), rate: token.rate, ..Caller::default() };
                (token.hash, caller)
            });
            let mut callers: HashMap<_, _> = callers.collect();
            match &*admitted {
                Admitted::Anyone => self.user.revoked.cancel(),
                Admitted::User(_, revoked) => revoked.cancel(),
                Admitted::Tokens(before) => {
                    for (hash, old) in before {
                        match callers
                            .get_mut(hash)
                            .filter(|new| new.name == old.name && new.scope == old.scope)
                        {
                            Some(same) => same.revoked = old.revoked.clone(),
                            None => old.revoked.cancel(),
                        }
                    }
                }
            }
            *admitted = Admitted::Tokens(callers);
        }
    }

    /// Apart from the catalog's reloading, which stops at any file that cannot be read.
    async fn keep_current(self: Arc<Self>, path: PathBuf, gateway: Gateway) {
        let mut watcher = Watcher::start();
        // From the start too, since the file may have changed after the config was loaded.
        let mut is_stale = true;
        loop {
            // A file is read only once it is still. Half saved, a token could lack its limits.
            if block_in_place(|| watcher.changed(vec![path.clone()])) {
                is_stale = true;
            } else if std::mem::take(&mut is_stale) {
                match block_in_place(|| toolcrib_gateway::config::read_tokens(&path)) {
                    Ok(tokens) => self.admit(tokens, &gateway).await,
                    Err(error) => tracing::warn!("keeping the last good tokens: {error:#}"),
                }
            }
            files::next_poll().await;
        }
    }

    /// The first tokens come in only once the user is out, with all that the user's calls added to the lists.
    async fn admit(&self, tokens: Option<Tokens>, gateway: &Gateway) {
        if tokens.is_some() && !self.has_tokens() {
            self.replace(Some(Tokens::default()));
            gateway.forget_users_changes().await;
        }
        self.replace(tokens);
    }
}
