//! Bearer tokens and their rate limits, for `/mcp` and `/v1`.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use axum::Json;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::api::{ApiError, ErrorCode};
use super::guard::Allowed;
use super::keyring::Keyring;
use super::sign_in::SignIn;
use super::user_token::UserToken;
use crate::terminal;
use toolcrib_gateway::Gateway;
use toolcrib_gateway::access::Caller;

/// Anyone may send it, since it only makes a call less likely to run.
const RESENT: &str = "toolcrib-resent";

#[derive(Clone)]
pub(super) struct Authenticator {
    keyring: Arc<Keyring>,
    gateway: Gateway,
    /// Whether live servers need the user's token when the config has none.
    guards_servers: bool,
    sign_in: Arc<OnceLock<SignIn>>,
}

impl Authenticator {
    /// Whoever a proxy lets in need not be the user, so their word approves nothing.
    pub(super) fn new(gateway: &Gateway, allowed: &Allowed) -> Self {
        let guards_servers = !allowed.no_auth && !allowed.proxy_authenticates;
        let anyone =
            Caller { is_user: !allowed.proxy_authenticates, is_anonymous: guards_servers, ..gateway.user() };
        let keyring = Keyring::follow(gateway, anyone);
        Self { keyring, gateway: gateway.clone(), guards_servers, sign_in: Arc::default() }
    }

    /// Whether the config has tokens, which other machines need.
    pub(super) fn has_tokens(&self) -> bool {
        self.keyring.has_tokens()
    }

    /// Asks for the user's token from now on, if live servers would otherwise be open.
    pub(super) fn close_if_live(&self) -> anyhow::Result<Option<UserToken>> {
        if self.needs_closing() { self.keyring.require_user_token() } else { Ok(None) }
    }

    pub(super) fn announce(&self, token: Option<UserToken>, address: SocketAddr) {
        if let Some(token) = token {
            self.sign_in.get_or_init(|| SignIn::announce(token, address, terminal::is_watched()));
        }
    }

    /// Does both at the edit that adds the first live server.
    pub(super) async fn follow_edits(self, address: SocketAddr) {
        let mut changes = self.gateway.changes();
        changes.mark_changed();
        while self.guards_servers && self.keyring.is_open() && changes.changed().await.is_ok() {
            tokio::task::block_in_place(|| match self.close_if_live() {
                Ok(token) => self.announce(token, address),
                Err(error) => tracing::error!("every request is refused: {error:#}"),
            });
        }
    }

    pub(super) fn end_sign_in(&self) {
        if let Some(sign_in) = self.sign_in.get() {
            sign_in.remove_page();
        }
    }

    fn needs_closing(&self) -> bool {
        self.guards_servers && self.keyring.is_open() && !self.gateway.registry().upstreams.is_empty()
    }

    fn refusal(&self, secret: Option<&str>) -> ApiError {
        let fault = match secret {
            Some(_) => "This token is not known, or has been removed.",
            None => "This server needs `Authorization: Bearer TOKEN`.",
        };
        let remedy = if self.has_tokens() {
            "Its operator can make one with `toolcrib token add`."
        } else {
            "The token is in the file `http-token`, whose path toolcrib printed when it started."
        };
        ApiError::new(ErrorCode::Unauthorized, format!("{fault} {remedy}"))
    }

    async fn count(&self, caller: &Caller) -> Result<(), ApiError> {
        let counted = caller.count_request(self.gateway.store()).await;
        counted.map_err(|over| ApiError::new(ErrorCode::RateLimited, over.to_string()).retry_after(over.wait))
    }
}

/// Lets a request in, with its [`Caller`] among its extensions.
pub(super) async fn admit(
    State(authenticator): State<Authenticator>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let secret = bearer(request.headers());
    // The keyring is closed a moment after the edit that adds a server.
    let caller = if authenticator.needs_closing() { None } else { authenticator.keyring.caller(secret) };
    let caller = caller.ok_or_else(|| authenticator.refusal(secret))?;
    authenticator.count(&caller).await?;
    // Nothing further in needs the secret, so nothing there can log it.
    request.headers_mut().remove(AUTHORIZATION);
    let is_resending = request.headers().contains_key(RESENT);
    request.extensions_mut().insert(Caller { is_resending, ..caller });
    Ok(next.run(request).await)
}

/// Trades the code of a sign-in link, sent in a token's place, for the user's token.
pub(super) async fn sign_in(
    State(authenticator): State<Authenticator>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let token =
        authenticator.sign_in.get().zip(bearer(&headers)).and_then(|(sign_in, code)| sign_in.redeem(code));
    let token = token.ok_or_else(|| {
        ApiError::new(ErrorCode::Unauthorized, "This link has been used, or is of an earlier run.")
    })?;
    Ok(([(CACHE_CONTROL, "no-store")], Json(json!({"token": token}))).into_response())
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}
