//! What an HTTP error status means for a request. Few prove that it did not run: a proxy says 408 or 499 after
//! passing it on, and a tool's own failure may come back as any other.

use reqwest::header::RETRY_AFTER;
use reqwest::{Response, StatusCode};

use super::body;
use crate::protocol::{self, Message, RpcError};
use crate::upstream::fault::{Fault, RequestError, excerpt, in_lost_session, is_from_handler, refusal};
use crate::upstream::oauth::Challenge;

pub const CHECK_URL: &str = "check that its `url` is the MCP endpoint";

/// A reply with an error status.
pub struct Rejection {
    pub status: StatusCode,
    /// The challenge of a 403 that says so.
    pub insufficient_scope: Option<Challenge>,
    body: String,
    error: Option<RpcError>,
    retry_after: Option<String>,
}

impl Rejection {
    pub async fn read(response: Response) -> Self {
        let status = response.status();
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|wait| Some(excerpt(wait.to_str().ok()?)));
        let insufficient_scope = Some(Challenge::of(response.headers()))
            .filter(|challenge| status == StatusCode::FORBIDDEN && challenge.lacks_scope);
        let body = body::text(response).await.unwrap_or_default();
        let error = match body::message(&body) {
            Ok(Message::Response(protocol::Response { outcome: Err(error), .. })) => Some(error),
            _ => None,
        };
        Self { status, insufficient_scope, body, error, retry_after }
    }

    /// What became of a request in a session, if this may mean that the server has forgotten the session.
    /// Many say 400 for that, not 404.
    pub fn as_lost_session(&self) -> Option<RequestError> {
        let code = self.error.as_ref().map(|error| error.code);
        let fault = self.fault("try again");
        match self.status {
            StatusCode::NOT_FOUND => Some(RequestError::NotSent(fault)),
            StatusCode::BAD_REQUEST if !code.is_some_and(is_from_handler) => {
                Some(in_lost_session(code, &self.body, fault))
            }
            _ => None,
        }
    }

    pub fn into_error(self) -> RequestError {
        let not_sent = |remedy| RequestError::NotSent(self.fault(remedy));
        let lost = |remedy| RequestError::Lost(self.fault(remedy));
        match (self.status.as_u16(), &self.error) {
            (403, _) => not_sent("check that its credentials have the rights that this needs"),
            (429, _) => not_sent("wait, then try again"),
            (_, Some(error)) => {
                let message = format!("{}{}", error.message, self.wait());
                RequestError::Refused(RpcError { message, ..error.clone() })
            }
            (300..400, _) => lost("set its `url` to the address that it redirects to"),
            (404 | 405 | 406 | 415, _) => not_sent(CHECK_URL),
            (413, _) => not_sent("send less at a time"),
            (400..500, _) => lost(CHECK_URL),
            _ => lost("try again later"),
        }
    }

    fn fault(&self, remedy: &str) -> Fault {
        Fault::new(self.cause(), remedy)
    }

    /// A body that is no MCP message is often the only place that says why.
    pub fn cause(&self) -> String {
        let said = match &self.error {
            Some(error) if error.data.is_null() => refusal(error),
            Some(error) => format!("{} {}", refusal(error), excerpt(&error.data.to_string())),
            None => excerpt(&self.body),
        };
        let said = if said.is_empty() || said == "null" { String::new() } else { format!(": {said}") };
        format!("it answered HTTP {}{said}{}", self.status, self.wait())
    }

    /// `Retry-After` is seconds or a date.
    fn wait(&self) -> String {
        match &self.retry_after {
            Some(seconds) if seconds.parse::<u64>().is_ok() => format!("; it asks for a wait of {seconds} s"),
            Some(date) => format!("; it asks for a wait until {date}"),
            None => String::new(),
        }
    }
}
