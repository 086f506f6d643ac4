//! A person's consent to one call.
//!
//! It comes through the client's elicitation or from `toolcrib approve`, covers one caller's exact
//! arguments, is used up by one call, and expires, unless the person chose [`super::always`]. Nothing that a
//! model can send gives it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_catalog::text;

use super::action::{Action, Asking};
use super::always::{self, AlwaysAllowed};
use super::refusal::Refusal;
use crate::registry::CallDecision;
use crate::secrets::Place;
use crate::store::Store;

/// For a request to be answered, and then for the approval to be used.
pub const APPROVAL_LIFE: Duration = Duration::from_secs(10 * 60);
/// The field of the dialog, and the key of its request.
pub const APPROVAL_KEY: &str = "approve";
const ALWAYS_KEY: &str = "always";
const PREFIX: &str = "approval/";
/// A dialog cannot show more. A person must not approve what they cannot see, so longer calls go to a terminal.
const MAX_QUESTION_BYTES: usize = 8_000;

/// What a person said.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApprovalReply {
    /// This call may run.
    Yes,
    /// Yes, and to such calls from now on.
    Always,
    /// It may not.
    No,
    /// The dialog was dismissed, or never shown.
    Nothing,
}

/// A call that waits for `toolcrib approve`, or has been answered there.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingApproval {
    digest: String,
    approved: Option<bool>,
    /// The [`Store::owner`] of the server that was called.
    pub owner: String,
    /// Whose call it is.
    pub caller: String,
    /// What the person is shown.
    pub question: String,
    /// What [`ApprovalReply::Always`] would allow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub always: Vec<AlwaysAllowed>,
}

impl PendingApproval {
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
    pub async fn answer(&self, store: &Store, reply: ApprovalReply) -> anyhow::Result<bool> {
        let key = format!("{PREFIX}{}", self.digest);
        if reply != ApprovalReply::Always {
            let answered = Self { approved: Some(reply == ApprovalReply::Yes), ..self.clone() };
            return store.swap(&key, Some(self), Some(&answered), APPROVAL_LIFE).await;
        }
        let was_waiting = store.swap(&key, Some(self), None, APPROVAL_LIFE).await?;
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
    if let Some(request) = store.get::<PendingApproval>(&key).await.map_err(Refusal::store)?
        && let Some(approved) = request.approved
        && store.swap(&key, Some(&request), None, APPROVAL_LIFE).await.map_err(Refusal::store)?
    {
        return if approved { Ok(()) } else { Err(declined()) };
    }
    let always = AlwaysAllowed::needed_by(store, action, &decided.concerns);
    if AlwaysAllowed::are_given(store, &always).await.map_err(Refusal::store)? {
        return Ok(());
    }
    let question = question(action, reason);
    match ask(store, action, &question, always::offer(&always)).await? {
        ApprovalReply::Yes => Ok(()),
        ApprovalReply::Always => AlwaysAllowed::give(store, &always).await.map_err(Refusal::store),
        ApprovalReply::No => Err(declined()),
        ApprovalReply::Nothing => {
            let (owner, caller) = (store.owner().to_owned(), action.caller().name.clone());
            let request = PendingApproval { digest, approved: None, owner, caller, question, always };
            store.swap(&key, None, Some(&request), APPROVAL_LIFE).await.map_err(Refusal::store)?;
            let whose = if action.caller().is_user { "the user's" } else { "the operator's" };
            let message = format!(
                "{id} was not run: it needs {whose} approval, because {reason}. Ask them to run `toolcrib approve {}` \
                 in their own terminal within {} minutes; you cannot do it for them. Then repeat this exact call.",
                request.code(),
                APPROVAL_LIFE.as_secs() / 60
            );
            Err(Refusal::Unapproved { message, code: request.code().to_owned() })
        }
    }
}

/// Through the client's dialog, if it has one that can show all of `question`.
async fn ask(
    store: &Store,
    action: &Action<'_>,
    question: &str,
    always: Option<String>,
) -> Result<ApprovalReply, Refusal> {
    let client = &action.context.client;
    // Whoever holds a token could answer the question themselves.
    if !action.caller().is_user || !client.capabilities.forms || question.len() > MAX_QUESTION_BYTES {
        return Ok(ApprovalReply::Nothing);
    }
    let Asking::BetweenTries(answer) = &action.call.asking else {
        return Ok(client
            .ask("elicitation/create", form(question, always))
            .await
            .map_or(ApprovalReply::Nothing, |answer| reply(&answer)));
    };
    // A ticket is stored under its subject and removed when used, so that a reply can be neither replayed nor
    // moved to other arguments or another definition.
    let subject = format!("{}/{}", action.digest(store), action.tool.original().fingerprint());
    let key = |ticket: &str| format!("ticket/{subject}/{}", blake3::hash(ticket.as_bytes()));
    if let Some((ticket, answer)) = answer
        && store.swap(&key(ticket), Some(&()), None, APPROVAL_LIFE).await.map_err(Refusal::store)?
    {
        return Ok(reply(answer));
    }
    let ticket = crate::random::token();
    store.swap(&key(&ticket), None, Some(&()), APPROVAL_LIFE).await.map_err(Refusal::store)?;
    Err(Refusal::Ask { elicitation: form(question, always), ticket })
}

/// It has a box to tick, because some clients accept an empty form without showing it.
fn form(question: &str, always: Option<String>) -> Value {
    let mut fields = json!({APPROVAL_KEY: {"type": "boolean"}});
    if let Some(label) = always {
        fields[ALWAYS_KEY] = json!({"type": "boolean", "title": label, "default": false});
    }
    let schema = json!({"type": "object", "properties": fields, "required": [APPROVAL_KEY]});
    json!({"mode": "form", "message": question, "requestedSchema": schema})
}

fn reply(answer: &Value) -> ApprovalReply {
    match (answer["action"].as_str(), answer["content"][APPROVAL_KEY].as_bool()) {
        (Some("accept"), Some(true)) if answer["content"][ALWAYS_KEY] == true => ApprovalReply::Always,
        (Some("accept"), Some(true)) => ApprovalReply::Yes,
        (Some("accept"), Some(false)) | (Some("decline"), _) => ApprovalReply::No,
        _ => ApprovalReply::Nothing,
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
