//! The one client on stdin and stdout.

use std::io::{BufRead, Read, Write};
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use toolcrib_gateway::context::{ClientEvent, ClientLink};
use toolcrib_gateway::protocol::{Capabilities, Malformed, Message, Response, RpcError, revision};

use super::handler::Handler;
use super::notices;
use super::session::Session;

const MAX_LINE: u64 = 64 << 20;
/// How long the servers' start waits to learn what the client can do.
const FIRST_MESSAGE: Duration = Duration::from_secs(1);
/// Once the input has ended, how long the requests that are still running have.
const LAST_RESPONSES: Duration = Duration::from_secs(2);

type Incoming = Result<Message, Malformed>;

pub struct StdioClient {
    /// What servers reach it by between its requests.
    pub link: ClientLink,
    events: mpsc::Receiver<ClientEvent>,
    first: Option<Incoming>,
    incoming: mpsc::Receiver<Incoming>,
}

impl StdioClient {
    /// Reads its first message, which has its capabilities. A legacy server can be told those only at its start.
    pub async fn greet() -> Self {
        let (read, mut incoming) = mpsc::channel(64);
        std::thread::spawn(move || read_stdin(&read));
        let first = timeout(FIRST_MESSAGE, incoming.recv()).await.ok().flatten();
        let (capabilities, is_modern) = match &first {
            Some(Ok(Message::Request(request))) if Handler::is_modern(request) => {
                (Capabilities::declared(&request.params["_meta"][revision::CAPABILITIES_KEY]), true)
            }
            Some(Ok(Message::Request(request))) if request.method == "initialize" => {
                (Capabilities::declared(&request.params["capabilities"]), false)
            }
            // Whatever it turns out to lack is refused when a server asks for it.
            _ => (Capabilities::ALL, true),
        };
        let (mut link, events) = ClientLink::new(capabilities);
        link.is_modern = is_modern;
        Self { link, events, first, incoming }
    }

    /// Serves it until its input ends.
    pub async fn serve(mut self, handler: Handler) {
        let (session, user) =
            (Session::new(handler.gateway.store(), None, Capabilities::default()), handler.gateway.user());
        let (out, outgoing) = mpsc::channel(256);
        let writer = tokio::task::spawn_blocking(move || write_stdout(outgoing));
        let (mut requests, mut background, mut events) = (JoinSet::new(), JoinSet::new(), Some(self.events));
        while let Some(message) = match self.first.take() {
            None => self.incoming.recv().await,
            first => first,
        } {
            while requests.try_join_next().is_some() {}
            match message {
                Ok(Message::Request(request)) => {
                    let (answer, out) =
                        (handler.answer(&session, user.clone(), request, out.clone()), out.clone());
                    requests.spawn(async move { out.send(answer.await?.into()).await.ok() });
                }
                Ok(Message::Notification(notification))
                    if notification.method == "notifications/initialized" =>
                {
                    let Some(mut events) = events.take() else { continue };
                    background.spawn(notices::stream(
                        handler.gateway.clone(),
                        session.clone(),
                        user.clone(),
                        out.clone(),
                    ));
                    let (session, out) = (session.clone(), out.clone());
                    background.spawn(async move {
                        let mut questions = JoinSet::new();
                        while let Some(ClientEvent::Ask(question)) = events.recv().await {
                            while questions.try_join_next().is_some() {}
                            questions.spawn(session.clone().ask(question, out.clone()));
                        }
                    });
                }
                Ok(Message::Notification(notification)) => handler.notified(&session, notification).await,
                Ok(Message::Response(response)) => session.receive(response).await,
                Err(Malformed { id, error, is_response: true }) => {
                    session.receive(Response { id, outcome: Err(error) }).await
                }
                Err(Malformed { id, error, .. }) => {
                    drop(out.send(Response { id, outcome: Err(error) }.into()).await)
                }
            }
        }
        let _ = timeout(LAST_RESPONSES, requests.join_all()).await;
        drop((background, out));
        let _ = timeout(LAST_RESPONSES, writer).await;
    }
}

fn read_stdin(messages: &mpsc::Sender<Incoming>) {
    let mut stdin = std::io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let message = match stdin.by_ref().take(MAX_LINE).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => return,
            Ok(length) if length as u64 == MAX_LINE && stdin.skip_until(b'\n').is_ok() => {
                let error = RpcError::new(
                    RpcError::INVALID_REQUEST,
                    format!("a message may have {} MiB", MAX_LINE >> 20),
                );
                Message::parse(&String::from_utf8_lossy(&line))
                    .map_err(|malformed| Malformed { error, ..malformed })
            }
            Ok(_) if line.trim_ascii().is_empty() => continue,
            Ok(_) => Message::parse(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}')),
        };
        if messages.blocking_send(message).is_err() {
            return;
        }
    }
}

fn write_stdout(mut messages: mpsc::Receiver<Message>) {
    while let Some(message) = messages.blocking_recv()
        && std::io::stdout().lock().write_all(message.to_line().as_bytes()).is_ok()
    {}
}
