//! An authorization server, as it describes itself (RFC 8414).

use anyhow::Context;
use oauth2::basic::BasicClient;
use oauth2::{AuthType, AuthUrl, ClientId, ClientSecret, EndpointNotSet, EndpointSet, TokenUrl};
use serde::{Deserialize, Serialize};

/// A client that knows the login page and the token endpoint.
pub type OAuthClient = BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// The fields of its metadata that toolcrib uses, under their names in the RFC.
#[derive(Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Provider {
    pub issuer: Option<String>,
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    pub registration_endpoint: Option<String>,
    pub scopes_supported: Option<Vec<String>>,
    pub response_types_supported: Option<Vec<String>>,
    pub code_challenge_methods_supported: Option<Vec<String>>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub authorization_response_iss_parameter_supported: Option<bool>,
}

impl Provider {
    /// toolcrib as this provider's client.
    pub fn client(&self, id: &str, secret: Option<&str>) -> anyhow::Result<OAuthClient> {
        let page = AuthUrl::new(self.authorization_endpoint.clone());
        let tokens = TokenUrl::new(self.token_endpoint.clone());
        let client = BasicClient::new(ClientId::new(id.to_owned()))
            .set_auth_uri(page.context("its provider's login page is not a URL")?)
            .set_token_uri(tokens.context("its provider's token endpoint is not a URL")?)
            .set_auth_type(self.auth_type());
        Ok(match secret {
            Some(secret) => client.set_client_secret(ClientSecret::new(secret.to_owned())),
            None => client,
        })
    }

    fn auth_type(&self) -> AuthType {
        let takes = |method| self.token_endpoint_auth_methods_supported.iter().flatten().any(|m| m == method);
        if takes("client_secret_post") && !takes("client_secret_basic") {
            AuthType::RequestBody
        } else {
            AuthType::BasicAuth
        }
    }
}
