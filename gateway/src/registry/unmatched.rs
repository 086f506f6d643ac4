//! Globs and ids in the config that match no tool. A misspelled `deny` denies nothing.

use std::collections::HashSet;

use toolcrib_catalog::{Catalog, Globs, Tool, text};

use super::servers::Registry;
use crate::config::Config;
use crate::upstream::{ListKind, Upstream};

/// The config, and the servers whose tools are not known.
pub(super) struct Unmatched<'a> {
    registry: &'a Registry,
    config: &'a Config,
    unlisted: &'a HashSet<String>,
}

impl<'a> Unmatched<'a> {
    pub(super) fn new(registry: &'a Registry, unlisted: &'a HashSet<String>) -> Self {
        Self { registry, config: &registry.loaded.config, unlisted }
    }

    /// A warning for each glob that matches none of `tools`, which are all that the servers have.
    pub(super) fn globs(&self, tools: &[Tool]) -> Vec<String> {
        let (config, mut warnings) = (self.config, Vec::new());
        let policy = &config.policy;
        for (key, globs) in [("deny", &policy.deny), ("confirm", &policy.confirm), ("allow", &policy.allow)] {
            let unmatched = globs.unmatched(tools).into_iter().filter(|glob| !self.may_yet_match(glob));
            let upstreams = || self.registry.upstreams.values();
            let unmatched =
                unmatched.filter(|glob| !(key == "deny" && upstreams().any(|one| may_name_other(glob, one))));
            warnings.extend(
                unmatched.map(|glob| warning(&format!("`{key}` under [policy]"), glob, tools.iter())),
            );
        }
        for (name, server) in config.servers.iter().filter(|(name, _)| !self.unlisted.contains(*name)) {
            let (access, own) = (&server.access, || tools.iter().filter(|tool| tool.server() == name));
            let lists = [
                ("deny", Some(&access.deny)),
                ("allow", access.allow.as_ref()),
                ("read_only", Some(&access.read_only)),
            ];
            for (key, globs) in lists {
                let unmatched = globs.iter().flat_map(|globs| globs.unmatched(own()));
                // Such a one is a precaution, which `init` copies from a client's rule for every server.
                let unmatched = unmatched.filter(|glob| !(key == "deny" && glob.starts_with('*')));
                let upstream = self.registry.upstreams.get(name).filter(|_| key != "read_only");
                let unmatched =
                    unmatched.filter(|glob| !upstream.is_some_and(|one| may_name_other(glob, one)));
                warnings.extend(unmatched.map(|glob| warning(&format!("`{key}` of {name}"), glob, own())));
            }
        }
        warnings
    }

    /// A warning for each tool to list always that `catalog` lacks, unless it `is_withheld`.
    pub(super) fn ids(&self, catalog: &Catalog, is_withheld: impl Fn(&str) -> bool) -> Vec<String> {
        let exists = |id: &str| catalog.get(id).or(catalog.replacement(id)).is_some() || is_withheld(id);
        let unmatched = self.config.always.iter().filter(|(_, id)| !exists(id) && !self.may_yet_match(id));
        let place = |is_alias| if is_alias { "[aliases]" } else { "`always`" };
        unmatched.map(|(name, id)| warning(place(name != id), id, catalog.tools().iter())).collect()
    }

    /// A warning, if there are overrides for none of `tools`.
    pub(super) fn overrides(&self, tools: &[Tool]) -> Option<String> {
        self.registry.loaded.overrides.unmatched(tools, |id| self.may_yet_match(id))
    }

    /// Whether it may be meant for a server whose tools are not known.
    fn may_yet_match(&self, glob: &str) -> bool {
        let names = |server: &String| glob.starts_with(&format!("{server}__"));
        let is_for_any =
            glob.split_once("__").is_none_or(|(server, _)| server.contains(['*', '?', '[', '{']));
        self.unlisted.iter().any(|server| is_for_any || names(server))
            || self.config.disabled.iter().any(names)
    }
}

/// Whether it may be meant for one of the server's prompts or resources. A resource need not be listed.
fn may_name_other(glob: &str, upstream: &Upstream) -> bool {
    let (state, globs) = (upstream.state(), Globs::new(&[glob]).unwrap_or_default());
    let Some(lists) = &state.other_lists else {
        return state.declares("prompts") || state.declares("resources");
    };
    let has_match = |kind: ListKind| {
        let mut names = lists.of(kind).iter().filter_map(|item| item[kind.name_key()].as_str());
        names.any(|name| globs.matches_name(upstream.name(), name))
    };
    (state.declares("resources") && glob.contains([':', '/']))
        || [ListKind::Prompts, ListKind::Resources, ListKind::Templates].into_iter().any(has_match)
}

fn warning<'a>(place: &str, glob: &str, tools: impl Iterator<Item = &'a Tool>) -> String {
    let spelled = tools.map(|tool| if glob.contains("__") { tool.id() } else { tool.name() });
    let nearest = text::by_likeness(glob, spelled)
        .first()
        .map(|near| format!("; the nearest is {}", text::quoted(near)));
    format!("{} in {place} matches no tool{}", text::quoted(glob), nearest.unwrap_or_default())
}
