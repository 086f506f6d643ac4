//! The loopback page that a provider sends the browser back to.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::Context;
use axum::extract::Query;
use axum::http::StatusCode;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;

/// What the provider put in the redirect.
#[derive(serde::Deserialize)]
pub struct Redirect {
    state: Option<String>,
    pub code: Option<String>,
    pub iss: Option<String>,
    pub error: Option<String>,
    pub error_description: Option<String>,
}

pub struct Callback {
    listener: TcpListener,
    pub url: String,
}

impl Callback {
    pub async fn bind(port: Option<u16>) -> anyhow::Result<Self> {
        let port = port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.with_context(|| {
            format!("cannot listen on port {port}; free it, or change `oauth.callback_port`")
        })?;
        Ok(Self { url: format!("http://{}/callback", listener.local_addr()?), listener })
    }

    /// The first answer that carries `state`. Any other request is turned away, and the wait goes on.
    pub async fn answer(self, state: String) -> Option<Redirect> {
        let (sender, mut answers) = mpsc::channel(1);
        let page = async move |Query(answer): Query<Redirect>| {
            if answer.state.as_ref() != Some(&state) {
                return (StatusCode::BAD_REQUEST, "This is not the login that toolcrib is waiting for.");
            }
            let _ = sender.try_send(answer);
            (StatusCode::OK, "You can close this page and go back to the terminal.")
        };
        let done = tokio_util::sync::CancellationToken::new();
        let server =
            axum::serve(self.listener, axum::Router::new().route("/callback", axum::routing::get(page)));
        let server =
            tokio::spawn(server.with_graceful_shutdown(done.clone().cancelled_owned()).into_future());
        let answer = answers.recv().await;
        done.cancel();
        // Lets the page reach the browser.
        let _ = timeout(Duration::from_secs(1), server).await;
        answer
    }
}
