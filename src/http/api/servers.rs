//! `/v1/servers`

use axum::extract::Query;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolcrib_audit::tax::{ChatModel, DEFAULT_MODELS};

use super::reply::ApiError;
use super::route::ApiRequest;
use crate::report::status::{self, ServerStatus};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ServersParams {
    /// Also find out whether each server works now, by starting it if need be. A later reply has the outcome.
    /// Without it, a state is what the last start or call showed.
    #[serde(default)]
    check: bool,
}

/// The servers, and what each would cost if its tools were listed.
#[derive(Serialize, JsonSchema)]
pub(super) struct Servers {
    /// The model that the tokens are estimated for.
    model: &'static str,
    /// What its provider adds once to a request that has tools.
    overhead_tokens: usize,
    servers: Vec<ServerStatus>,
}

pub(super) async fn list(api: ApiRequest, Query(params): Query<ServersParams>) -> Result<Servers, ApiError> {
    let (view, registry) = (api.gateway.view(&api.caller).await?, api.gateway.registry());
    if params.check {
        let shown = registry.upstreams.values().filter(|upstream| view.shows(upstream.name()));
        shown.for_each(|upstream| upstream.check());
    }
    let name = DEFAULT_MODELS[0];
    let parts =
        view.derive("tax", move |view| Ok(ChatModel::named(name)?.parts(view.catalog().tools()))).await?;
    let model = ChatModel::named(name).map_err(anyhow::Error::from)?;
    let mut servers = status::of_servers(&registry, view.catalog(), &model, &parts);
    if !view.scope.is_everything() {
        servers.retain(|server| view.shows(&server.name));
        // An error can quote whatever the server printed.
        for server in &mut servers {
            (server.hidden, server.error, server.remedy) = (0, None, None);
        }
    }
    Ok(Servers { model: name, overhead_tokens: if parts.is_empty() { 0 } else { model.overhead() }, servers })
}
