//! An id to a tool that may be called, and the connection to call it on.

use std::time::Duration;

use toolcrib_catalog::{Tool, text};

use super::action::Call;
use super::refusal::{Refusal, signature};
use super::send::Route;
use crate::context::Context;
use crate::search::{Searcher, View};

/// How long after toolcrib's start a call waits for the list of a server that has none yet.
pub(crate) const FIRST_LISTS: Duration = Duration::from_secs(30);

/// A dry run gets no route, so it starts nothing.
pub(super) async fn resolve(
    searcher: &Searcher,
    call: &Call,
    context: &Context,
) -> Result<(Tool, Option<Route>), Refusal> {
    searcher.wait_for_id(&call.id, FIRST_LISTS).await;
    let tool = callable(searcher, call, context, &call.id).await?;
    let Some(upstream) = searcher.registry().upstreams.get(tool.server()).cloned() else {
        return Err(Refusal::NoServer(format!(
            "{} is only a definition in a file, with no server behind it, so it cannot be called here.",
            tool.id()
        )));
    };
    if context.caller.is_anonymous {
        return Err(Refusal::denied(
            tool.id(),
            "its server was added during this request, and needs a token",
        ));
    }
    if call.dry_run {
        return Ok((tool, None));
    }
    let lease = upstream.connect(context).await;
    // A server that has just started may have another list than the cached one.
    searcher.catch_up().await;
    Ok((callable(searcher, call, context, tool.id()).await?, Some(Route { upstream, lease })))
}

/// A tool of the view. One that is outside it reads exactly as one that does not exist.
pub(crate) fn look_up<'a>(searcher: &Searcher, view: &'a View, id: &str) -> Result<&'a Tool, Refusal> {
    view.tool(id).ok_or_else(|| not_on_offer(searcher, view, id))
}

async fn callable(searcher: &Searcher, call: &Call, context: &Context, id: &str) -> Result<Tool, Refusal> {
    let view = searcher.view(&context.caller).await;
    let view =
        view.map_err(|error| Refusal::Unavailable(format!("Nothing was run: {error:#}. Tell the user.")))?;
    let app_tool = view.app_tools().find(|tool| call.is_from_app && tool.id() == id);
    let tool = app_tool.map_or_else(|| look_up(searcher, &view, id), Ok)?;
    if call.read_only && tool.hints().read_only != Some(true) {
        return Err(Refusal::not_read_only(tool));
    }
    Ok(tool.clone())
}

fn not_on_offer(searcher: &Searcher, view: &View, id: &str) -> Refusal {
    let (index, quoted) = (&view.index, text::quoted(id));
    if let Some(why) = view.withheld(id) {
        return Refusal::denied(id, why);
    }
    let catalog = index.catalog();
    let namesakes: Vec<_> = catalog.named(id).iter().map(|&tool| catalog.tools()[tool].id()).collect();
    let (near, missing) =
        (index.did_you_mean(id), searcher.registry().missing_among(|server| view.shows(server)));
    let mut message = match (catalog.replacement(id), near.first().and_then(|id| catalog.get(id))) {
        (Some(tool), _) => format!("{quoted} was pruned. Call this instead:\n\n{}", signature(tool)),
        _ if !namesakes.is_empty() => {
            format!("Several tools are named {quoted}. Use an id: {}.", text::some_of(&namesakes, 8))
        }
        (None, None) => format!("There is no tool {quoted}. Get its id from find_tools."),
        (None, Some(nearest)) => format!(
            "There is no tool {quoted}. Did you mean {}? If not, use find_tools.\n\n{}",
            near.join(", "),
            signature(nearest)
        ),
    };
    if !missing.is_empty() {
        message += &format!(
            "\n\nThe tools of these servers are not known: {}. `toolcrib status` shows the user why.",
            text::some_of(&missing, 5)
        );
    }
    Refusal::Unknown(message)
}
