//! Replacing an access token that has expired or was refused.

use std::time::Duration;

use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use tokio::time::timeout;

use super::store::{Login, LoginStore};

const LIMIT: Duration = Duration::from_secs(30);

impl LoginStore {
    /// A token in place of `stale`, or why there is none. The reason never quotes the provider, which may
    /// repeat what it was sent.
    pub async fn renew(&self, stale: &str) -> Result<String, &'static str> {
        let (store, stale) = (self.clone(), stale.to_owned());
        // A refresh token may work only once, so a cancelled call must not stop its successor being saved.
        let renewal = tokio::spawn(async move { store.renew_alone(&stale).await });
        renewal.await.unwrap_or(Err("its login could not be renewed"))
    }

    async fn renew_alone(&self, stale: &str) -> Result<String, &'static str> {
        const EXPIRED: &str = "its login has expired";
        const UNWRITABLE: &str = "its login could not be renewed, because the state folder is not writable";
        let lock = self.lock().await.map_err(|_| UNWRITABLE)?;
        let mut login = self.load().ok_or(EXPIRED)?;
        // Another call or process may have renewed it while this one waited for the lock.
        if let Some(token) = login.access_token().filter(|token| token != stale) {
            return Ok(token);
        }
        if !login.is_renewable() {
            return Err(EXPIRED);
        }
        match timeout(LIMIT, refresh(&login)).await {
            Ok(Ok(credentials)) => login.credentials = credentials,
            Ok(Err(AuthError::TokenRefreshRejected(_))) => {
                let _ = lock.remove();
                return Err(EXPIRED);
            }
            _ => return Err("its provider did not renew its login"),
        }
        lock.save(&login).map_err(|_| UNWRITABLE)?;
        login.access_token().ok_or(EXPIRED)
    }
}

/// Asks the provider that issued the login, whichever one the server names by now.
async fn refresh(login: &Login) -> Result<StoredCredentials, AuthError> {
    let memory = InMemoryCredentialStore::new();
    memory.save(login.credentials.clone()).await?;
    let mut client = OAuthClientConfig::new(&login.credentials.client_id, &login.resource);
    client.client_secret = login.client_secret.clone();
    let mut manager = AuthorizationManager::new(&login.resource).await?;
    manager.set_credential_store(memory.clone());
    manager.set_metadata(login.provider.clone());
    manager.configure_client(client)?;
    manager.refresh_token().await?;
    memory.load().await?.ok_or(AuthError::AuthorizationRequired)
}
