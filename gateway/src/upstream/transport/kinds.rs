//! The kinds of transport, behind one type.

use std::sync::Arc;

use super::{http, stdio};
use crate::config::Endpoint;
use crate::protocol::Message;
use crate::upstream::fault::{EndReason, Fault, RequestError};
use crate::upstream::router::Router;
use crate::upstream::target::Target;

/// Whatever arrives on it goes to the [`Router`].
pub enum Transport {
    Stdio(stdio::Child),
    Http(Arc<http::HttpSession>),
}

impl Transport {
    /// Starts the child, or prepares to connect. `end` is set when it can no longer be used.
    pub fn open(target: &Target, router: Arc<Router>, end: EndReason) -> Result<Self, Fault> {
        let endpoint = target.launch.borrow().endpoint.clone();
        match endpoint.map_err(|why| Fault::new(why, "correct its entry in the config"))? {
            Endpoint::Stdio { command, args, env, cwd } => {
                stdio::Child::start(&target.name, &command, &args, &env, cwd.as_deref(), router, end)
                    .map(Self::Stdio)
            }
            Endpoint::Http { url, headers, .. } => {
                Ok(Self::Http(Arc::new(http::HttpSession::new(target, &url, &headers, router, end)?)))
            }
        }
    }

    /// Sends a message. Over HTTP this also reads a request's reply, and dropping the future closes its stream.
    pub async fn send(&self, message: &Message, headers: &[(String, String)]) -> Result<(), RequestError> {
        match self {
            Self::Stdio(child) => child.send(message).await,
            Self::Http(session) => session.send(message, headers).await,
        }
    }

    /// Takes note of the revision that the handshake chose.
    pub fn agreed_on(&self, revision: &str) {
        if let Self::Http(session) = self {
            session.agreed_on(revision);
        }
    }

    /// Reads what a legacy server sends between requests, for as long as it offers that.
    pub async fn listen(&self) {
        if let Self::Http(session) = self {
            session.listen().await;
        }
    }

    pub fn is_http(&self) -> bool {
        matches!(self, Self::Http(_))
    }

    /// Whether the server can keep state that goes when this does.
    pub fn has_state(&self) -> bool {
        match self {
            Self::Stdio(_) => true,
            Self::Http(session) => session.has_id(),
        }
    }

    /// Adds a child's last words to a fault.
    pub fn explain(&self, fault: Fault) -> Fault {
        match self {
            Self::Stdio(child) => child.explain(fault),
            Self::Http(_) => fault,
        }
    }

    /// Ends the session. A child's input is closed, and if need be its group gets SIGTERM and then SIGKILL.
    pub async fn close(&self) {
        match self {
            Self::Stdio(child) => child.stop().await,
            Self::Http(session) => session.delete().await,
        }
    }
}
