//! A login, in the form that is stored.

use std::collections::BTreeMap;

use oauth2::TokenResponse;
use oauth2::basic::BasicTokenResponse;
use serde::{Deserialize, Serialize};

use super::network::Network;
use super::provider::Provider;
use crate::store::now;

/// The tokens, and all that it takes to renew them with the provider that issued them. No `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Login {
    /// What the tokens were issued for (RFC 8707).
    pub resource: String,
    /// Where the server was at the login. It is not looked up again: whoever owns the name could move it.
    pub network: Option<Network>,
    /// Who issued the tokens.
    pub provider: Provider,
    /// toolcrib's secret there, if it has one.
    pub client_secret: Option<String>,
    /// The tokens.
    pub credentials: Credentials,
}

/// What a provider granted, and to which client.
#[derive(Serialize, Deserialize)]
pub struct Credentials {
    pub(super) client_id: String,
    pub(super) token_response: BasicTokenResponse,
    #[serde(default)]
    granted_scopes: Vec<String>,
    token_received_at: Option<u64>,
}

impl Login {
    /// The scopes that the user consented to.
    pub fn scopes(&self) -> &[String] {
        &self.credentials.granted_scopes
    }

    pub(crate) fn access_token(&self) -> String {
        self.credentials.token_response.access_token().secret().clone()
    }

    pub(crate) fn has_expired(&self) -> bool {
        let Credentials { token_response, token_received_at, .. } = &self.credentials;
        let expiry = token_response.expires_in().zip(*token_received_at);
        expiry.is_some_and(|(life, since)| since.saturating_add(life.as_secs()) <= now())
    }
}

impl Credentials {
    /// An answer that names no scopes grants those that were `requested` (RFC 6749, 5.1).
    pub fn new(client_id: String, token_response: BasicTokenResponse, requested: Vec<String>) -> Self {
        let named = token_response.scopes().into_iter().flatten().map(|scope| scope.to_string());
        let named = Vec::from_iter(named.filter(|scope| !scope.is_empty()));
        let granted_scopes = if named.is_empty() { requested } else { named };
        Self { client_id, token_response, granted_scopes, token_received_at: Some(now()) }
    }

    /// A renewal leaves the grant as it was, and the refresh token too unless it brings another.
    pub(super) fn renew(&mut self, mut answer: BasicTokenResponse) {
        if answer.refresh_token().is_none() {
            answer.set_refresh_token(self.token_response.refresh_token().cloned());
        }
        (self.token_response, self.token_received_at) = (answer, Some(now()));
    }
}

/// Whether a server is configured with credentials of its own, which win over a login.
pub fn has_own_credentials(url: &reqwest::Url, headers: &BTreeMap<String, String>) -> bool {
    !url.username().is_empty() || headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}
