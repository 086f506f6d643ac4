//! The OAuth provider of an `HttpUpstream`. It consents at once, and each refresh token works once.

use std::collections::HashMap;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use reqwest::Url;
use serde_json::{Value, json};

use super::http_upstream::Shared;

/// Every token and client secret starts with this.
pub const SECRET: &str = "s3cr3t";
const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
const HIDDEN_METADATA: &str = "/about";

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
    /// The scopes of the last consent.
    pub granted: Vec<String>,
    /// The `scope` of the server's 401.
    pub challenge_scope: Option<&'static str>,
    /// A call is refused with 403 unless this was granted.
    pub call_scope: Option<&'static str>,
    /// Only calls need a token.
    pub guards_only_calls: bool,
    /// The server's metadata is only where its 401 points.
    pub has_hidden_metadata: bool,
    /// Fields that replace those of the server's metadata, and of the provider's.
    pub resource_fields: Value,
    pub provider_fields: Value,
}

impl Provider {
    /// The server's answer to a request that may not pass.
    pub fn refusal(&self, origin: &str, method: &str, headers: &HeaderMap) -> Option<Response> {
        let path = if self.has_hidden_metadata { HIDDEN_METADATA } else { RESOURCE_METADATA };
        let refuse = |status: StatusCode, parameters: String| {
            let challenge = format!("Bearer resource_metadata=\"{origin}{path}\"{parameters}");
            (status, [("www-authenticate", challenge)]).into_response()
        };
        let is_call = method == "tools/call";
        if !self.admits(headers) && (is_call || !self.guards_only_calls) {
            let scope = self.challenge_scope.map(|scope| format!(", scope=\"{scope}\""));
            return Some(refuse(StatusCode::UNAUTHORIZED, scope.unwrap_or_default()));
        }
        let missing =
            self.call_scope.filter(|scope| is_call && !self.granted.contains(&scope.to_string()))?;
        Some(refuse(StatusCode::FORBIDDEN, format!(", error=\"insufficient_scope\", scope=\"{missing}\"")))
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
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
        .route(RESOURCE_METADATA, get(resource))
        .route(HIDDEN_METADATA, get(resource))
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route("/register", post(register))
        .route("/authorize", get(authorize))
        .route("/token", post(token))
}

fn document(mut usual: Value, changes: &Value) -> Response {
    usual.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap_or_default());
    Json(usual).into_response()
}

async fn resource(State(shared): State<Shared>, uri: axum::http::Uri) -> Response {
    let switches = shared.lock().unwrap();
    let is_here = |provider: &&Provider| provider.has_hidden_metadata == (uri.path() == HIDDEN_METADATA);
    let (origin, Some(provider)) = (&switches.origin, switches.provider.as_ref().filter(is_here)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let usual = json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin], "scopes_supported": ["tools"]});
    document(usual, &provider.resource_fields)
}

async fn metadata(State(shared): State<Shared>) -> Response {
    let switches = shared.lock().unwrap();
    let (origin, Some(provider)) = (&switches.origin, &switches.provider) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let usual = json!({
        "issuer": origin,
        "authorization_endpoint": provider.login_page.clone().unwrap_or(format!("{origin}/authorize")),
        "token_endpoint": format!("{origin}/token"),
        "registration_endpoint": format!("{origin}/register"),
        "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
        "authorization_response_iss_parameter_supported": true,
    });
    document(usual, &provider.provider_fields)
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
    let mut switches = shared.lock().unwrap();
    let scopes = asked.get("scope").into_iter().flat_map(|scopes| scopes.split(' '));
    switches.provider.as_mut().unwrap().granted = scopes.map(str::to_owned).collect();
    let issuer = switches.origin.clone();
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
