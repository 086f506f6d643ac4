//! An id to a tool that may be called, and the connection to call it on.

use std::sync::Arc;
use std::time::Duration;

use toolcrib_catalog::{Tool, text};

use super::send::Route;
use super::{Action, Call, Refusal};
use crate::access::View;
use crate::config::Decision;
use crate::gateway::CallDecision;
use crate::service::Service;

/// How long after toolcrib's start a call waits for the list of a server that has none yet.
const FIRST_LISTS: Duration = Duration::from_secs(30);

/// A dry run gets no route, so it starts nothing.
pub(super) async fn resolve(service: &Service, call: &Call) -> Result<(Tool, Option<Route>), Refusal> {
    service.wait_for_id(&call.id, FIRST_LISTS).await;
    let tool = callable(service, call, &call.id).await?;
    let Some(upstream) = service.gateway().upstreams.get(tool.server()).cloned() else {
        return Err(Refusal::NoServer(format!(
            "{} is only a definition in a file, with no server behind it, so it cannot be called here.",
            tool.id()
        )));
    };
    if call.caller.is_anonymous {
        return Err(denied(tool.id(), "its server was added during this request, and needs a token"));
    }
    if call.dry_run {
        return Ok((tool, None));
    }
    let connection = upstream.connect().await;
    // A server that has just started may have another list than the cached one.
    service.catch_up().await;
    let untrusted = service.gateway().policy.distrusts(&tool);
    let route = Route { upstream, connection, untrusted, limited: !call.caller.scope.is_everything() };
    Ok((callable(service, call, tool.id()).await?, Some(route)))
}

/// What exists for the caller now.
pub(super) async fn view(service: &Service, call: &Call) -> Result<Arc<View>, Refusal> {
    let view = service.view(&call.caller.scope).await;
    view.map_err(|error| Refusal::Unavailable(format!("Nothing was run: {error:#}. Tell the user.")))
}

/// A tool of the view. One that is outside it reads exactly as one that does not exist.
pub fn look_up<'a>(service: &Service, view: &'a View, id: &str) -> Result<&'a Tool, Refusal> {
    view.tool(id).ok_or_else(|| not_on_offer(service, view, id))
}

async fn callable(service: &Service, call: &Call, id: &str) -> Result<Tool, Refusal> {
    let view = view(service, call).await?;
    let tool = look_up(service, &view, id)?;
    if call.read_only && tool.hints().read_only != Some(true) {
        return Err(Refusal::Denied(format!(
            "{} is not known to be read-only, so it was not run. Use call_tool.",
            tool.id()
        )));
    }
    Ok(tool.clone())
}

fn not_on_offer(service: &Service, view: &View, id: &str) -> Refusal {
    let (index, quoted) = (&view.index, text::quoted(id));
    if let Some(why) = service.withheld(&view.scope, id) {
        return denied(id, &why);
    }
    let catalog = index.catalog();
    let namesakes: Vec<_> = catalog.named(id).iter().map(|&tool| catalog.tools()[tool].id()).collect();
    let (near, missing) =
        (index.did_you_mean(id), service.gateway().missing_among(|server| view.shows(server)));
    let mut message = match (catalog.replacement(id), near.first().and_then(|id| catalog.get(id))) {
        (Some(tool), _) => format!("{quoted} was pruned. Call this instead:\n\n{}", super::signature(tool)),
        _ if !namesakes.is_empty() => {
            format!("Several tools are named {quoted}. Use an id: {}.", text::some_of(&namesakes, 8))
        }
        (None, None) => format!("There is no tool {quoted}. Get its id from find_tools."),
        (None, Some(nearest)) => {
            format!(
                "There is no tool {quoted}. Did you mean {}? If not, use find_tools.\n\n{}",
                near.join(", "),
                super::signature(nearest)
            )
        }
    };
    if !missing.is_empty() {
        message += &format!(
            "\n\nThe tools of these servers are not known: {}. `toolcrib status` shows the user why.",
            text::some_of(&missing, 5)
        );
    }
    Refusal::Unknown(message)
}

/// Refuses a call that policy denies, or that may only read and would destroy something.
pub(super) fn permit(action: &Action, decided: &CallDecision) -> Result<(), Refusal> {
    let Action { call, tool, .. } = action;
    if decided.decision == Decision::Deny {
        return Err(denied(tool.id(), &decided.reason));
    }
    let remedy = match (call.caller.scope.is_read_only(), call.read_only) {
        (true, _) if decided.has_destructive_arguments => "This token may only read.",
        (_, true) if decided.has_destructive_arguments => "Use call_tool.",
        _ => return Ok(()),
    };
    Err(Refusal::Denied(format!(
        "{} was not run: these arguments change or remove data. {remedy}",
        tool.id()
    )))
}

pub(super) fn denied(id: &str, why: &str) -> Refusal {
    Refusal::Denied(format!(
        "{} cannot be called: {why}. Do not work around that; tell the user if the task needs it.",
        text::quoted(id)
    ))
}
