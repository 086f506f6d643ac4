//! What a server says about logging in to it: its challenge, and its protected resource metadata (RFC 9728).

use anyhow::{anyhow, bail};
use reqwest::Url;
use serde_json::json;
use toolcrib_catalog::text::quoted;
use toolcrib_gateway::protocol::revision;
use toolcrib_gateway::upstream::oauth::{Challenge, ProviderHttp};

use super::well_known;

const DOCUMENT: &str = "/.well-known/oauth-protected-resource";

#[derive(serde::Deserialize)]
pub struct ResourceMetadata {
    /// What tokens are issued for.
    pub resource: Option<String>,
    pub scopes_supported: Option<Vec<String>>,
    authorization_servers: Option<Vec<String>>,
    /// As a draft of the RFC had it.
    authorization_server: Option<String>,
}

/// Asks as a client without a token would. Servers differ in the first request that they turn away.
pub async fn challenge(http: &ProviderHttp) -> anyhow::Result<Challenge> {
    let message = |method, params| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let client = revision::implementation();
    let opening = json!({"protocolVersion": revision::LEGACY[0], "capabilities": {}, "clientInfo": client});
    let first = http.challenge(Some(&message("initialize", opening))).await;
    let mut found = first.map_err(|error| anyhow!("{error}; check its `url`"))?;
    for request in [Some(message("tools/list", json!({}))), None] {
        if found.resource_metadata.is_none() {
            found = found.and(&http.challenge(request.as_ref()).await.unwrap_or_default());
        }
    }
    Ok(found)
}

impl ResourceMetadata {
    /// From where the challenge points, or else from the usual places. Servers older than 2025-06-18 have none.
    pub async fn find(
        http: &ProviderHttp,
        server: &Url,
        challenge: &Challenge,
    ) -> anyhow::Result<Option<Self>> {
        if let Some(url) = pointer(http, server, challenge)
            && let Some(metadata) = well_known::document::<Self>(&well_known::fetch(http, &url).await?)
        {
            if !metadata.describes(server) {
                let other = quoted(metadata.resource.as_deref().unwrap_or_default());
                bail!("its OAuth metadata is for another server, {other}; check its `url`");
            }
            return Ok(Some(metadata));
        }
        let path = server.path().trim_end_matches('/');
        let mut places = vec![format!("{DOCUMENT}{path}"), format!("{path}{DOCUMENT}"), DOCUMENT.to_owned()];
        places.dedup();
        for place in places {
            let mut reply = well_known::fetch(http, &well_known::at(server, &place)).await?;
            if let Some(url) = pointer(http, server, &reply.challenge) {
                reply = well_known::fetch(http, &url).await?;
            }
            if let Some(metadata) = well_known::document::<Self>(&reply).filter(|it| it.describes(server)) {
                return Ok(Some(metadata));
            }
        }
        Ok(None)
    }

    /// The issuers that it names, the preferred first.
    pub fn providers(&self) -> Vec<&str> {
        let named = self.authorization_server.iter().chain(self.authorization_servers.iter().flatten());
        named.map(|issuer| issuer.trim()).filter(|issuer| !issuer.is_empty()).collect()
    }

    /// Whether it is for the server's URL or a path above it. Otherwise a server could collect tokens that are
    /// good for another.
    fn describes(&self, server: &Url) -> bool {
        let Some(Ok(resource)) = self.resource.as_deref().map(Url::parse) else { return false };
        let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
        resource.origin() == server.origin()
            && resource.fragment().is_none()
            && folder(server).starts_with(&folder(&resource))
    }
}

/// A server behind a proxy often points to its inner address, and has the document in a usual place too.
fn pointer(http: &ProviderHttp, server: &Url, challenge: &Challenge) -> Option<Url> {
    let url = server.join(challenge.resource_metadata.as_deref()?).ok()?;
    if let Err(error) = http.check(&url) {
        tracing::warn!("not following the server to its OAuth metadata: {error}");
        return None;
    }
    Some(url).filter(|url| url.scheme() == "https" || server.scheme() != "https")
}
