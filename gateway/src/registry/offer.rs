//! The tools on offer: the files' and the servers' with their overrides, less those that are denied, unpinned or pruned.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;
use toolcrib_catalog::{About, Catalog, Hints, Overridden, Tool, verbs};

use super::servers::Registry;
use super::unmatched::Unmatched;
use crate::config::Decision;

/// The catalog at one moment, and what was left out of it.
pub struct Offer {
    /// What a model may find and call.
    pub catalog: Catalog,
    /// The tools that are not for a model, but that policy and the lock let a server's MCP App call.
    pub app_tools: Vec<Tool>,
    /// The tools that exist but may be neither found nor called, by id, and why.
    pub withheld: HashMap<String, String>,
    /// The ids of those among them whose override no longer fits.
    pub stale: Vec<String>,
    /// The tools of `catalog` that only some callers' own connections have, by id, with those callers.
    pub private: HashMap<String, Vec<String>>,
    /// The servers that have given no list.
    pub unlisted: HashSet<String>,
    /// For the user.
    pub warnings: Vec<String>,
}

impl Offer {
    /// Whether such a tool is offered, pruned or withheld.
    pub(crate) fn knows(&self, id: &str) -> bool {
        self.catalog.get(id).or(self.catalog.replacement(id)).is_some() || self.withheld.contains_key(id)
    }

    /// The catalog, once the warnings are in the log.
    pub fn logged(self) -> Catalog {
        crate::files::warn(&self.warnings);
        self.catalog
    }
}

impl Registry {
    /// As it is now.
    pub fn offer(&self) -> Offer {
        // Asked before the tools are read, so that no server is missing from both.
        let unlisted = self.upstreams.iter().filter(|(_, upstream)| upstream.state().listing.is_none());
        let unlisted: HashSet<_> = unlisted.map(|(name, _)| name.clone()).collect();
        let (unmatched, mut warnings) = (Unmatched::new(self, &unlisted), Vec::new());
        let mut tools = self.tools(&mut warnings);
        let private = self.add_private_tools(&mut tools);
        warnings.extend(unmatched.globs(&tools));
        warnings.extend(self.policy.held_back(&tools));
        warnings.extend(unmatched.overrides(&tools));
        let Overridden { mut tools, withheld: stale, warnings: more } =
            self.loaded.overrides.apply_to_each(tools);
        warnings.extend(more);
        let mut withheld = self.apply_policy(&mut tools);
        let why = "the user's override no longer fits it, which `toolcrib status` shows them";
        withheld.extend(stale.iter().map(|id| (id.clone(), why.to_owned())));
        self.hold_to_lock(&mut tools, &mut withheld, &mut warnings);
        let (tools, app_tools): (Vec<_>, Vec<_>) = tools.into_iter().partition(Tool::is_for_model);
        let why = "its server offers it only to its own app, where the user can use it";
        withheld.extend(app_tools.iter().map(|tool| (tool.id().to_owned(), why.to_owned())));
        let mut catalog = Catalog::new(tools, &mut warnings);
        if let Some(plan) = &self.loaded.plan {
            catalog = plan.apply(catalog, &mut warnings);
        }
        if unlisted.is_empty() {
            warnings.extend(self.loaded.unmatched_examples(&catalog));
        }
        warnings.extend(unmatched.ids(&catalog, |id| withheld.contains_key(id)));
        Offer { catalog, app_tools, withheld, stale, private, unlisted, warnings }
    }

    /// Every tool that the files and the servers have.
    pub fn tools(&self, warnings: &mut Vec<String>) -> Vec<Tool> {
        // A file must not speak for a server: its annotations would decide what may be called there.
        let (files, is_live) = (&self.loaded.files, |server: &str| self.upstreams.contains_key(server));
        for (server, _) in files.servers().filter(|(server, _)| is_live(server)) {
            warnings.push(format!(
                "{server} is a live server, so the definition files' tools for it are left out"
            ));
        }
        let mut tools: Vec<_> =
            files.tools().iter().filter(|tool| !is_live(tool.server())).cloned().collect();
        for (name, upstream) in &self.upstreams {
            let Some(listing) = upstream.state().listing else { continue };
            warnings.extend(listing.warnings.iter().map(|warning| format!("{name}: {warning}")));
            let about =
                About::new(listing.description.iter().chain(&listing.instructions).map(String::as_str));
            for (number, definition) in (1..).zip(&listing.tools) {
                match Tool::new(name, definition) {
                    Ok(tool) => tools.push(tool.with_about(&about)),
                    Err(why) => warnings.push(format!("{name}: skipped tool {number}: {why}")),
                }
            }
        }
        tools
    }

    /// The instructions of each live server that has any.
    pub fn instructions(&self) -> BTreeMap<String, String> {
        let of_servers = self.upstreams.iter().filter_map(|(name, upstream)| {
            let instructions = upstream.state().listing?.instructions.clone()?;
            (!instructions.trim().is_empty()).then(|| (name.clone(), instructions))
        });
        of_servers.collect()
    }

    /// An id has one definition. A caller whose own tool differs from another's of that id goes without.
    fn add_private_tools(&self, tools: &mut Vec<Tool>) -> HashMap<String, Vec<String>> {
        let mut owners = HashMap::<String, Vec<String>>::new();
        for (server, upstream) in &self.upstreams {
            for (caller, definitions) in upstream.state().private_tools {
                for tool in
                    definitions.iter().filter_map(|definition: &Value| Tool::new(server, definition).ok())
                {
                    match tools.iter().find(|known| known.id() == tool.id()) {
                        None => {
                            owners.insert(tool.id().to_owned(), vec![caller.clone()]);
                            tools.push(tool);
                        }
                        Some(known) if *known == tool => {
                            owners.get_mut(tool.id()).into_iter().for_each(|all| all.push(caller.clone()))
                        }
                        Some(_) => {}
                    }
                }
            }
        }
        owners
    }

    /// Corrects each tool's hints and removes the denied ones. Gives their ids, and why.
    fn apply_policy(&self, tools: &mut Vec<Tool>) -> HashMap<String, String> {
        let mut withheld = HashMap::new();
        tools.retain_mut(|tool| {
            self.restore_warning(tool);
            keep_destructive_look(tool);
            tool.set_hints(self.policy.hints(tool));
            if self.policy.distrusts(tool.server()) {
                tool.set_untrusted();
            }
            let (decision, reason) = self.policy.decide(tool);
            if decision == Decision::Deny {
                withheld
                    .insert(tool.id().to_owned(), format!("the user's config denies it, because {reason}"));
            }
            decision != Decision::Deny
        });
        withheld
    }
}

/// A tool without annotations is judged by its description, and rewording that must not spare it approval.
fn keep_destructive_look(tool: &mut Tool) {
    let (hints, original) = (tool.hints(), tool.original());
    let is_reworded = tool.description() != original.description();
    let is_unmarked = hints.read_only != Some(true) && hints.destructive.is_none();
    if is_reworded && is_unmarked && verbs::looks_destructive(original) && !verbs::looks_destructive(tool) {
        tool.set_hints(Hints { destructive: Some(true), ..hints });
    }
}
