//! The body of an HTTP reply: one JSON message, or a stream of events.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures::stream::{BoxStream, StreamExt};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use sse_stream::{Sse, SseStream};

use crate::protocol::{Malformed, Message, json_text};
use crate::upstream::fault::{Fault, excerpt};
use crate::upstream::transport::size_limit::{MAX_MESSAGE, too_large};

/// Why a stream of events stopped before its end.
pub enum StreamError {
    TooLarge,
    Broken,
    NotEvents,
}

pub fn media_type(response: &Response) -> String {
    let label = response.headers().get(CONTENT_TYPE).and_then(|label| label.to_str().ok());
    excerpt(label.and_then(|label| label.split(';').next()).unwrap_or("no content type")).to_lowercase()
}

pub fn is_event_stream(response: &Response) -> bool {
    media_type(response) == "text/event-stream"
}

/// The message that is all of a body or of an event.
#[expect(clippy::result_large_err, reason = "a message is as large")]
pub fn message(text: &str) -> Result<Message, Malformed> {
    Message::parse(&json_text::first_value_repaired(text.trim_start_matches('\u{feff}')).0)
}

pub async fn text(response: Response) -> Result<String, Fault> {
    match Limited::new(reqwest::Body::from(response), MAX_MESSAGE).collect().await {
        Ok(body) => Ok(String::from_utf8_lossy(&body.to_bytes()).into_owned()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(_) => Err(Fault::new("the connection broke", "try again")),
    }
}

pub fn events(response: Response) -> BoxStream<'static, Result<Sse, StreamError>> {
    // Bytes since the last whole event.
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counted = unparsed.clone();
    let bytes = response.bytes_stream().map(move |chunk| match chunk {
        Ok(chunk) if counted.fetch_add(chunk.len(), Relaxed) <= MAX_MESSAGE => Ok(chunk),
        _ => Err(io::Error::from(io::ErrorKind::BrokenPipe)),
    });
    let events =
        SseStream::from_bytes_stream(bytes).map(move |event| match (event, unparsed.swap(0, Relaxed)) {
            (Ok(event), _) => Ok(event),
            (Err(_), bytes) if bytes > MAX_MESSAGE => Err(StreamError::TooLarge),
            (Err(sse_stream::Error::Body(_)), _) => Err(StreamError::Broken),
            (Err(_), _) => Err(StreamError::NotEvents),
        });
    events.boxed()
}

/// The innermost reason, which is the one that says something and has no URL in it.
pub fn root_cause(error: reqwest::Error) -> String {
    excerpt(&anyhow::Error::from(error.without_url()).root_cause().to_string())
}
