//! Replacing an access token that has expired or was refused.

use oauth2::basic::{BasicErrorResponseType, BasicTokenResponse};
use oauth2::{RefreshToken, RequestTokenError, TokenResponse};
use reqwest::Url;

use super::http::ProviderHttp;
use super::login::Login;
use super::network::Network;
use super::store::LoginStore;

enum RefreshError {
    /// The refresh token will never work again.
    Rejected,
    Failed,
}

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
        if login.access_token() != stale {
            return Ok(login.access_token());
        }
        let token = login.credentials.token_response.refresh_token().ok_or(EXPIRED)?;
        match refresh(&login, token).await {
            Ok(answer) => login.credentials.renew(answer),
            Err(RefreshError::Rejected) => {
                let _ = lock.remove_tokens(&login);
                return Err(EXPIRED);
            }
            Err(RefreshError::Failed) => return Err("its provider did not renew its login"),
        }
        lock.save(&login).map_err(|_| UNWRITABLE)?;
        Ok(login.access_token())
    }
}

/// Asks the provider that issued the login, whichever one the server names by now.
async fn refresh(login: &Login, token: &RefreshToken) -> Result<BasicTokenResponse, RefreshError> {
    let server = Url::parse(&login.resource).map_err(|_| RefreshError::Failed)?;
    let network = login.network.unwrap_or_else(|| Network::of_url(&server));
    let http = ProviderHttp::new(server, network);
    let client = login.provider.client(&login.credentials.client_id, login.client_secret.as_deref());
    let client = client.map_err(|_| RefreshError::Failed)?;
    let request = client.exchange_refresh_token(token).add_extra_param("resource", login.resource.clone());
    request.request_async(&http).await.map_err(|error| match error {
        RequestTokenError::ServerResponse(said) if *said.error() == BasicErrorResponseType::InvalidGrant => {
            RefreshError::Rejected
        }
        _ => RefreshError::Failed,
    })
}
