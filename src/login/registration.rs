//! Making toolcrib known to a provider (RFC 7591).

use anyhow::{Context, bail};
use reqwest::Url;
use serde_json::json;
use toolcrib_catalog::text;
use toolcrib_gateway::upstream::oauth::{Provider, ProviderHttp};

/// toolcrib's identity at a provider. No `Debug`.
#[derive(serde::Deserialize)]
pub struct ClientRegistration {
    pub client_id: String,
    pub client_secret: Option<String>,
}

pub async fn register(
    http: &ProviderHttp,
    provider: &Provider,
    redirect: &str,
    scopes: &[String],
) -> anyhow::Result<ClientRegistration> {
    let endpoint = provider.registration_endpoint.as_deref().and_then(|url| Url::parse(url).ok());
    let endpoint = endpoint.context("its provider does not register clients")?;
    let mut request = json!({
        "client_name": "toolcrib",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    });
    if !scopes.is_empty() {
        request["scope"] = scopes.join(" ").into();
    }
    let reply = http.post(&endpoint, &request).await?;
    if !reply.status.is_success() {
        let said = text::clip(&text::one_line(&String::from_utf8_lossy(&reply.body)), 500);
        bail!("its provider refused to register toolcrib, with HTTP {}: {said}", reply.status);
    }
    let registration = serde_json::from_slice::<ClientRegistration>(&reply.body).ok();
    let mut registration = registration.context("its provider registered toolcrib without a client id")?;
    // Some providers write that for a client without a secret.
    registration.client_secret.take_if(|secret| secret.is_empty());
    Ok(registration)
}
