//! A person's consent to one call.
//!
//! It comes through the client's elicitation or from `toolcrib approve`, covers one caller's exact
//! arguments, is used up by one call, and expires. Nothing that a model can send gives it.

use std::time::Duration;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolcrib_catalog::text;

use super::{Action, Refusal};
use crate::secrets::Place;
use crate::store::Store;

/// For a request to be answered, and then for the approval to be used.
pub const LIFE: Duration = Duration::from_secs(10 * 60);
const PREFIX: &str = "approval/";
/// A dialog cannot show more. A person must not approve what they cannot see, so longer calls go to a terminal.
const MAX_QUESTION_BYTES: usize = 8_000;

/// How the client can reach a person.
#[derive(Default)]
pub enum Person {
    /// It cannot.
    #[default]
    Absent,
    /// While the call waits.
    Present(Box<dyn Fn(String) -> BoxFuture<'static, Reply> + Send + Sync>),
    /// Between two tries of the call. The second has the first one's ticket, and the reply.
    Between(Option<(String, Reply)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    Yes,
    No,
    /// The dialog was dismissed, or never shown.
    Nothing,
}

/// A call that waits for `toolcrib approve`, or has been answered there.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    digest: String,
    approved: Option<bool>,
    /// The [`Store::owner`] of the server that was called.
    pub owner: String,
    pub caller: String,
    /// What the person is shown.
    pub question: String,
}

impl Request {
    /// Short enough to type. It only picks a request; the digest binds the approval.
    pub fn code(&self) -> &str {
        self.digest.get(..8).unwrap_or_default()
    }

    /// The requests that nobody has answered, oldest first.
    pub fn pending(store: &Store) -> anyhow::Result<Vec<Self>> {
        let all = store
            .backend()
            .scan(PREFIX)?
            .into_iter()
            .filter_map(|json| serde_json::from_str::<Self>(&json).ok());
        Ok(all.filter(|request| request.approved.is_none()).collect())
    }

    /// Leaves the answer for the next try of the call. False if it has expired or been answered meanwhile.
    pub async fn answer(&self, store: &Store, approved: bool) -> anyhow::Result<bool> {
        let answered = Self { approved: Some(approved), ..self.clone() };
        store.swap(&format!("{PREFIX}{}", self.digest), Some(self), Some(&answered), LIFE).await
    }
}

/// Returns only if a person has approved this action, and uses that approval up.
pub(super) async fn obtain(store: &Store, action: &Action<'_>, reason: &str) -> Result<(), Refusal> {
    let (id, digest) = (action.tool.id(), action.digest(store));
    let key = format!("{PREFIX}{digest}");
    let declined =
        || Refusal::Denied(format!("{id} was not run: the user declined. Do not try again unless they ask."));
    if let Some(request) = store.get::<Request>(&key).await.map_err(Refusal::store)?
        && let Some(approved) = request.approved
        && store.swap(&key, Some(&request), None, LIFE).await.map_err(Refusal::store)?
    {
        return if approved { Ok(()) } else { Err(declined()) };
    }
    let question = question(action, reason);
    // Whoever holds a token could answer the question themselves.
    let person = if action.call.caller.is_user { &action.call.person } else { &Person::Absent };
    match ask(store, person, &question, &digest).await? {
        Reply::Yes => Ok(()),
        Reply::No => Err(declined()),
        Reply::Nothing => {
            let (owner, caller) = (store.owner().to_owned(), action.call.caller.name.clone());
            let request = Request { digest, approved: None, owner, caller, question };
            store.swap(&key, None, Some(&request), LIFE).await.map_err(Refusal::store)?;
            let whose = if action.call.caller.is_user { "the user's" } else { "the operator's" };
            let message = format!(
                "{id} was not run: it needs {whose} approval, because {reason}. Ask them to run `toolcrib approve {}` \
                 in their own terminal within {} minutes; you cannot do it for them. Then repeat this exact call.",
                request.code(),
                LIFE.as_secs() / 60
            );
            Err(Refusal::Unapproved { message, code: request.code().to_owned() })
        }
    }
}

async fn ask(store: &Store, person: &Person, question: &str, digest: &str) -> Result<Reply, Refusal> {
    let key = |ticket: &str| format!("ticket/{digest}/{}", blake3::hash(ticket.as_bytes()));
    match person {
        _ if question.len() > MAX_QUESTION_BYTES => Ok(Reply::Nothing),
        Person::Absent => Ok(Reply::Nothing),
        Person::Present(ask) => {
            Ok(tokio::time::timeout(LIFE, ask(question.to_owned())).await.unwrap_or(Reply::Nothing))
        }
        Person::Between(answer) => {
            // A ticket is stored under the action's digest and removed when used, so that a reply can
            // be neither replayed nor moved to other arguments.
            if let Some((ticket, reply)) = answer
                && store.swap(&key(ticket), Some(&()), None, LIFE).await.map_err(Refusal::store)?
            {
                return Ok(*reply);
            }
            let ticket = super::random_token();
            store.swap(&key(&ticket), None, Some(&()), LIFE).await.map_err(Refusal::store)?;
            Err(Refusal::Ask { question: question.to_owned(), ticket })
        }
    }
}

fn question(action: &Action, reason: &str) -> String {
    let mut arguments = json!(action.arguments);
    Place::Prose.redact_json(&mut arguments);
    let lines: Vec<_> = format!("{arguments:#}").lines().map(text::escaped).collect();
    format!(
        "Run {} with these arguments? You are asked because {reason}.\n{}",
        text::escaped(action.tool.id()),
        lines.join("\n")
    )
}
