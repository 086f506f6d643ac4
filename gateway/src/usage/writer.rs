//! The thread that writes events in batches. If it falls behind, events are lost; requests never wait.

use std::sync::Once;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use toolcrib_index::usage::Event;

use super::log;
use super::settings::UsageSettings;
use crate::store::Store;

const QUEUE: usize = 8_192;
const BATCH: usize = 1_024;
/// How long a batch waits for more events, which is also the most that a kill loses.
const GATHER: Duration = Duration::from_secs(1);
/// Clients kill a server that is slow to exit.
const FLUSH: Duration = Duration::from_secs(2);

pub(crate) struct Writer {
    queue: SyncSender<Message>,
    overflowed: Once,
}

enum Message {
    Event(UsageSettings, Event),
    Flush(oneshot::Sender<()>),
}

impl Writer {
    pub fn start(store: Store) -> Self {
        let (queue, messages) = mpsc::sync_channel(QUEUE);
        std::thread::spawn(move || write(&store, &messages));
        Self { queue, overflowed: Once::new() }
    }

    pub fn send(&self, settings: UsageSettings, event: Event) {
        if self.queue.try_send(Message::Event(settings, event)).is_err() {
            self.overflowed.call_once(|| tracing::warn!("the usage log cannot keep up, and will have gaps"));
        }
    }

    pub async fn flush(&self) {
        let (queue, (done, written)) = (self.queue.clone(), oneshot::channel());
        tokio::task::spawn_blocking(move || queue.send(Message::Flush(done)).is_ok());
        let _ = tokio::time::timeout(FLUSH, written).await;
    }
}

fn write(store: &Store, messages: &Receiver<Message>) {
    let mut failing = false;
    for first in messages {
        let deadline = Instant::now() + GATHER;
        let more = || messages.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        let (mut events, mut latest, mut flushed) = (Vec::new(), None, None);
        for message in std::iter::once(first).chain(std::iter::from_fn(more)).take(BATCH) {
            match message {
                Message::Event(settings, event) => {
                    latest = Some(settings);
                    events.push(event);
                }
                Message::Flush(done) => {
                    flushed = Some(done);
                    break;
                }
            }
        }
        if let Some(settings) = latest {
            let written = log::append(store, settings, &events);
            if let (Err(error), false) = (&written, failing) {
                tracing::warn!("usage is not being logged: {error:#}");
            }
            failing = written.is_err();
        }
        if let Some(done) = flushed {
            let _ = done.send(());
        }
    }
}
