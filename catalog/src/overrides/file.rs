//! The file as a whole: reading it, and applying it to many tools.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::Deserialize;

use super::entry::{self, Entry};
use crate::{Catalog, Tool, text, versioned_toml};

const VERSION: i64 = 1;
const EMPTY: &str = "\
# Changes to tools' definitions. Apply them with --overrides, or with `overrides` in the config.
# Write your own under [tools.ID]. `toolcrib audit --fix` writes [fixes.ID], anew when a tool has changed.
version = 1
";
const MAX_NAMED: usize = 5;

type Layer = BTreeMap<String, Entry>;

/// Changes to definitions, by tool id.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    tools: Layer,
    #[serde(default)]
    fixes: Layer,
    /// The file as the user left it, comments and all.
    #[serde(skip)]
    pub(super) text: String,
}

/// Tools with their overrides applied.
#[derive(Debug, Default)]
pub struct Overridden {
    /// In their order, less the withheld ones.
    pub tools: Vec<Tool>,
    /// The ids of the tools that an entry should limit, and no longer fits.
    pub withheld: Vec<String>,
    /// For the user.
    pub warnings: Vec<String>,
}

/// What became of one tool.
#[derive(Default)]
struct Outcome {
    changed: Option<Tool>,
    is_withheld: bool,
    warning: Option<String>,
    missing_fingerprint: Option<String>,
    has_stale_fix: bool,
}

impl Default for Overrides {
    fn default() -> Self {
        Self { _version: VERSION, tools: Layer::new(), fixes: Layer::new(), text: EMPTY.to_owned() }
    }
}

impl Overrides {
    /// Parses the file.
    pub fn parse(text: &str) -> Result<Self, String> {
        const REMEDY: &str = "overrides are a TOML file, such as `toolcrib audit --fix FILE` writes";
        let overrides: Self = versioned_toml::parse(text, VERSION, REMEDY)?;
        for (id, entry) in overrides.tools.iter().chain(&overrides.fixes) {
            entry.check().map_err(|cause| format!("{}: {cause}", text::quoted(id)))?;
        }
        let is_more = |entry: &Entry| !entry.hide.is_empty() || !entry.annotations.is_empty();
        if let Some((id, _)) = overrides.fixes.iter().find(|(_, entry)| is_more(entry)) {
            return Err(format!(
                "{}: move `hide` and `annotations` to [tools], since --fix rewrites [fixes]",
                text::quoted(id)
            ));
        }
        Ok(Self { text: text.to_owned(), ..overrides })
    }

    /// `catalog` with its overrides, and the ids that they withhold. An entry that does not fit its tool changes
    /// nothing, and adds to `warnings`.
    pub fn apply(&self, catalog: Catalog, warnings: &mut Vec<String>) -> (Catalog, Vec<String>) {
        warnings.extend(self.unmatched(catalog.tools(), |_| false));
        let mut withheld = Vec::new();
        let catalog = catalog.with_tools(|tools| {
            let overridden = self.apply_to_each(tools);
            warnings.extend(overridden.warnings);
            withheld = overridden.withheld;
            overridden.tools
        });
        (catalog, withheld)
    }

    /// The same for tools that are not yet a catalog.
    pub fn apply_to_each(&self, tools: Vec<Tool>) -> Overridden {
        let outcomes: Vec<_> = tools.par_iter().map(|tool| self.outcome(tool)).collect();
        let (mut all, mut unpinned, mut stale) = (Overridden::default(), Vec::new(), Vec::new());
        for (tool, outcome) in tools.into_iter().zip(outcomes) {
            all.warnings.extend(outcome.warning);
            unpinned.extend(outcome.missing_fingerprint.map(|hash| format!("\"{hash}\" for {}", tool.id())));
            stale.extend(outcome.has_stale_fix.then(|| tool.id().to_owned()));
            if outcome.is_withheld {
                all.withheld.push(tool.id().to_owned());
            } else {
                all.tools.push(outcome.changed.unwrap_or(tool));
            }
        }
        for (items, problem) in [
            (unpinned, "an override without a `fingerprint` cannot notice that its tool changes; add"),
            (
                stale,
                "these tools or your entries for them have changed, so their fixes wait for `toolcrib audit --fix`:",
            ),
        ] {
            let named = text::some_of(&items, MAX_NAMED);
            all.warnings.extend((!items.is_empty()).then(|| format!("{problem} {named}")));
        }
        all
    }

