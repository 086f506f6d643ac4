//! The tools that a caller is shown, and the call that each one's name stands for.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use toolcrib_catalog::{Catalog, Tool, text};
use toolcrib_gateway::access::Caller;
use toolcrib_gateway::protocol::Capabilities;
use toolcrib_gateway::registry::Registry;
use toolcrib_gateway::script::RUN_SCRIPT;
use toolcrib_gateway::search::View;
use toolcrib_gateway::{Call, Gateway, Refusal, untrusted};
use toolcrib_index::Style;

use super::apps::{self, AppTools};
use super::{call_tools, find_tools, run_script};

/// Most clients list once, so tools to list are worth a wait, within the five seconds that some allow.
const WAIT_FOR_LISTS: Duration = Duration::from_secs(4);

/// What one caller is offered, at one moment.
pub struct ListedTools {
    pub view: Arc<View>,
    registry: Arc<Registry>,
    runs_scripts: bool,
    /// The name and id of each tool to list directly.
    direct: Vec<(String, String)>,
}

/// The tools that a model would hold instead of `catalog`, for an audit to price.
pub fn listed_in_place_of(catalog: &Catalog) -> Vec<Tool> {
    let listed = std::iter::once(find_tools::definition(catalog, &[], Style::Signatures))
        .chain(call_tools::definitions())
        .chain([run_script::definition()]);
    listed.filter_map(|tool| Tool::new("listed", &tool).ok()).collect()
}

impl ListedTools {
    pub fn of(gateway: &Gateway, view: Arc<View>) -> Self {
        Self {
            view,
            registry: gateway.registry(),
            runs_scripts: gateway.runs_scripts(),
            direct: gateway.listed_tools(),
        }
    }

    /// As it is now.
    pub async fn now(gateway: &Gateway, caller: &Caller) -> anyhow::Result<Self> {
        Ok(Self::of(gateway, gateway.view(caller).await?))
    }

    /// After a short wait for the servers whose tools may have to be listed.
    pub(super) async fn settled(
        gateway: &Gateway,
        caller: &Caller,
        capabilities: Capabilities,
    ) -> anyhow::Result<Self> {
        for (_, id) in &gateway.registry().loaded.config.always {
            gateway.wait_for_id(id, WAIT_FOR_LISTS).await;
        }
        if capabilities.apps {
            let _ = tokio::time::timeout(WAIT_FOR_LISTS, gateway.settled_view(caller)).await;
        }
        Self::now(gateway, caller).await
    }

    /// `find_tools` and, with live servers, `call_read_tool`, `call_tool` and `run_script`, in that order.
    pub fn built_in(&self, style: Style) -> Vec<Value> {
        let live = self.live();
        let callers = call_tools::definitions().into_iter().filter(|_| !live.is_empty());
        let callers = callers.chain(self.has_run_script().then(run_script::definition));
        std::iter::once(find_tools::definition(self.view.catalog(), &live, style)).chain(callers).collect()
    }

    /// The servers' tools that are listed directly, each with the name to list it under.
    pub fn direct(&self) -> Vec<(&str, &Tool)> {
        let catalog = self.view.catalog();
        let tool = |id| catalog.get(id).or_else(|| catalog.replacement(id));
        let known = self.direct.iter().filter(|_| !self.live().is_empty());
        known.filter_map(|(name, id)| Some((name.as_str(), tool(id)?))).collect()
    }

    pub(super) fn apps(&self) -> AppTools<'_> {
        AppTools::of(&self.view, &self.registry)
    }

    /// The answer to `tools/list`, for a client that can do this much.
    pub fn definitions(&self, style: Style, capabilities: Capabilities) -> Vec<Value> {
        let mut tools = self.built_in(style);
        if capabilities.apps {
            tools.iter_mut().for_each(apps::hide_from_pages);
        }
        for definition in self.relayed_definitions(capabilities) {
            if tools.iter().all(|earlier| earlier["name"] != definition["name"]) {
                tools.push(definition);
            }
        }
        tools
    }

    /// What a client should list again for. A new count in a description is not worth its prompt cache.
    pub(super) fn announced_part(&self, capabilities: Capabilities) -> Value {
        json!([self.live().is_empty(), self.has_run_script(), self.relayed_definitions(capabilities)])
    }

    fn relayed_definitions(&self, capabilities: Capabilities) -> Vec<Value> {
        let mut tools = self.direct();
        if capabilities.apps {
            tools.extend(self.apps().named());
        }
        let definition = |(name, tool): (&str, &Tool)| {
            let mut definition = call_tools::direct_definition(name, tool);
            if self.registry.policy.distrusts(tool.server()) {
                definition
                    .as_object_mut()
                    .into_iter()
                    .for_each(|fields| fields.retain(|key, _| key != "_meta"));
                untrusted::label_descriptions(&mut definition);
            }
            apps::qualify_page(tool.server(), &mut definition);
            definition
        };
        tools.into_iter().map(definition).collect()
    }

    /// Whether a call of this name has a tool's id and arguments inside its own.
    pub fn wraps(&self, name: &str) -> bool {
        [call_tools::READ, call_tools::ANY].contains(&name) && !self.live().is_empty()
    }

    /// The call inside such a call. A model that holds a tool under an alias may give that as its id.
    pub fn unwrapped(&self, name: &str, arguments: Map<String, Value>) -> Result<Call, Refusal> {
        let call = call_tools::request(name, arguments)?;
        let id = self.aliased(&call.id).unwrap_or(&call.id).to_owned();
        Ok(Call { id, ..call })
    }

    /// The id of the tool that is listed directly under this name.
    pub fn aliased(&self, name: &str) -> Option<&str> {
        if name == run_script::NAME && self.has_run_script() {
            return Some(RUN_SCRIPT);
        }
        let (_, id) = self.direct.iter().find(|(listed, _)| listed == name)?;
        let known = self.view.catalog().get(id).or_else(|| self.view.catalog().replacement(id));
        // Its server may still be starting, and then only a scope without limits is known to hold it.
        known.map(Tool::id).or(self.view.scope.is_everything().then_some(id))
    }

    /// Says that no listed tool has this name.
    pub(super) fn unlisted(&self, name: &str) -> String {
        let listed = self.definitions(Style::default(), Capabilities::default());
        let names: Vec<_> = listed.iter().filter_map(|tool| tool["name"].as_str()).collect();
        let found =
            if self.live().is_empty() { "" } else { "; a tool that was found goes through call_tool" };
        format!(
            "there is no tool {}; this server has {}{found}",
            text::quoted(name),
            text::some_of(&names, 10)
        )
    }

    /// An alias of the config may have taken its name.
    pub(super) fn has_run_script(&self) -> bool {
        let is_taken = self.registry.loaded.config.always.iter().any(|(name, _)| name == run_script::NAME);
        self.runs_scripts && !is_taken && !self.live().is_empty()
    }

    fn live(&self) -> Vec<&str> {
        self.registry.upstreams.keys().map(String::as_str).filter(|server| self.view.shows(server)).collect()
    }
}
