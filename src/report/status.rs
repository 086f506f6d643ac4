//! Each server's state as data, for `status` and the API.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use toolcrib_audit::tax::{ChatModel, TokenParts};
use toolcrib_catalog::Catalog;

use toolcrib_gateway::registry::Registry;
use toolcrib_gateway::upstream::Upstream;

/// One server.
#[derive(Default, Serialize, JsonSchema)]
pub struct ServerStatus {
    pub name: String,
    /// `ok`, `starting`, `down`, `needs_login`, `disabled`, or `file` for definitions with no server behind them.
    #[schemars(extend("enum" = ["ok", "starting", "down", "needs_login", "disabled", "file"]))]
    pub state: &'static str,
    /// The MCP revision that it speaks.
    pub protocol: Option<String>,
    /// Those on offer. For a server that is down, from its last list.
    pub tools: usize,
    /// Those that it has but that are not on offer.
    pub hidden: usize,
    /// The tax of those on offer.
    pub tokens: usize,
    /// The tax of its instructions, which a client that lists its tools sends too.
    pub instruction_tokens: usize,
    /// Why its last start failed or its last connection ended.
    pub error: Option<String>,
    /// What to do about that.
    pub remedy: Option<String>,
    /// If the server works now, how many seconds ago that error was. It is kept for a day.
    pub error_age: Option<u64>,
}

/// The config's servers, then those of definition files. `parts` is the tax of each of `catalog`'s tools on `model`.
pub fn of_servers(
    registry: &Registry,
    catalog: &Catalog,
    model: &ChatModel,
    parts: &[TokenParts],
) -> Vec<ServerStatus> {
    let (offered, instructions) = (BTreeMap::from_iter(catalog.servers()), registry.instructions());
    let counted = |name: &str, state| {
        let tools = offered.get(name).copied().unwrap_or_default();
        let tokens = tools.iter().map(|&tool| parts[tool].total()).sum();
        let instructions = instructions.get(name).filter(|_| !tools.is_empty());
        let instruction_tokens = instructions.map_or(0, |text| model.text_tokens(text));
        ServerStatus {
            name: name.to_owned(),
            state,
            tools: tools.len(),
            tokens,
            instruction_tokens,
            ..ServerStatus::default()
        }
    };
    let live = registry.upstreams.values().map(|upstream| live(upstream, counted(upstream.name(), "ok")));
    let disabled = registry.loaded.config.disabled.iter().filter(|name| !offered.contains_key(name.as_str()));
    let files = offered.keys().filter(|name| !registry.upstreams.contains_key(**name));
    live.chain(disabled.map(|name| counted(name, "disabled")))
        .chain(files.map(|name| counted(name, "file")))
        .collect()
}

fn live(upstream: &Upstream, counted: ServerStatus) -> ServerStatus {
    let state = upstream.state();
    let (earlier, age) = state.fault.is_none().then(|| upstream.last_fault()).flatten().unzip();
    let fault = state.fault.as_ref().or(earlier.as_ref());
    ServerStatus {
        state: match &state.fault {
            Some(fault) if fault.needs_login => "needs_login",
            Some(_) => "down",
            None if state.listing.is_none() => "starting",
            None => "ok",
        },
        protocol: state.listing.as_ref().map(|listing| listing.protocol.clone()),
        hidden: state.listing.map_or(0, |listing| listing.tools.len().saturating_sub(counted.tools)),
        error: fault.map(|fault| toolcrib_gateway::secrets::redact(&fault.cause).into_owned()),
        error_age: age.map(|age| age.as_secs()),
        remedy: fault.map(|fault| toolcrib_gateway::secrets::redact(&fault.remedy).into_owned()),
        ..counted
    }
}
