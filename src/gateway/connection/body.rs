//! The body of an HTTP reply: one JSON message, or a stream of events.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures::stream::{self, BoxStream, StreamExt};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use sse_stream::{Sse, SseStream};

use super::fault::{Fault, excerpt};
use super::wire::{self, Failure, MAX_MESSAGE};

pub type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

/// The media type.
pub fn kind(response: &Response) -> String {
    let label = response.headers().get(CONTENT_TYPE).and_then(|label| label.to_str().ok());
    excerpt(label.and_then(|label| label.split(';').next()).unwrap_or("no content type")).to_lowercase()
}

pub fn is_event_stream(response: &Response) -> bool {
    kind(response) == "text/event-stream"
}

/// The message that is the whole body, if it is one.
pub fn message(body: &str) -> Option<ServerJsonRpcMessage> {
    wire::message(body).and_then(wire::typed)
}

pub async fn text(mut response: Response) -> Result<String, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(interrupted)? {
        body.extend(chunk);
        if body.len() > MAX_MESSAGE {
            return Err(wire::too_large());
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

/// The events of a body. If it owes the reply to a request, and stops without one or an event id to resume
/// from, its last event is that request's failure.
pub fn events(response: Response, owed: Option<RequestId>) -> Events {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let counted = unparsed.clone();
    let bytes = response.bytes_stream().map(move |chunk| match chunk {
        Ok(chunk) if counted.fetch_add(chunk.len(), Relaxed) <= MAX_MESSAGE => Ok(chunk),
        Ok(_) => Err(io::Error::from(io::ErrorKind::FileTooLarge)),
        Err(error) => Err(io::Error::other(error.without_url())),
    });
    let reader =
        Reader { events: SseStream::from_bytes_stream(bytes).boxed(), unparsed, owed, resumable: false };
    stream::unfold(reader, |mut reader| async { Some((reader.next().await?, reader)) }).boxed()
}

struct Reader {
    events: Events,
    /// Bytes since the last whole event.
    unparsed: Arc<AtomicUsize>,
    owed: Option<RequestId>,
    resumable: bool,
}

impl Reader {
    async fn next(&mut self) -> Option<Result<Sse, sse_stream::Error>> {
        let fault = match self.events.next().await {
            Some(Ok(event)) => return Some(Ok(self.prepared(event))),
            other if self.owed.is_none() => return other,
            _ if self.unparsed.load(Relaxed) > MAX_MESSAGE => wire::too_large(),
            other @ (None | Some(Err(sse_stream::Error::Body(_)))) if self.resumable => return other,
            Some(Err(sse_stream::Error::Body(_))) => Fault::new("the connection broke", "try again"),
            _ => {
                Fault::misbehaved("its reply is labelled text/event-stream, but has no event with the answer")
            }
        };
        self.events = stream::empty().boxed();
        Some(Ok(Sse::default().data(Failure::lost(fault).reply(&self.owed.take()?).to_string())))
    }

    fn prepared(&mut self, mut event: Sse) -> Sse {
        self.unparsed.store(0, Relaxed);
        self.resumable |= event.id.is_some();
        let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
        let message = event.data.take().filter(|_| is_message).and_then(|data| wire::message(&data));
        if let Some(mut message) = message {
            if message.get("method").is_none()
                && let Some(id) = self.owed.take()
            {
                message["id"] = id.into_json_value();
            }
            event.data = Some(message.to_string());
        }
        event
    }
}

pub fn interrupted(error: reqwest::Error) -> Fault {
    Fault::new(format!("the connection broke: {}", root_cause(error)), "try again")
}

/// The innermost reason, which is the one that says something and has no URL in it.
pub fn root_cause(error: reqwest::Error) -> String {
    excerpt(&anyhow::Error::from(error.without_url()).root_cause().to_string())
}