    /// A warning, if entries are for none of `tools`, and not for one that `may_exist` elsewhere.
    pub fn unmatched(&self, tools: &[Tool], may_exist: impl Fn(&str) -> bool) -> Option<String> {
        let layers = [&self.tools, &self.fixes];
        let used = tools.iter().flat_map(|tool| layers.map(|layer| find(layer, tool)));
        let used: HashSet<_> =
            used.flatten().map(|(id, _)| id.as_str()).chain(tools.iter().map(Tool::name)).collect();
        let ids = self.tools.keys().chain(self.fixes.keys().filter(|id| !self.tools.contains_key(*id)));
        let unmatched: Vec<_> = ids.filter(|id| !used.contains(id.as_str()) && !may_exist(id)).collect();
        let nearest = text::by_likeness(unmatched.first()?, tools.iter().map(Tool::id));
        let nearest = nearest.first().map(|id| format!("; ids look like {}", text::quoted(id)));
        let quoted: Vec<_> = unmatched.iter().map(|id| text::quoted(id)).collect();
        let named = text::some_of(&quoted, MAX_NAMED);
        Some(format!("these overrides match no tool: {named}{}", nearest.unwrap_or_default()))
    }

    /// The id of an entry under `[tools]` that `other` does not have as it is.
    pub fn entry_missing_from(&self, other: &Self) -> Option<&str> {
        self.tools.iter().find(|(id, entry)| other.tools.get(*id) != Some(entry)).map(|(id, _)| id.as_str())
    }

    /// For a file that was edited under a running gateway: no parameter that `earlier` hid is given back, and
    /// no annotation is relaxed. Gives the ids for which the edit has to wait.
    pub fn keep_limits_of(&mut self, earlier: &Self) -> Vec<String> {
        for (id, entry) in &earlier.tools {
            let blank = || Entry { fingerprint: entry.fingerprint.clone(), ..Entry::default() };
            if entry.is_limit() || !entry.annotations.is_empty() {
                self.tools.entry(id.clone()).or_insert_with(blank);
            }
        }
        let none = Entry::default();
        let held = self.tools.iter_mut().filter_map(|(id, entry)| {
            entry.keep_limits_of(earlier.tools.get(id).unwrap_or(&none)).then(|| id.clone())
        });
        held.collect()
    }

    /// What a fix of this tool applies to: the server's definition, with the user's own entry if it fits.
    pub(super) fn before_fixes(&self, tool: &Tool) -> Tool {
        let own = find(&self.tools, tool).and_then(|(_, entry)| entry.apply(tool.original()).ok());
        own.unwrap_or_else(|| tool.original().clone())
    }

    /// The tool as its entry under `[fixes]` leaves it. An error if the entry does not fit.
    pub(super) fn fixed(&self, tool: &Tool) -> Result<Option<Tool>, String> {
        find(&self.fixes, tool).map(|(_, entry)| entry.apply(tool)).transpose()
    }

    fn outcome(&self, tool: &Tool) -> Outcome {
        let mut outcome = Outcome::default();
        if let Some((id, own)) = find(&self.tools, tool) {
            let rival = self.tools.get(tool.name()).filter(|_| id != tool.name());
            let is_limit = own.is_limit() || rival.is_some_and(Entry::is_limit);
            let conflict =
                || Err(format!("{} is an entry for it too; merge them", text::quoted(tool.name())));
            match if rival.is_some() { conflict() } else { own.apply(tool) } {
                Ok(changed) => {
                    outcome.changed = Some(changed);
                    outcome.missing_fingerprint = own.fingerprint.is_none().then(|| entry::fingerprint(tool));
                }
                Err(why) => {
                    let fate = if is_limit { ", so the tool is withheld" } else { "" };
                    outcome.warning =
                        Some(format!("the override of {} is not applied{fate}: {why}", tool.id()));
                    outcome.is_withheld = is_limit;
                }
            }
        }
        match self.fixed(outcome.changed.as_ref().unwrap_or(tool)) {
            Ok(fixed) => outcome.changed = fixed.or(outcome.changed),
            Err(_) => outcome.has_stale_fix = !outcome.is_withheld,
        }
        outcome
    }
}

/// Definitions that share a name get their suffixes only in a catalog, so an entry is found with or without one.
/// A bare name is for every tool that has it, so that a limit is never left out.
fn find<'a>(layer: &'a Layer, tool: &Tool) -> Option<(&'a String, &'a Entry)> {
    let plain = format!("{}__{}", tool.server(), tool.name());
    let by_suffix = || {
        let prefix = format!("{plain}~");
        let mut suffixed = layer.range(prefix.clone()..).take_while(|(id, _)| id.starts_with(&prefix));
        suffixed.find(|(id, _)| tool.original().fingerprint().starts_with(&id[prefix.len()..]))
    };
    let by_id = layer.get_key_value(tool.id()).or_else(|| layer.get_key_value(&plain)).or_else(by_suffix);
    by_id.or_else(|| layer.get_key_value(tool.name()))
}
