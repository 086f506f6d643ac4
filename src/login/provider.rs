//! Finding the provider that issues a server's tokens (RFC 8414 and OpenID Connect Discovery).

use anyhow::{Context, anyhow, bail};
use reqwest::Url;
use toolcrib_catalog::text::quoted;
use toolcrib_gateway::upstream::oauth::{Provider, ProviderHttp};

use super::well_known;

const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";

/// The first of the `named` providers that can be used. If the server names none, it may be its own.
pub async fn find(http: &ProviderHttp, server: &Url, named: &[&str]) -> anyhow::Result<Option<Provider>> {
    let mut first_error = None;
    for issuer in named {
        match find_named(http, server, issuer).await {
            Ok(provider) => return Ok(Some(provider)),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    if let Some(error) = first_error {
        return Err(error);
    }
    for url in places(server) {
        if let Some(provider) = fetch(http, &url, &issuer_of(url.as_str())).await? {
            return Ok(Some(provider));
        }
    }
    Ok(None)
}

/// The endpoints that revision 2025-03-26 assumes of a server that has no metadata.
pub fn assumed(server: &Url) -> Provider {
    let endpoint = |path| well_known::at(server, path).to_string();
    Provider {
        authorization_endpoint: endpoint("/authorize"),
        token_endpoint: endpoint("/token"),
        registration_endpoint: Some(endpoint("/register")),
        ..Provider::default()
    }
}

async fn find_named(http: &ProviderHttp, server: &Url, named: &str) -> anyhow::Result<Provider> {
    let url = server.join(named).with_context(|| format!("its provider {} is not a URL", quoted(named)))?;
    // Issuers are compared as they are written, and parsing respells them.
    let written = if Url::parse(named).is_ok() { named } else { url.as_str() };
    // Some servers name the document in place of its issuer.
    let (urls, issuer) = match url.path().contains("/.well-known/") {
        true => (vec![url.clone()], issuer_of(written)),
        false => (places(&url), written.to_owned()),
    };
    for url in urls {
        if let Some(provider) = fetch(http, &url, &issuer).await? {
            return Ok(provider);
        }
    }
    Err(anyhow!("its provider {} publishes no OAuth metadata; tell the server's maker", quoted(named)))
}

/// Where an issuer's metadata may be, in the order of the MCP specification, and last at the root.
fn places(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let mut paths = vec![format!("{OAUTH}{path}"), format!("{OPENID}{path}")];
    if !path.is_empty() {
        paths.extend([format!("{path}{OPENID}"), OAUTH.to_owned()]);
    }
    paths.iter().map(|path| well_known::at(issuer, path)).collect()
}

/// The issuer that a document at this address has to name.
fn issuer_of(document: &str) -> String {
    let address = document.split(['?', '#']).next().unwrap_or_default();
    address.trim_end_matches('/').replacen(OAUTH, "", 1).replacen(OPENID, "", 1)
}

async fn fetch(http: &ProviderHttp, url: &Url, issuer: &str) -> anyhow::Result<Option<Provider>> {
    let reply = well_known::fetch(http, url).await?;
    let Some(provider) = well_known::document::<Provider>(&reply) else { return Ok(None) };
    let claimed = provider.issuer.as_deref().unwrap_or_default();
    if without_root_slash(claimed) != without_root_slash(issuer) {
        bail!("issuer mismatch: the metadata of its provider {} names {}", quoted(issuer), quoted(claimed));
    }
    Ok(Some(provider))
}

fn without_root_slash(issuer: &str) -> &str {
    let is_root = Url::parse(issuer).is_ok_and(|url| url.path() == "/");
    issuer.strip_suffix('/').filter(|_| is_root).unwrap_or(issuer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_stands_for_its_issuer() {
        let issuers = |issuer: &str| {
            Vec::from_iter(places(&issuer.parse().unwrap()).iter().map(|url| issuer_of(url.as_str())))
        };
        assert_eq!(issuers("https://id.test"), ["https://id.test"; 2]);
        let tenant = "https://id.test/a/b";
        assert_eq!(issuers("https://id.test/a/b/?key=1"), [tenant, tenant, tenant, "https://id.test"]);
    }
}
