//! `/v1/audit` and `/v1/prune`. What is dear in them is computed once for each view.

use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use toolcrib_audit::Audit;
use toolcrib_audit::fix::Fixes;
use toolcrib_audit::lint::Selection;
use toolcrib_audit::prune::{self, Options};
use toolcrib_audit::tax::{CatalogTax, ChatModel, DEFAULT_MODELS, SessionAssumptions};

use super::reply::ApiError;
use super::reply::Written;
use super::route::ApiRequest;
use crate::mcp;
use crate::report::compared::Compared;
use toolcrib_gateway::search::View;

/// Reports take turns, so that many scopes together cannot starve search.
static TURN: Mutex<()> = Mutex::new(());

/// It has no `usage`, which holds other callers' queries.
pub(super) async fn audit(api: ApiRequest, (): ()) -> Result<Arc<Written<Audit>>, ApiError> {
    let instructions = api.gateway.registry().instructions();
    report(&api, "audit", move |view| {
        let catalog = view.catalog();
        let models = DEFAULT_MODELS.into_iter().map(ChatModel::named).collect::<Result<Vec<_>, _>>()?;
        let (listed, selection) = (mcp::listed_in_place_of(catalog), Selection::default());
        let tax = CatalogTax::new(catalog, &instructions, &models, SessionAssumptions::default(), &listed)
            .with_dearest_parameters(catalog, &models, usize::MAX);
        Ok(Audit::new(tax, selection.findings(catalog), Fixes::new(catalog, &selection, &models)))
    })
    .await
}

pub(super) async fn prune(api: ApiRequest, (): ()) -> Result<Arc<Written<Compared>>, ApiError> {
    let distinct_servers = api.gateway.registry().loaded.config.named_servers().collect();
    report(&api, "prune", |view| {
        let (model, options) =
            (ChatModel::named(DEFAULT_MODELS[0])?, Options { distinct_servers, ..Options::default() });
        let pruning =
            prune::run(view.catalog(), view.index.vectors(), &model, &options, &|_, _| (), &mut Vec::new());
        Ok(Compared::new(pruning, view.catalog()))
    })
    .await
}

async fn report<T: Serialize + 'static>(
    api: &ApiRequest,
    name: &'static str,
    make: impl FnOnce(&View) -> anyhow::Result<T> + Send + 'static,
) -> Result<Arc<Written<T>>, ApiError> {
    let view = api.gateway.settled_view(&api.caller).await?;
    let in_turn = |view: &View| {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Written::new(&make(view)?)
    };
    Ok(view.derive(name, in_turn).await?)
}
