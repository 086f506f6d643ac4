//! Which tools to leave out of a catalog: the file that `toolcrib prune` writes, and a team reviews and commits.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use crate::{Catalog, Globs, text, versioned_toml};

const VERSION: i64 = 1;
const EMPTY: &str = "\
# Tools that toolcrib leaves out, each with the tool that does its job. Apply it with --plan.
# To keep both tools of a line, change \"drop\" to \"keep\". `toolcrib prune --plan` keeps your edits.
version = 1

[tools]
";

/// Decisions by tool id.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    tools: BTreeMap<String, Decision>,
    /// The file as the user left it, comments and all.
    #[serde(skip)]
    text: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ action = \"drop\", replacement = \"server__tool\" }")]
struct Decision {
    action: Action,
    replacement: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
enum Action {
    Drop,
    Keep,
}

impl TryFrom<String> for Action {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "drop" => Ok(Self::Drop),
            "keep" => Ok(Self::Keep),
            _ => Err(format!("the action {} is neither \"drop\" nor \"keep\"", text::quoted(&word))),
        }
    }
}

impl Default for Plan {
    fn default() -> Self {
        Self { _version: VERSION, tools: BTreeMap::new(), text: EMPTY.to_owned() }
    }
}

impl Plan {
    /// Parses what `prune --plan` wrote, as its reviewer left it.
    pub fn parse(text: &str) -> Result<Self, String> {
        const REMEDY: &str = "a plan is the TOML file that `toolcrib prune --plan FILE` writes";
        let plan: Self = versioned_toml::parse(text, VERSION, REMEDY)?;
        if let Some((id, _)) = plan.with(Action::Drop).find(|(_, replacement)| replacement.is_none()) {
            return Err(format!("it drops {} for nothing; add a `replacement`", text::quoted(id)));
        }
        Ok(Self { text: text.to_owned(), ..plan })
    }

    /// `catalog` without the tools that the plan drops. An entry that has gone stale drops nothing, and adds
    /// to `warnings`.
    pub fn apply(&self, catalog: Catalog, warnings: &mut Vec<String>) -> Catalog {
        let id = |tool: usize| catalog.tools()[tool].id().to_owned();
        let drops = self.drops(&catalog, warnings).into_iter().map(|(tool, by)| (id(tool), id(by))).collect();
        catalog.without(&drops)
    }

    fn with(&self, action: Action) -> impl Iterator<Item = (&str, Option<&str>)> {
        let entries = self.tools.iter().filter(move |(_, decision)| decision.action == action);
        entries.map(|(id, decision)| (id.as_str(), decision.replacement.as_deref()))
    }

    /// The drops that hold for `catalog`, as the positions of each tool and its replacement.
    pub fn drops(&self, catalog: &Catalog, warnings: &mut Vec<String>) -> Vec<(usize, usize)> {
        let (mut gone, mut orphaned, mut chained) = (Vec::new(), Vec::new(), Vec::new());
        let mut wanted = BTreeMap::new();
        for (id, replacement) in self.with(Action::Drop) {
            match (catalog.position(id), replacement.and_then(|id| catalog.position(id))) {
                (None, _) => gone.push(id),
                (_, None) => orphaned.push(id),
                (Some(tool), Some(replacement)) => drop(wanted.insert(tool, replacement)),
            }
        }
        // In a chain, the tool that others rest on stays.
        let needed: HashMap<_, _> = wanted.iter().map(|(&tool, &replacement)| (replacement, tool)).collect();
        wanted.retain(|tool, _| {
            chained.extend(needed.contains_key(tool).then(|| catalog.tools()[*tool].id()));
            !needed.contains_key(tool)
        });
        for (ids, problem) in [
            (gone, "the plan drops tools that the catalog lacks; remove their lines"),
            (orphaned, "keeping tools whose replacement in the plan is not in the catalog"),
            (chained, "keeping tools that the plan both drops and names as a replacement"),
        ] {
            warnings.extend((!ids.is_empty()).then(|| format!("{problem}: {}", text::some_of(&ids, 5))));
        }
        wanted.into_iter().collect()
    }

    /// The tools that the reviewer wants kept: both of each such line.
    pub fn kept(&self, catalog: &Catalog) -> impl Iterator<Item = usize> {
        let kept = self.with(Action::Keep).flat_map(|(id, other)| std::iter::once(id).chain(other));
        kept.filter_map(|id| catalog.position(id))
    }

    /// Turns the drops of tools that `keep` matches into keeps, and returns the keys of their lines.
    pub fn overrule(&mut self, catalog: &Catalog, keep: &Globs) -> Vec<String> {
        let mut overruled = Vec::new();
        for (id, decision) in &mut self.tools {
            if decision.action == Action::Drop && catalog.get(id).is_some_and(|tool| keep.matches(tool)) {
                decision.action = Action::Keep;
                overruled.push(id.clone());
            }
        }
        overruled
    }

    /// The file as it was parsed, comments and all.
    pub fn text(&self) -> &str {
        &self.text
    }
}
