//! A script's time, which stands still while its client is asked something.
//!
//! The script's calls get a link of their own to the client, so that their questions pass through here, one at
//! a time.

use std::time::Duration;

use serde_json::{Map, Value};
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, sleep_until};

use crate::context::{ClientEvent, ClientLink, Question};
use crate::protocol::Notification;

pub(super) struct ScriptClock {
    client: ClientLink,
    events: Receiver<ClientEvent>,
    progress: u64,
    /// The last request for roots and its answer. A modern client would pay a round trip for each call.
    roots: Option<(Map<String, Value>, Map<String, Value>)>,
}

impl ScriptClock {
    /// A clock, and the link for the script's calls.
    pub fn new(client: &ClientLink) -> (Self, ClientLink) {
        let (link, events) = client.with_own_events();
        (Self { client: client.clone(), events, progress: 0, roots: None }, link)
    }

    /// Relays to the client until `time` has passed.
    pub async fn run_out(mut self, time: Duration) {
        let mut deadline = Instant::now() + time;
        loop {
            let event = tokio::select! {
                biased;
                () = sleep_until(deadline) => return,
                Some(event) = self.events.recv() => event,
            };
            match event {
                ClientEvent::Notify(notification) => self.notify(notification),
                ClientEvent::Ask(question) => {
                    let asked = Instant::now();
                    self.ask(question).await;
                    deadline += asked.elapsed();
                }
            }
        }
    }

    /// Many calls report under the script's one token, whose progress may only grow.
    fn notify(&mut self, mut notification: Notification) {
        if notification.method == "notifications/progress"
            && let Some(params) = notification.params.as_object_mut()
        {
            self.progress += 1;
            params.insert("progress".to_owned(), self.progress.into());
            params.shift_remove("total");
        }
        self.client.notify(notification);
    }

    async fn ask(&mut self, Question { requests, mut answers }: Question) {
        if let Some((_, roots)) = self.roots.as_ref().filter(|(asked, _)| *asked == requests) {
            return drop(answers.send(Ok(roots.clone())));
        }
        let answered = tokio::select! {
            biased;
            () = answers.closed() => return,
            answered = self.client.ask_all(requests.clone()) => answered,
        };
        if requests.values().all(|request| request["method"] == "roots/list") {
            self.roots = answered.clone().ok().map(|roots| (requests, roots));
        }
        let _ = answers.send(answered);
    }
}
