//! The OAuth provider of an `HttpUpstream`. It consents at once, and each refresh token works once.

use std::collections::HashMap;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use reqwest::Url;
use serde_json::json;

use super::http_upstream::Shared;

/// Every token and client secret starts with this.
pub const SECRET: &str = "s3cr3t";

#[derive(Default)]
pub struct Provider {
    /// How many tokens it has issued. Only the last is valid.
    pub issued: u32,
    pub access_revoked: bool,
    pub refresh_revoked: bool,
    /// The token endpoint fails, and quotes the request.
    pub down: bool,
    pub lifetime: Option<u64>,
    /// In place of its own.
    pub login_page: Option<String>,
    pub registrations: u32,
}

impl Provider {
    pub fn admits(&self, headers: &HeaderMap) -> bool {
        match headers.get("authorization") {
            Some(given) if given == "Bearer configured" => true,
            Some(given) => {
                !self.access_revoked && *given == format!("Bearer {SECRET}-access-{}", self.issued)
            }
            None => headers.contains_key("x-api-key"),
        }
    }
}

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/.well-known/oauth-protected-resource/mcp", get(resource))
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route("/register", post(register))
        .route("/authorize", get(authorize))
        .route("/token", post(token))
}

async fn resource(State(shared): State<Shared>) -> Response {
    let switches = shared.lock().unwrap();
    let (origin, Some(_)) = (&switches.origin, &switches.provider) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    Json(json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin], "scopes_supported": ["tools"]}))
        .into_response()
}

async fn metadata(State(shared): State<Shared>) -> Response {
    let switches = shared.lock().unwrap();
    let (origin, Some(provider)) = (&switches.origin, &switches.provider) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    Json(json!({
        "issuer": origin,
        "authorization_endpoint": provider.login_page.clone().unwrap_or(format!("{origin}/authorize")),
        "token_endpoint": format!("{origin}/token"),
        "registration_endpoint": format!("{origin}/register"),
        "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
        "authorization_response_iss_parameter_supported": true,
    }))
    .into_response()
}

async fn register(State(shared): State<Shared>) -> Response {
    let Some(provider) = &mut shared.lock().unwrap().provider else {
        return StatusCode::NOT_FOUND.into_response();
    };
    provider.registrations += 1;
    Json(json!({"client_id": "registered", "client_secret": SECRET, "redirect_uris": []})).into_response()
}

async fn authorize(State(shared): State<Shared>, Query(asked): Query<HashMap<String, String>>) -> Redirect {
    assert_eq!(asked["code_challenge_method"], "S256");
    let issuer = shared.lock().unwrap().origin.clone();
    let answer = [("code", "granted"), ("state", &asked["state"]), ("iss", &issuer)];
    Redirect::to(Url::parse_with_params(&asked["redirect_uri"], answer).unwrap().as_str())
}

async fn token(State(shared): State<Shared>, body: String) -> Response {
    let form = Url::parse(&format!("form:?{body}")).unwrap();
    let form: HashMap<String, String> = form.query_pairs().into_owned().collect();
    let mut switches = shared.lock().unwrap();
    assert_eq!(form["resource"], format!("{}/mcp", switches.origin));
    assert_eq!(form["client_secret"], SECRET);
    let provider = switches.provider.as_mut().unwrap();
    let granted = match form.get("refresh_token") {
        Some(token) => !provider.refresh_revoked && *token == format!("{SECRET}-refresh-{}", provider.issued),
        None => form["code"] == "granted" && form.contains_key("code_verifier"),
    };
    if provider.down || !granted {
        let error = if provider.down { "temporarily_unavailable" } else { "invalid_grant" };
        return (StatusCode::BAD_REQUEST, Json(json!({"error": error, "error_description": body})))
            .into_response();
    }
    (provider.issued, provider.access_revoked) = (provider.issued + 1, false);
    Json(json!({
        "token_type": "Bearer",
        "access_token": format!("{SECRET}-access-{}", provider.issued),
        "refresh_token": format!("{SECRET}-refresh-{}", provider.issued),
        "expires_in": provider.lifetime.take().unwrap_or(3600),
    }))
    .into_response()
}
