//! What is read off a transport before rmcp sees it. rmcp handles each notification in a task of its own,
//! which would let progress overtake itself and the result.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, GetExtensions, GetMeta, ProgressToken, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, timeout_at};

/// How far a call has come.
pub struct Progress {
    pub progress: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

pub struct Tap<T> {
    transport: T,
    list_changed: Arc<Notify>,
    /// From the requests that carried a sender among their extensions.
    watchers: HashMap<ProgressToken, mpsc::Sender<Progress>>,
    /// How long `server/discover` may go unanswered before that counts as a refusal.
    patience: Option<Duration>,
    probe: Option<(RequestId, Instant)>,
    abandoned_probe: Option<RequestId>,
}

impl<T> Tap<T> {
    pub fn new(transport: T, list_changed: Arc<Notify>, patience: Option<Duration>) -> Self {
        Self {
            transport,
            list_changed,
            watchers: HashMap::new(),
            patience,
            probe: None,
            abandoned_probe: None,
        }
    }

    /// The message, unless it ends here.
    fn filter(&mut self, message: ServerJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        let answered = match &message {
            ServerJsonRpcMessage::Notification(notice) => match &notice.notification {
                ServerNotification::ProgressNotification(notice) => {
                    let step = &notice.params;
                    let progress = Progress {
                        progress: step.progress,
                        total: step.total,
                        message: step.message.clone(),
                    };
                    // A flood of progress is thinned rather than allowed to hold up other calls.
                    let _ = self.watchers.get(&step.progress_token)?.try_send(progress);
                    return None;
                }
                ServerNotification::ToolListChangedNotification(_) => {
                    self.list_changed.notify_one();
                    return None;
                }
                _ => return Some(message),
            },
            ServerJsonRpcMessage::Request(_) => return Some(message),
            ServerJsonRpcMessage::Response(reply) => Some(&reply.id),
            ServerJsonRpcMessage::Error(reply) => reply.id.as_ref(),
        };
        if answered.is_some() && answered == self.abandoned_probe.as_ref() {
            return None;
        }
        self.probe = None;
        Some(message)
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        mut message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let ClientJsonRpcMessage::Request(sent) = &mut message {
            if let (ClientRequest::DiscoverRequest(_), Some(patience)) = (&sent.request, self.patience) {
                self.probe = Some((sent.id.clone(), Instant::now() + patience));
            }
            let watcher = sent.request.extensions_mut().remove::<mpsc::Sender<Progress>>();
            self.watchers.retain(|_, watcher| !watcher.is_closed());
            self.watchers.extend(sent.request.get_meta().get_progress_token().zip(watcher));
        }
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let next = self.transport.receive();
            let message = match &self.probe {
                Some((_, deadline)) => timeout_at(*deadline, next).await,
                None => Ok(next.await),
            };
            let Ok(message) = message else {
                self.abandoned_probe = self.probe.take().map(|(id, _)| id);
                let silence = ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "no answer", None);
                return Some(ServerJsonRpcMessage::error(silence, self.abandoned_probe.clone()));
            };
            if let Some(message) = self.filter(message?) {
                return Some(message);
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.transport.close()
    }
}
