//! `/v1/approvals`. It only reads: whoever holds a token must not be able to approve their own call.

use schemars::JsonSchema;
use serde::Serialize;
use toolcrib_gateway::call::{AlwaysAllowed, PendingApproval};

use super::reply::ApiError;
use super::route::ApiRequest;

/// The approvals of this config, the oldest first. The user sees every caller's, and a token only its own.
#[derive(Serialize, JsonSchema)]
pub(super) struct Approvals {
    waiting: Vec<WaitingCall>,
    always: Vec<StandingApproval>,
}

/// A call that waits for `toolcrib approve`.
#[derive(Serialize, JsonSchema)]
struct WaitingCall {
    /// What to give that command.
    code: String,
    /// The name of the token that called, or null for the user.
    token: Option<String>,
    /// What the person is asked.
    question: String,
}

/// Calls that a person has allowed always.
#[derive(Serialize, JsonSchema)]
struct StandingApproval {
    /// The tool's id.
    id: String,
    /// The name of the token that may call, or null for the user.
    token: Option<String>,
    /// Which of its calls.
    allowed: String,
    /// False if the tool has changed or is not on offer, so that this allows nothing now.
    holds: bool,
}

pub(super) async fn get(api: ApiRequest, (): ()) -> Result<Approvals, ApiError> {
    let (store, caller) = (api.gateway.store(), &api.caller);
    let view = api.gateway.view(caller).await?;
    let is_shown = |owner: &str, whose: &str| {
        owner == store.owner() && !caller.is_anonymous && (caller.is_user || whose == caller.name)
    };
    let token = |whose: &str| (whose != store.owner()).then(|| whose.to_owned());
    let (waiting, always) = tokio::task::block_in_place(|| {
        anyhow::Ok((PendingApproval::pending(store)?, AlwaysAllowed::list(store)?))
    })?;
    // Whoever a proxy lets in has the user's name, so their calls cannot be told from the user's own.
    let is_proxied = !caller.is_user && caller.name == store.owner();
    let waiting =
        waiting.into_iter().filter(|call| !is_proxied && is_shown(&call.owner, &call.caller)).map(|call| {
            WaitingCall { code: call.code().to_owned(), token: token(&call.caller), question: call.question }
        });
    let standing = |given: AlwaysAllowed| {
        let tool = view.catalog().get(&given.id);
        // Outside a token's scope, a tool does not exist.
        (tool.is_some() || view.scope.is_everything()).then(|| StandingApproval {
            token: token(&given.caller),
            allowed: given.concern.to_string(),
            holds: tool.is_some_and(|tool| given.is_for(tool)),
            id: given.id,
        })
    };
    let always =
        always.into_iter().filter(|given| is_shown(&given.owner, &given.caller)).filter_map(standing);
    Ok(Approvals { waiting: waiting.collect(), always: always.collect() })
}
