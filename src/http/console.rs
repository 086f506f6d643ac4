//! The console at `/`. The page holds no data, so it is served without a token.

use axum::Router;
use axum::body::Bytes;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::response::Html;
use axum::routing::{get, post};

use super::auth::{self, Authenticator};
use crate::report::Console;

pub(super) fn routes(authenticator: Authenticator) -> Router {
    let Console { html, policy } = Console::render();
    let headers = [
        (X_FRAME_OPTIONS, "DENY"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The address holds the query.
        (REFERRER_POLICY, "same-origin"),
        // The page has to be the one that was built with the API behind it. And one that Firefox keeps for Back has
        // its own copy of the tab's storage, with a token that a later page has signed out of.
        (CACHE_CONTROL, "no-store"),
    ];
    let page = ([(CONTENT_SECURITY_POLICY, policy)], headers, Html(Bytes::from(html)));
    Router::new()
        .route("/", get(async move || page))
        .route("/sign-in", post(auth::sign_in).with_state(authenticator))
}
