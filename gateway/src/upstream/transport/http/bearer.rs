//! Sending a request with the user's login to that server, if there is one.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use reqwest::{RequestBuilder, Response, StatusCode};

use crate::upstream::fault::Fault;
use crate::upstream::oauth::LoginStore;
use crate::{remedy, secrets};

pub struct Bearer {
    /// The command that logs in.
    login: String,
    /// `None` if the server's entry has credentials of its own.
    store: Option<LoginStore>,
    /// The login is stale, and the server works without it.
    unneeded: AtomicBool,
}

impl Bearer {
    pub fn new(server: &str, config: &Path, store: Option<LoginStore>) -> Self {
        let login = remedy::command(&format!("login {}", remedy::word(server, "SERVER")), config);
        Self { login, store, unneeded: AtomicBool::new(false) }
    }

    /// Tries the stored token, then a renewed one, then none, since the server may have moved on to an API
    /// key. Only a 401, which means that nothing ran, leads to another try.
    pub async fn send(&self, request: RequestBuilder) -> reqwest::Result<Result<Response, Fault>> {
        let accepted = |token| accepted(request.try_clone(), token);
        let Some(store) = &self.store else {
            let fault = Fault::new(
                "it refused its credentials (HTTP 401)",
                "correct its Authorization header, or remove it and log in",
            );
            return Ok(accepted(None).await?.ok_or(fault));
        };
        if self.unneeded.load(Relaxed) {
            match accepted(None).await? {
                Some(response) => return Ok(Ok(response)),
                None => self.unneeded.store(false, Relaxed),
            }
        }
        let stored = store.load().and_then(|login| Some((login.access_token()?, login.has_expired())));
        let Some((token, expired)) = stored else {
            return Ok(accepted(None).await?.ok_or_else(|| self.needs_login("it needs a login (HTTP 401)")));
        };
        if !expired && let Some(response) = accepted(Some(token.clone())).await? {
            return Ok(Ok(response));
        }
        let cause = match store.renew(&token).await {
            Ok(token) => match accepted(Some(token)).await? {
                Some(response) => return Ok(Ok(response)),
                None => "it refused its login (HTTP 401)",
            },
            Err(cause) => cause,
        };
        let response = accepted(None).await?;
        self.unneeded.store(response.is_some(), Relaxed);
        Ok(response.ok_or_else(|| self.needs_login(cause)))
    }

    fn needs_login(&self, cause: &str) -> Fault {
        let remedy = format!("run `{}`", self.login);
        Fault { needs_login: true, ..Fault::new(cause, remedy) }
    }
}

/// The response, unless it is a 401. There is always a request: only a streamed body cannot be cloned.
async fn accepted(
    request: Option<RequestBuilder>,
    token: Option<String>,
) -> reqwest::Result<Option<Response>> {
    let Some(request) = request else { return Ok(None) };
    // A server may quote its token in an error or a result.
    if let Some(unknown) = token.as_ref().filter(|token| secrets::redact(token) == **token) {
        secrets::add(std::slice::from_ref(unknown));
    }
    let response = token.into_iter().fold(request, RequestBuilder::bearer_auth).send().await?;
    Ok(Some(response).filter(|response| response.status() != StatusCode::UNAUTHORIZED))
}
