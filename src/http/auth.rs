//! Bearer tokens and their rate limits, for `/mcp` and `/v1`.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;

use super::api::{Code, Error};
use crate::access::{Caller, Keyring};
use crate::call::Pipeline;
use crate::store::Store;

const RATE_WINDOW: Duration = Duration::from_secs(60);
/// Anyone may send it, since it only makes a call less likely to run.
const RESENT: &str = "toolcrib-resent";

#[derive(Clone)]
pub(super) struct Gate {
    keyring: Arc<Keyring>,
    store: Store,
}

impl Gate {
    /// Whoever a proxy lets in need not be the user, so their word approves nothing.
    pub(super) fn new(pipeline: &Pipeline, is_proxied: bool) -> Self {
        let anyone = Caller { is_user: !is_proxied, ..pipeline.user() };
        let keyring = Keyring::follow(&pipeline.service.gateway().loaded.config, anyone);
        Self { keyring, store: pipeline.store.clone() }
    }

    /// Whether a request needs a token. Once one does, every later one does.
    pub(super) fn is_locked(&self) -> bool {
        self.keyring.is_locked()
    }

    async fn count(&self, caller: &Caller) -> Result<(), Error> {
        let Some(rate) = caller.rate else { return Ok(()) };
        let (hits, left) = self.store.count(&format!("rate/{}", caller.name), RATE_WINDOW).await;
        if hits <= u64::from(rate.get()) {
            return Ok(());
        }
        let seconds = left.as_secs_f64().ceil().max(1.0);
        let message =
            format!("Nothing was done: this token's limit is {rate} a minute. Try again in {seconds} s.");
        Err(Error::new(Code::RateLimited, message).retry_after(left))
    }
}

/// Lets a request in, with its [`Caller`] among its extensions.
pub(super) async fn admit(
    State(gate): State<Gate>,
    mut request: Request,
    next: Next,
) -> Result<Response, Error> {
    let secret = bearer(request.headers());
    let caller = gate.keyring.caller(secret).ok_or_else(|| {
        let fault = match secret {
            Some(_) => "This token is not known, or has been removed.",
            None => "This server needs `Authorization: Bearer TOKEN`.",
        };
        Error::new(
            Code::Unauthorized,
            format!("{fault} Its operator can make one with `toolcrib token add`."),
        )
    })?;
    gate.count(&caller).await?;
    // Nothing further in needs the secret, so nothing there can log it.
    request.headers_mut().remove(AUTHORIZATION);
    let is_resending = request.headers().contains_key(RESENT);
    request.extensions_mut().insert(Caller { is_resending, ..caller });
    Ok(next.run(request).await)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}
