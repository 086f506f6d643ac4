//! MCP Apps: tools whose results a host draws with a page of their server's.
//!
//! A host looks for that page only in a listed tool, and the page calls tools by its server's own names for them.

use serde_json::{Value, json};
use toolcrib_catalog::Tool;
use toolcrib_gateway::Call;
use toolcrib_gateway::registry::{Registry, uri};
use toolcrib_gateway::search::View;

use super::session::Session;

/// The key for a tool's page before `ui.resourceUri`, which hosts still read.
const FLAT_PAGE_KEY: &str = "ui/resourceUri";

/// The tools of a view that have to do with apps.
pub(super) struct AppTools<'a> {
    /// Those that a model may call, and that have a page.
    pub with_page: Vec<&'a Tool>,
    /// Those that only a page may call.
    pub app_only: Vec<&'a Tool>,
    view: &'a View,
}

impl<'a> AppTools<'a> {
    /// An untrusted server gets no page of its own into the host.
    pub fn of(view: &'a View, registry: &Registry) -> Self {
        let is_trusted = |tool: &&Tool| {
            registry.upstreams.contains_key(tool.server()) && !registry.policy.distrusts(tool.server())
        };
        let has_page =
            |tool: &&Tool| tool.json().contains("resourceUri") && page(&tool.definition()["_meta"]).is_some();
        let with_page = view.catalog().tools().iter().filter(has_page).filter(is_trusted).collect();
        Self { with_page, app_only: view.app_tools().filter(is_trusted).collect(), view }
    }

    /// Each with the name to list it under. A host may check a page's call against the list.
    pub fn named(&self) -> impl Iterator<Item = (&'a str, &'a Tool)> {
        let is_unique =
            |tool: &Tool| self.app_only.iter().filter(|other| other.name() == tool.name()).count() == 1;
        let own_names = self
            .app_only
            .iter()
            .map(move |&tool| (if is_unique(tool) { tool.name() } else { tool.id() }, tool));
        self.with_page.iter().map(|&tool| (tool.id(), tool)).chain(own_names)
    }
}

fn page(meta: &Value) -> Option<&str> {
    meta["ui"]["resourceUri"].as_str().or(meta[FLAT_PAGE_KEY].as_str())
}

/// Makes the page in a listed definition one that can be read through toolcrib.
pub(super) fn qualify_page(server: &str, definition: &mut Value) {
    if let Some(meta) = definition.get_mut("_meta") {
        uri::qualify_field(server, meta, FLAT_PAGE_KEY);
        meta.get_mut("ui").into_iter().for_each(|ui| uri::qualify_field(server, ui, "resourceUri"));
    }
}

/// Keeps a tool from every page. Through toolcrib's own, one server's page could reach all the others.
pub(super) fn hide_from_pages(definition: &mut Value) {
    definition["_meta"]["ui"] = json!({"visibility": ["model"]});
}

/// Takes note that the client has read this resource, if it is a page.
pub(super) fn note_page(session: &Session, uri: &str) {
    if let Some((server, _)) = uri::parts(uri).filter(|_| uri.starts_with("ui://")) {
        note_opened(session, &server);
    }
}

fn note_opened(session: &Session, server: &str) {
    let opened = &mut session.state().opened_apps;
    opened.retain(|earlier| earlier != server);
    opened.insert(0, server.to_owned());
}

/// The call that this name stands for, without its arguments: a model's of a tool with a page, or a page's of a
/// tool of its server. Nothing says which page calls, so it has to be one that the client has opened.
pub(super) fn call(tools: &AppTools, session: &Session, name: &str) -> Option<Call> {
    if let Some(tool) = tools.with_page.iter().find(|tool| tool.id() == name) {
        note_opened(session, tool.server());
        return Some(Call::new(name, Value::Null));
    }
    let catalog = tools.view.catalog();
    let has_app = |tool: &&Tool| tools.named().any(|(_, other)| other.server() == tool.server());
    let is_for_pages = |tool: &&Tool| {
        let definition = tool.definition();
        definition["_meta"]["ui"]["visibility"]
            .as_array()
            .is_none_or(|users| users.iter().any(|user| user == "app"))
    };
    let shared =
        catalog.named(name).iter().map(|&at| &catalog.tools()[at]).filter(has_app).filter(is_for_pages);
    let own = tools.app_only.iter().copied().filter(|tool| tool.name() == name || tool.id() == name);
    let candidates: Vec<_> = own.chain(shared).collect();
    let tool = match (&session.state().opened_apps[..], &candidates[..]) {
        // A host may show a page that it kept from before toolcrib's start.
        ([], [only]) => only,
        (opened, _) => {
            opened.iter().find_map(|server| candidates.iter().find(|tool| tool.server() == server))?
        }
    };
    Some(Call { is_from_app: true, ..Call::new(tool.id(), Value::Null) })
}
