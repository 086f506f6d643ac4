//! `{success, data, error}`, the shape of every reply.

use std::marker::PhantomData;
use std::time::Duration;

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use toolcrib_gateway::call::Refusal;
use toolcrib_gateway::secrets;

/// One of `data` and `error` is null.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct Envelope<D, E> {
    success: bool,
    data: D,
    error: E,
}

/// Why a request failed.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct ApiError {
    code: ErrorCode,
    /// What was wrong and what would work, in words that a model can be given.
    message: String,
    /// With `unapproved`: the code to give `toolcrib approve`.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval_code: Option<String>,
    #[serde(skip)]
    retry_after: Option<Duration>,
}

/// What kind of failure it is. Each has one HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Code")]
pub enum ErrorCode {
    BadRequest,
    Unauthorized,
    Forbidden,
    Denied,
    Unapproved,
    NotFound,
    UnknownTool,
    MethodNotAllowed,
    TooSlow,
    NoServer,
    TooLarge,
    UnsupportedMediaType,
    InvalidArguments,
    RateLimited,
    Internal,
    Unavailable,
    OutcomeUnknown,
}

impl ErrorCode {
    pub(super) fn status(self) -> StatusCode {
        match self {
            Self::BadRequest => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden | Self::Denied | Self::Unapproved => StatusCode::FORBIDDEN,
            Self::NotFound | Self::UnknownTool => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::NoServer => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::UnsupportedMediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::InvalidArguments => StatusCode::UNPROCESSABLE_ENTITY,
            Self::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::OutcomeUnknown => StatusCode::GATEWAY_TIMEOUT,
        }
    }
}

impl ApiError {
    pub fn new(code: ErrorCode, message: impl AsRef<str>) -> Self {
        Self {
            code,
            message: secrets::Place::Prose.redact(message.as_ref()).into_owned(),
            approval_code: None,
            retry_after: None,
        }
    }

    /// With a `Retry-After` header.
    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response =
            (self.code.status(), Json(Envelope { success: false, data: (), error: &self })).into_response();
        if let Some(wait) = self.retry_after {
            response.headers_mut().insert(RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).max(1).into());
        }
        if self.code == ErrorCode::Unauthorized {
            let challenge = HeaderValue::from_static("Bearer realm=\"toolcrib\"");
            response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("{error:#}");
        Self::new(ErrorCode::Internal, "toolcrib failed to answer. Its log says why.")
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::Unknown(_) => ErrorCode::UnknownTool,
            Refusal::Denied(_) => ErrorCode::Denied,
            Refusal::Invalid(_) => ErrorCode::InvalidArguments,
            Refusal::Unapproved { message, code } => {
                return Self { approval_code: Some(code), ..Self::new(ErrorCode::Unapproved, message) };
            }
            Refusal::Ask { .. } => ErrorCode::Unapproved,
            Refusal::NoServer(_) => ErrorCode::NoServer,
            Refusal::Unavailable(_) | Refusal::ForClient(_) => ErrorCode::Unavailable,
            Refusal::OutcomeUnknown(_) => ErrorCode::OutcomeUnknown,
        };
        Self::new(code, refusal.to_string())
    }
}

pub(super) fn success(data: impl Serialize) -> Response {
    Json(Envelope { success: true, data, error: () }).into_response()
}

/// A `T` that is already JSON, so that serving it again costs only a copy.
#[derive(Serialize, JsonSchema)]
#[serde(transparent, bound = "")]
#[schemars(inline, bound = "T: JsonSchema", description = "")]
pub(super) struct Written<T> {
    #[schemars(with = "T")]
    json: Box<RawValue>,
    #[serde(skip)]
    of: PhantomData<fn() -> T>,
}

impl<T: Serialize> Written<T> {
    pub(super) fn new(value: &T) -> anyhow::Result<Self> {
        Ok(Self { json: serde_json::value::to_raw_value(value)?, of: PhantomData })
    }
}
