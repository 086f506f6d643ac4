//! What one server takes on. A request past a limit is refused at once, and nothing of it runs.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use futures::StreamExt;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::sync::Semaphore;
use toolcrib_catalog::text::thousands;

use super::api::{ApiError, ErrorCode};
use toolcrib_gateway::config::Seconds;

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "HTTP limits")]
pub struct Limits {
    /// Requests in flight; one more gets 503
    #[arg(long, value_name = "N", default_value = "512", requires = "http")]
    pub max_requests: NonZeroU32,

    /// Open connections; one more gets 503
    #[arg(long, value_name = "N", default_value = "4096", requires = "http")]
    pub max_connections: NonZeroU32,

    /// The size of a request's body; a larger one gets 413
    #[arg(long, value_name = "BYTES", default_value = "4194304", requires = "http")]
    pub max_body: NonZeroU32,

    /// How long a client may idle, take to send a request's head or body, or leave a reply unread
    #[arg(long, value_name = "SECONDS", default_value = "75", value_parser = some_seconds, requires = "http")]
    pub client_timeout: Duration,

    /// After SIGTERM, go on serving for this long while /readyz fails, so that a balancer notices
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = seconds, requires = "http")]
    pub drain_delay: Duration,

    /// Then wait this long for the requests in flight
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds, requires = "http")]
    pub drain_timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=Seconds::MAX).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, such as 20, up to 30 days")
}

fn some_seconds(text: &str) -> Result<Duration, &'static str> {
    Some(seconds(text)?).filter(|time| !time.is_zero()).ok_or("expected more than 0 seconds")
}

/// The limits, and a place for each request in flight.
#[derive(Clone)]
pub(super) struct Capacity {
    limits: Limits,
    places: Arc<Semaphore>,
}

impl Capacity {
    pub fn new(limits: Limits) -> Self {
        Self { limits, places: Arc::new(Semaphore::new(limits.max_requests.get() as usize)) }
    }

    pub fn in_flight(&self) -> usize {
        self.limits.max_requests.get() as usize - self.places.available_permits()
    }
}

/// Marks a reply that only waits for news, and so is no request in flight.
#[derive(Clone)]
pub(super) struct OpenEnded;

/// Gives a request a place and reads its whole body, so that no handler waits for a client.
pub(super) async fn admit(
    State(capacity): State<Capacity>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let (mut head, body) = request.into_parts();
    let most = capacity.limits.max_body.get() as usize;
    if body.size_hint().lower() > most as u64 {
        return Err(too_large(most));
    }
    let place = Arc::new(capacity.places.try_acquire_owned().map_err(|_| busy("requests in flight"))?);
    if let Some(caller) = head.extensions.get_mut::<toolcrib_gateway::access::Caller>() {
        caller.place = Arc::downgrade(&place);
    }
    let too_slow = |_| ApiError::new(ErrorCode::TooSlow, "The body came too slowly. Send it all at once.");
    let body =
        tokio::time::timeout(capacity.limits.client_timeout, read(body, most)).await.map_err(too_slow)??;
    let response = next.run(Request::from_parts(head, body.into())).await;
    if response.body().size_hint().exact().is_some() || response.extensions().get::<OpenEnded>().is_some() {
        return Ok(response);
    }
    // A call that reports progress goes on while its reply streams.
    let hold_place = move |_: &_| {
        let _ = &place;
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().inspect(hold_place))))
}

async fn read(body: Body, most: usize) -> Result<Bytes, ApiError> {
    match Limited::new(body, most).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large(most)),
        Err(_) => Err(ApiError::new(ErrorCode::BadRequest, "The body broke off. Send it again.")),
    }
}

fn too_large(most: usize) -> ApiError {
    let message = format!("The body is over {} bytes. Send less, or raise --max-body.", thousands(most));
    ApiError::new(ErrorCode::TooLarge, message)
}

pub(super) fn busy(with: &str) -> ApiError {
    let message = format!("Nothing was done: the server has too many {with}. Try again in a second.");
    ApiError::new(ErrorCode::Unavailable, message).retry_after(Duration::from_secs(1))
}
