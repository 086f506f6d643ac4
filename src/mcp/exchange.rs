//! A request while it runs: its notifications and questions go to the client, until it has a result.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::mpsc;
use toolcrib_gateway::context::{ClientEvent, ClientLink, Question};
use toolcrib_gateway::protocol::{Message, Notification, RpcError, RpcResult};

use super::session::Session;

pub(super) type Outcome = Result<RpcResult, RpcError>;

/// What has to be done for a request, and the events that it sends meanwhile.
pub(super) struct Work {
    pub future: BoxFuture<'static, Outcome>,
    pub events: mpsc::Receiver<ClientEvent>,
}

/// The request whose response the client is waiting for.
pub(super) struct Exchange<'a> {
    pub session: &'a Arc<Session>,
    pub client: &'a ClientLink,
    pub out: &'a mpsc::Sender<Message>,
}

/// Why an exchange is over.
pub(super) enum Stop {
    Done(Outcome),
    /// A modern client has to be asked, which takes a response and a new request.
    Asks(Work, Question),
}

impl Exchange<'_> {
    pub async fn run(&self, mut work: Work) -> Stop {
        loop {
            let event = tokio::select! {
                biased;
                Some(event) = work.events.recv() => event,
                outcome = &mut work.future => {
                    while let Ok(event) = work.events.try_recv() {
                        if let ClientEvent::Notify(notification) = event {
                            self.notify(notification).await;
                        }
                    }
                    return Stop::Done(outcome);
                }
            };
            match event {
                ClientEvent::Notify(notification) => self.notify(notification).await,
                ClientEvent::Ask(question) if self.client.is_modern => return Stop::Asks(work, question),
                ClientEvent::Ask(question) => {
                    drop(tokio::spawn(self.session.clone().ask(question, self.out.clone())))
                }
            }
        }
    }

    async fn notify(&self, mut notification: Notification) {
        let params = &mut notification.params;
        let is_wanted = if notification.method == "notifications/progress" {
            // The work may have begun under an earlier request.
            params["progressToken"] = self.client.meta["progressToken"].clone();
            params["progressToken"] != Value::Null
        } else {
            self.client.least_log_level().is_some_and(|least| Session::wants_log(Some(least), params))
        };
        if is_wanted {
            let _ = self.out.send(notification.into()).await;
        }
    }
}
