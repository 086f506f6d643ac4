//! Sending a request with the user's login to that server, if there is one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use reqwest::{RequestBuilder, Response, StatusCode};

use crate::config::Endpoint;
use crate::upstream::fault::{Fault, excerpt};
use crate::upstream::oauth::{Challenge, LoginStore};
use crate::upstream::target::Target;
use crate::{remedy, secrets};

pub struct Bearer {
    /// The command that logs in.
    login: String,
    /// `None` if the server's entry has credentials of its own.
    store: Option<LoginStore>,
    /// The entry has `oauth.scopes`, so a login asks for no others.
    has_fixed_scopes: bool,
    /// The login is stale, and the server works without it.
    unneeded: AtomicBool,
}

impl Bearer {
    pub fn new(target: &Target, store: Option<LoginStore>) -> Self {
        let login =
            remedy::command(&format!("login {}", remedy::word(&target.name, "SERVER")), &target.config);
        let has_fixed_scopes = matches!(&target.launch.borrow().endpoint, Ok(Endpoint::Http { oauth, .. }) if !oauth.scopes.is_empty());
        Self { login, store, has_fixed_scopes, unneeded: AtomicBool::new(false) }
    }

    /// Tries the stored token, then a renewed one, then none, since the server may have moved on to an API
    /// key. Only a 401, which means that nothing ran, leads to another try.
    pub async fn send(&self, request: RequestBuilder) -> reqwest::Result<Result<Response, Fault>> {
        let accepted = |token| self.accepted(request.try_clone(), token);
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
        let stored = store.load().map(|login| (login.access_token(), login.has_expired()));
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

    /// What to do about a 403 `insufficient_scope`. The next login asks for the scopes that are missing.
    pub async fn step_up(&self, challenge: &Challenge) -> Fault {
        let login = self.store.as_ref().and_then(LoginStore::load);
        let granted = login.as_ref().map(|login| login.scopes()).unwrap_or_default();
        let missing = challenge.scopes.iter().filter(|scope| !granted.contains(scope));
        let missing = excerpt(&Vec::from_iter(missing.map(String::as_str)).join(" "));
        let cause = match missing.as_str() {
            "" => "this needs more rights than were granted".to_owned(),
            scopes => format!("this needs a scope that was not granted ({scopes})"),
        };
        // Another login would ask for the same again.
        let is_all_granted = missing.is_empty() && !challenge.scopes.is_empty();
        if self.store.is_none() || is_all_granted {
            return Fault::new(cause, "check that its credentials have the rights that this needs");
        }
        self.remember(challenge).await;
        let mut fault = self.needs_login(&cause);
        if self.has_fixed_scopes || missing.is_empty() {
            fault.remedy = format!("add the scope to its `oauth.scopes`, then {}", fault.remedy);
        }
        fault
    }

    /// The response, unless it is a 401. There is always a request: only a streamed body cannot be cloned.
    async fn accepted(
        &self,
        request: Option<RequestBuilder>,
        token: Option<String>,
    ) -> reqwest::Result<Option<Response>> {
        let Some(request) = request else { return Ok(None) };
        // A server may quote its token in an error or a result.
        if let Some(unknown) = token.as_ref().filter(|token| secrets::redact(token) == **token) {
            secrets::add(std::slice::from_ref(unknown));
        }
        let response = token.into_iter().fold(request, RequestBuilder::bearer_auth).send().await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(Some(response));
        }
        // A server may challenge only the calls of its tools, which a login cannot try.
        self.remember(&Challenge::of(response.headers())).await;
        Ok(None)
    }

    async fn remember(&self, challenge: &Challenge) {
        if let Some(store) = &self.store
            && let Err(error) = store.add_challenge(challenge).await
        {
            tracing::warn!("cannot note what the next login should ask for: {error}");
        }
    }

    fn needs_login(&self, cause: &str) -> Fault {
        let remedy = format!("run `{}`", self.login);
        Fault { needs_login: true, ..Fault::new(cause, remedy) }
    }
}
