//! A person's consent to one call.
//!
//! It comes through the client's elicitation or from `toolcrib approve`, covers one caller's exact
//! arguments, is used up by one call, and expires, unless the person chose [`super::always`]. Nothing that a
//! model can send gives it.

use std::time::Duration;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolcrib_catalog::text;

use super::always::{self, AlwaysAllowed};
use super::{Action, Refusal};
use crate::gateway::CallDecision;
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
    Present(Box<dyn Fn(Question) -> BoxFuture<'static, Reply> + Send + Sync>),
    /// Between two tries of the call. The second has the first one's ticket, and the reply.
    Between(Option<(String, Reply)>),
}

/// What a dialog shows.
#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    /// The label of the choice to allow such calls always, if there is one.
    pub always: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    Yes,
    /// Yes, and to such calls from now on.
    Always,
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
    /// What [`Reply::Always`] would allow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub always: Vec<AlwaysAllowed>,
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
    pub async fn answer(&self, store: &Store, reply: Reply) -> anyhow::Result<bool> {
        let key = format!("{PREFIX}{}", self.digest);
        if reply != Reply::Always {
            let answered = Self { approved: Some(reply == Reply::Yes), ..self.clone() };
            return store.swap(&key, Some(self), Some(&answered), LIFE).await;
        }
        let was_waiting = store.swap(&key, Some(self), None, LIFE).await?;
        if was_waiting {
            AlwaysAllowed::give(store, &self.always).await?;
        }
        Ok(was_waiting)
    }
}

/// Returns only if a person has approved this action, and uses that approval up.
pub(super) async fn obtain(
    store: &Store,
    action: &Action<'_>,
    decided: &CallDecision,
) -> Result<(), Refusal> {
    let reason = &decided.reason;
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
    let always = AlwaysAllowed::needed_by(store, action, &decided.concerns);
    if AlwaysAllowed::are_given(store, &always).await.map_err(Refusal::store)? {
        return Ok(());
    }
    let question = Question { text: question(action, reason), always: always::offer(&always) };
    // Whoever holds a token could answer the question themselves.
    let person = if action.call.caller.is_user { &action.call.person } else { &Person::Absent };
    let subject = format!("{digest}/{}", action.tool.fingerprint());
    match ask(store, person, &question, &subject).await? {
        Reply::Yes => Ok(()),
        Reply::Always => AlwaysAllowed::give(store, &always).await.map_err(Refusal::store),
        Reply::No => Err(declined()),
        Reply::Nothing => {
            let (owner, caller) = (store.owner().to_owned(), action.call.caller.name.clone());
            let request = Request { digest, approved: None, owner, caller, question: question.text, always };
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

async fn ask(store: &Store, person: &Person, question: &Question, subject: &str) -> Result<Reply, Refusal> {
    let key = |ticket: &str| format!("ticket/{subject}/{}", blake3::hash(ticket.as_bytes()));
    match person {
        _ if question.text.len() > MAX_QUESTION_BYTES => Ok(Reply::Nothing),
        Person::Absent => Ok(Reply::Nothing),
        Person::Present(ask) => {
            Ok(tokio::time::timeout(LIFE, ask(question.clone())).await.unwrap_or(Reply::Nothing))
        }
        Person::Between(answer) => {
            // A ticket is stored under its subject and removed when used, so that a reply can be neither
            // replayed nor moved to other arguments or another definition.
            if let Some((ticket, reply)) = answer
                && store.swap(&key(ticket), Some(&()), None, LIFE).await.map_err(Refusal::store)?
            {
                return Ok(*reply);
            }
            let ticket = super::random_token();
            store.swap(&key(&ticket), None, Some(&()), LIFE).await.map_err(Refusal::store)?;
            Err(Refusal::Ask { question: question.clone(), ticket })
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
