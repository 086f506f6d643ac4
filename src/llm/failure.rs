//! Why a request got no reply, and whether to send it again.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use toolcrib_catalog::text;
use toolcrib_gateway::secrets;

use super::endpoint::LlmEndpoint;

const MESSAGE_CHARS: usize = 300;
/// Providers report an empty account under the status of a rate limit or of a bad request.
const OUT_OF_MONEY: [&str; 5] =
    ["insufficient_quota", "credit_balance", "credit balance", "spend_limit", "api usage limits"];
const TOO_LONG: [&str; 7] = [
    "context_length",
    "context length",
    "context size",
    "context window",
    "is too long",
    "request too large",
    "above_max_length",
];

/// A request that is given up on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LlmError {
    /// It is more than the model can read.
    #[error("{0}")]
    TooLong(String),
    /// Others may still work.
    #[error("{0}")]
    Failed(String),
    /// No other would work either.
    #[error("{0}")]
    Stopped(String),
}

/// How one attempt went wrong.
pub(super) enum AttemptFailure {
    /// A rate limit or an overload, with how long the endpoint said to wait.
    Busy(String, Option<Duration>),
    /// It may pass. If it does not, this is the error.
    Passing(LlmError),
    Final(LlmError),
}

impl AttemptFailure {
    pub(super) fn of_response(
        endpoint: &LlmEndpoint,
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
    ) -> Self {
        let said = format!("the endpoint answered {}: {}", status.as_u16(), message(body));
        let stop = |remedy: &str| Self::Final(LlmError::Stopped(format!("{said}; {remedy}")));
        let body = body.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        match status.as_u16() {
            300..=399 => stop("toolcrib follows no redirect, so give --llm the final URL"),
            401 | 403 => stop(&endpoint.key_remedy()),
            404 | 405 => stop(&format!("check --llm-model, and that {endpoint} is the right URL")),
            code if code == 402 || mentions(&OUT_OF_MONEY) => {
                stop("add credit, or raise the account's limit")
            }
            code if code == 413 || mentions(&TOO_LONG) => Self::Final(LlmError::TooLong(said)),
            429 | 503 | 529 => Self::Busy(said, retry_after(headers)),
            200..300 | 408 | 409 | 500.. => Self::Passing(LlmError::Failed(said)),
            _ => Self::Final(LlmError::Failed(said)),
        }
    }

    pub(super) fn of_connection(endpoint: &LlmEndpoint, error: &anyhow::Error) -> Self {
        let cause = error.root_cause();
        Self::Passing(LlmError::Stopped(format!(
            "no reply from {endpoint}: {cause}; check that it is running"
        )))
    }
}

/// The endpoint's own words, which can quote the key.
fn message(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    let line = text::clip(&secrets::redact(&text::one_line(message)), MESSAGE_CHARS);
    format!("\"{line}\"")
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let duration =
        |name, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    let date =
        || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    duration("retry-after-ms", 0.001).or_else(|| duration("retry-after", 1.0)).or_else(date)
}
