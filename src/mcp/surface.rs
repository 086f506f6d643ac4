//! The tools that a caller is shown, and the call that each one's name stands for.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{JsonObject, Tool};
use toolcrib_catalog::text;
use toolcrib_index::Style;

use super::{call_tools, find_tools};
use crate::access::{Scope, View};
use crate::call::{Call, Refusal};
use crate::gateway::Gateway;
use crate::service::Service;

/// Most clients list once, so tools to list always are worth a wait, within the five seconds that some allow.
const WAIT_FOR_ALWAYS: Duration = Duration::from_secs(4);

/// What one scope is offered, at one moment.
pub struct Surface {
    pub view: Arc<View>,
    gateway: Arc<Gateway>,
}

impl Surface {
    pub fn of(service: &Service, view: Arc<View>) -> Self {
        Self { view, gateway: service.gateway() }
    }

    /// As it is now.
    pub async fn now(service: &Service, scope: &Scope) -> anyhow::Result<Self> {
        Ok(Self::of(service, service.view(scope).await?))
    }

    /// After a short wait for the tools to list always.
    pub async fn settled(service: &Service, scope: &Scope) -> anyhow::Result<Self> {
        for (_, id) in &service.gateway().loaded.config.always {
            service.wait_for_id(id, WAIT_FOR_ALWAYS).await;
        }
        Self::now(service, scope).await
    }

    /// `find_tools` and, with live servers, `call_read_tool` and `call_tool`, in that order.
    pub fn own(&self, style: Style) -> Vec<Tool> {
        let live = self.live();
        let callers = call_tools::definitions().into_iter().filter(|_| !live.is_empty());
        std::iter::once(find_tools::definition(self.view.catalog(), &live, style)).chain(callers).collect()
    }

    /// The tools that the user chose to list always, each with the name to list it under.
    pub fn always(&self) -> Vec<(&str, &toolcrib_catalog::Tool)> {
        let (catalog, always) = (self.view.catalog(), &self.gateway.loaded.config.always);
        let tool = |id| catalog.get(id).or_else(|| catalog.replacement(id));
        let known = always.iter().filter(|_| !self.live().is_empty());
        known.filter_map(|(name, id)| Some((name.as_str(), tool(id)?))).collect()
    }

    /// The answer to `tools/list`.
    pub fn listed(&self, style: Style) -> Vec<Tool> {
        let always = self.always().into_iter().map(|(name, tool)| call_tools::listed_always(name, tool));
        self.own(style).into_iter().chain(always).collect()
    }

    /// Whether a call of this name has a tool's id and arguments inside its own.
    pub fn wraps(&self, name: &str) -> bool {
        [call_tools::READ, call_tools::ANY].contains(&name) && !self.live().is_empty()
    }

    /// The call inside such a call. A model that holds a tool under an alias may give that as its id.
    pub fn unwrapped(&self, name: &str, arguments: JsonObject) -> Result<Call, Refusal> {
        let call = call_tools::request(name, arguments)?;
        let id = self.aliased(&call.id).unwrap_or(&call.id).to_owned();
        Ok(Call { id, ..call })
    }

    /// The id of the tool that is listed always under this name.
    pub fn aliased(&self, name: &str) -> Option<&str> {
        let (_, id) = self.gateway.loaded.config.always.iter().find(|(listed, _)| listed == name)?;
        let known = self.view.catalog().get(id).or_else(|| self.view.catalog().replacement(id));
        // Its server may still be starting, and then only a scope without limits is known to hold it.
        known.map(toolcrib_catalog::Tool::id).or(self.view.scope.is_everything().then_some(id))
    }

    /// The call that a listed tool other than `find_tools` stands for. `None` if none has this name.
    pub(super) fn call(&self, name: &str, arguments: JsonObject) -> Option<Result<Call, Refusal>> {
        if self.wraps(name) {
            return Some(self.unwrapped(name, arguments));
        }
        let id = self.aliased(name)?.to_owned();
        Some(Ok(Call { id, arguments: arguments.into(), ..Call::default() }))
    }

    /// Says that no listed tool has this name.
    pub(super) fn unlisted(&self, name: &str) -> String {
        let listed: Vec<_> = self.listed(Style::default()).into_iter().map(|tool| tool.name).collect();
        let found =
            if self.live().is_empty() { "" } else { "; a tool that was found goes through call_tool" };
        format!(
            "there is no tool {}; this server has {}{found}",
            text::quoted(name),
            text::some_of(&listed, 10)
        )
    }

    fn live(&self) -> Vec<&str> {
        self.gateway.upstreams.keys().map(String::as_str).filter(|server| self.view.shows(server)).collect()
    }
}
