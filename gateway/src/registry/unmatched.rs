//! Globs and ids in the config that match no tool. A misspelled `deny` denies nothing.

use std::collections::HashSet;

use toolcrib_catalog::{Catalog, Tool, text};

use crate::config::Config;

/// The config, and the servers whose tools are not known.
pub(super) struct Unmatched<'a> {
    config: &'a Config,
    unlisted: &'a HashSet<String>,
}

impl<'a> Unmatched<'a> {
    pub(super) fn new(config: &'a Config, unlisted: &'a HashSet<String>) -> Self {
        Self { config, unlisted }
    }

    /// A warning for each glob that matches none of `tools`, which are all that the servers have.
    pub(super) fn globs(&self, tools: &[Tool]) -> Vec<String> {
        let (config, mut warnings) = (self.config, Vec::new());
        let policy = &config.policy;
        for (key, globs) in [("deny", &policy.deny), ("confirm", &policy.confirm), ("allow", &policy.allow)] {
            let unmatched = globs.unmatched(tools).into_iter().filter(|glob| !self.may_yet_match(glob));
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

    /// Whether it may be meant for a server whose tools are not known.
    fn may_yet_match(&self, glob: &str) -> bool {
        let names = |server: &String| glob.starts_with(&format!("{server}__"));
        let is_for_any =
            glob.split_once("__").is_none_or(|(server, _)| server.contains(['*', '?', '[', '{']));
        self.unlisted.iter().any(|server| is_for_any || names(server))
            || self.config.disabled.iter().any(names)
    }
}

fn warning<'a>(place: &str, glob: &str, tools: impl Iterator<Item = &'a Tool>) -> String {
    let spelled = tools.map(|tool| if glob.contains("__") { tool.id() } else { tool.name() });
    let nearest = text::by_likeness(glob, spelled)
        .first()
        .map(|near| format!("; the nearest is {}", text::quoted(near)));
    format!("{} in {place} matches no tool{}", text::quoted(glob), nearest.unwrap_or_default())
}
