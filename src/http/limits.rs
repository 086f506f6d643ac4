//! What one server takes on. A request past a limit is refused at once, and nothing of it runs.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use futures::StreamExt;
use tokio::sync::Semaphore;
use toolcrib_catalog::text::thousands;

use super::api::{Code, Error};
use crate::config::file::Seconds;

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
pub(super) struct Room {
    limits: Limits,
    places: Arc<Semaphore>,
}

impl Room {
    pub fn new(limits: Limits) -> Self {
        Self { limits, places: Arc::new(Semaphore::new(limits.max_requests.get() as usize)) }
    }

    pub fn in_flight(&self) -> usize {
        self.limits.max_requests.get() as usize - self.places.available_permits()
    }
}

/// Gives a request a place and reads its whole body, so that no handler waits for a client.
pub(super) async fn admit(State(room): State<Room>, request: Request, next: Next) -> Result<Response, Error> {
    let (mut head, body) = request.into_parts();
    let most = room.limits.max_body.get() as usize;
    if body.size_hint().lower() > most as u64 {
        return Err(too_large(most));
    }
    let place = Arc::new(room.places.try_acquire_owned().map_err(|_| busy("requests in flight"))?);
    if let Some(caller) = head.extensions.get_mut::<crate::access::Caller>() {
        caller.place = Arc::downgrade(&place);
    }
    let too_slow = |_| Error::new(Code::TooSlow, "The body came too slowly. Send it all at once.");
    let body =
        tokio::time::timeout(room.limits.client_timeout, read(body, most)).await.map_err(too_slow)??;
    let response = next.run(Request::from_parts(head, body.into())).await;
    if response.body().size_hint().exact().is_some() {
        return Ok(response);
    }
    // A call that reports progress goes on while its reply streams.
    let hold_place = move |_: &_| {
        let _ = &place;
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().inspect(hold_place))))
}

async fn read(body: Body, most: usize) -> Result<Vec<u8>, Error> {
    let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Error::new(Code::BadRequest, "The body broke off. Send it again."))?;
        if whole.len() + chunk.len() > most {
            return Err(too_large(most));
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole)
}

fn too_large(most: usize) -> Error {
    let message = format!("The body is over {} bytes. Send less, or raise --max-body.", thousands(most));
    Error::new(Code::TooLarge, message)
}

pub(super) fn busy(with: &str) -> Error {
    let message = format!("Nothing was done: the server has too many {with}. Try again in a second.");
    Error::new(Code::Unavailable, message).retry_after(Duration::from_secs(1))
}
