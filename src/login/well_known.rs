//! The documents in which servers and providers describe themselves.

use anyhow::bail;
use reqwest::{StatusCode, Url};
use toolcrib_gateway::upstream::oauth::{ProviderHttp, ProviderReply};

/// `path` on the origin of `base`.
pub fn at(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

/// A passing failure is an error: taking it for "not here" would lead on to another provider.
pub async fn fetch(http: &ProviderHttp, url: &Url) -> anyhow::Result<ProviderReply> {
    let reply = http.get(url).await?;
    let is_busy = matches!(reply.status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    if is_busy || reply.status.is_server_error() {
        bail!("{} answered HTTP {}; try again later", at(url, url.path()), reply.status);
    }
    Ok(reply)
}

/// `None` if the reply is no such document.
pub fn document<T: serde::de::DeserializeOwned>(reply: &ProviderReply) -> Option<T> {
    serde_json::from_slice(&reply.body).ok().filter(|_| reply.status == StatusCode::OK)
}
