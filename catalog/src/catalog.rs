//! A set of tools with unique ids.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use crate::{Tool, text};

/// Tools in the order that they were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalog {
    tools: Vec<Tool>,
    by_id: HashMap<String, usize>,
    by_name: HashMap<String, Vec<usize>>,
    servers: BTreeMap<String, Vec<usize>>,
    /// Tools that were pruned, and the position of each one's replacement.
    replaced: Vec<(Tool, usize)>,
    /// From such a tool's id or name to that position, or to `None` if the name leads to several.
    redirects: HashMap<String, Option<usize>>,
}

/// A name that the catalog lacks, with the ones that would work.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

impl Catalog {
    /// Collects tools. Identical ones become one, and different ones that share an id each get `~` and a
    /// hash of their content. Both cases add to `warnings`.
    pub fn new(tools: Vec<Tool>, warnings: &mut Vec<String>) -> Self {
        let mut catalog = Self { tools: with_unique_ids(tools, warnings), ..Self::default() };
        for (position, tool) in catalog.tools.iter().enumerate() {
            catalog.by_id.insert(tool.id().to_owned(), position);
            catalog.by_name.entry(tool.name().to_owned()).or_default().push(position);
            catalog.servers.entry(tool.server().to_owned()).or_default().push(position);
        }
        catalog
    }

    /// The catalog without some tools. `drops` maps the id of each to that of its replacement, which is
    /// remembered. A tool stays if its replacement is unknown or is itself among the drops.
    pub fn without(self, drops: &HashMap<String, String>) -> Self {
        let stays = |id: &&String| self.by_id.contains_key(*id) && !drops.contains_key(*id);
        let heir = |tool: &Tool| drops.get(tool.id()).filter(stays).cloned();
        let earlier = self.replaced.into_iter().map(|(tool, position)| {
            let replacement = &self.tools[position];
            (tool, heir(replacement).unwrap_or_else(|| replacement.id().to_owned()))
        });
        let (mut replaced, mut kept) = (Vec::from_iter(earlier), Vec::new());
        for tool in self.tools {
            match heir(&tool) {
                Some(id) => replaced.push((tool, id)),
                None => kept.push(tool),
            }
        }
        Self::with_replaced(kept, replaced)
    }

    /// The tools that `keep` accepts, and their positions here. A pruned tool is remembered only if both it
    /// and its replacement are accepted.
    pub fn subset(&self, keep: impl Fn(&Tool) -> bool) -> (Self, Vec<usize>) {
        let positions: Vec<_> = (0..self.tools.len()).filter(|&at| keep(&self.tools[at])).collect();
        let replaced = self.replaced().filter(|&(tool, heir)| keep(tool) && keep(&self.tools[heir]));
        let replaced = replaced.map(|(tool, heir)| (tool.clone(), self.tools[heir].id().to_owned()));
        let kept = positions.iter().map(|&at| self.tools[at].clone());
        (Self::with_replaced(kept.collect(), replaced.collect()), positions)
    }

    /// The catalog of what `change` makes of its tools, which keep their ids but may be left out.
    pub(crate) fn with_tools(self, change: impl FnOnce(Vec<Tool>) -> Vec<Tool>) -> Self {
        let replaced = self.replaced.into_iter().map(|(tool, heir)| (tool, self.tools[heir].id().to_owned()));
        let mut replaced: Vec<_> = replaced.collect();
        let kept = change(self.tools);
        let ids: HashSet<_> = kept.iter().map(Tool::id).collect();
        replaced.retain(|(_, heir)| ids.contains(heir.as_str()));
        Self::with_replaced(kept, replaced)
    }

    fn with_replaced(kept: Vec<Tool>, replaced: Vec<(Tool, String)>) -> Self {
        let mut catalog = Self::new(kept, &mut Vec::new());
        for (tool, id) in replaced {
            let position = catalog.by_id[&id];
            for key in [tool.id(), tool.name()] {
                let known = catalog.redirects.entry(key.to_owned()).or_insert(Some(position));
                *known = known.filter(|&known| known == position);
            }
            catalog.replaced.push((tool, position));
        }
        catalog
    }

    /// What stands in for the pruned tool with this id, or with this name if no other tool answers to it.
    pub fn replacement(&self, id: &str) -> Option<&Tool> {
        let position = (*self.redirects.get(id)?)?;
        (!self.by_id.contains_key(id) && self.named(id).is_empty()).then(|| &self.tools[position])
    }

    /// Each pruned tool, and the position of its replacement.
    pub fn replaced(&self) -> impl Iterator<Item = (&Tool, usize)> {
        self.replaced.iter().map(|(tool, replacement)| (tool, *replacement))
    }

    /// A hash of its tools in their order, and of what it remembers of pruned ones.
    pub fn fingerprint(&self) -> blake3::Hash {
        let hash = |tools: &[Tool]| {
            let lines: Vec<_> =
                tools.iter().flat_map(|t| [t.server(), t.id(), t.about(), t.json()]).collect();
            blake3::hash(lines.join("\n").as_bytes())
        };
        let parts: Vec<_> = self.tools.par_chunks(256).map(hash).collect();
        let replaced: Vec<_> = self.replaced().map(|(tool, heir)| (tool.server(), tool.id(), heir)).collect();
        blake3::hash(format!("{parts:?}{replaced:?}").as_bytes())
    }

    /// Every tool. Other crates refer to a tool by its position here.
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The position of the tool with this id or, failing that, the only one with this name.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied().or_else(|| match self.named(id) {
            [only] => Some(*only),
            _ => None,
        })
    }

    /// The tool at [`Self::position`].
    pub fn get(&self, id: &str) -> Option<&Tool> {
        self.position(id).map(|position| &self.tools[position])
    }

    /// The positions of the tools with this name.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Each server's name and the positions of its tools, by name.
    pub fn servers(&self) -> impl ExactSizeIterator<Item = (&str, &[usize])> {
        self.servers.iter().map(|(name, tools)| (name.as_str(), tools.as_slice()))
    }

    /// Server names, those with the most tools first.
    pub fn servers_by_size(&self) -> Vec<&str> {
        let mut servers: Vec<_> = self.servers().collect();
        servers.sort_by_key(|(_, tools)| std::cmp::Reverse(tools.len()));
        servers.into_iter().map(|(name, _)| name).collect()
    }

    /// The positions of a server's tools. Case and surrounding space count only to break a tie.
    pub fn server(&self, name: &str) -> Result<&[usize], UnknownName> {
        if let Some(tools) = self.servers.get(name) {
            return Ok(tools);
        }
        let wanted = text::fold(name.trim());
        let mut alike = self.servers().filter(|(server, _)| text::fold(server) == wanted);
        if let (Some((_, tools)), None) = (alike.next(), alike.next()) {
            return Ok(tools);
        }
        if self.servers.is_empty() {
            return Err(UnknownName(format!(
                "there is no server {}: the catalog is empty",
                text::quoted(name)
            )));
        }
        let nearest = text::by_likeness(name, self.servers.keys().map(String::as_str));
        Err(UnknownName(format!(
            "there is no server {}; the nearest are {}",
            text::quoted(name),
            text::some_of(&nearest, 8)
        )))
    }
}

fn with_unique_ids(tools: Vec<Tool>, warnings: &mut Vec<String>) -> Vec<Tool> {
    let mut uses = HashMap::<String, usize>::new();
    for tool in &tools {
        *uses.entry(tool.id().to_owned()).or_default() += 1;
    }
    let mut versions = HashMap::<String, HashSet<String>>::new();
    let (mut kept, mut repeated, mut clashing) = (Vec::new(), Vec::new(), Vec::new());
    for tool in tools {
        let fingerprint = (uses[tool.id()] > 1).then(|| tool.original().fingerprint());
        match &fingerprint {
            Some(hash) if !versions.entry(tool.id().to_owned()).or_default().insert(hash.clone()) => {
                repeated.push(tool.id().to_owned());
            }
            _ => kept.push((tool, fingerprint)),
        }
    }
    let suffix_lengths: HashMap<_, _> = (versions.iter())
        .filter(|(_, hashes)| hashes.len() > 1)
        .map(|(id, hashes)| (id.as_str(), distinguishing_length(hashes)))
        .collect();
    for (tool, fingerprint) in &mut kept {
        if let (Some(hash), Some(&length)) = (fingerprint, suffix_lengths.get(tool.id())) {
            tool.add_id_suffix(&hash[..length]);
            clashing.push(tool.id().to_owned());
        }
    }
    if !repeated.is_empty() {
        warnings
            .push(format!("identical definitions were read as one tool: {}", text::some_of(&repeated, 3)));
    }
    if !clashing.is_empty() {
        let ids = text::some_of(&clashing, 4);
        warnings.push(format!("different definitions share an id, so each got a suffix: {ids}"));
    }
    kept.into_iter().map(|(tool, _)| tool).collect()
}

fn distinguishing_length(hashes: &HashSet<String>) -> usize {
    let distinct = |length: usize| hashes.iter().map(|hash| &hash[..length]).collect::<HashSet<_>>().len();
    (6..64).find(|&length| distinct(length) == hashes.len()).unwrap_or(64)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn catalog(tools: &[(&str, serde_json::Value)]) -> (Catalog, Vec<String>) {
        let mut warnings = Vec::new();
        let tools = tools.iter().map(|(server, tool)| Tool::new(server, tool).unwrap()).collect();
        (Catalog::new(tools, &mut warnings), warnings)
    }

    #[test]
    fn key_order_does_not_make_a_second_tool() {
        let (catalog, warnings) =
            catalog(&[("s", json!({"name": "a", "x": 1})), ("s", json!({"x": 1, "name": "a"}))]);
        assert_eq!(catalog.tools().len(), 1);
        assert_eq!(catalog.tools()[0].id(), "s__a");
        assert_eq!(warnings, ["identical definitions were read as one tool: s__a"]);
    }

    #[test]
    fn ids_that_only_join_alike_both_survive() {
        let (catalog, _) = catalog(&[("a__b", json!({"name": "c"})), ("a", json!({"name": "b__c"}))]);
        let [first, second] = catalog.tools() else { panic!("a tool was lost") };
        assert!(first.id().starts_with("a__b__c~"));
        assert_ne!(first.id(), second.id());
    }

    #[test]
    fn a_bare_name_works_only_when_unique() {
        let (catalog, _) =
            catalog(&[("s", json!({"name": "a"})), ("t", json!({"name": "a"})), ("t", json!({"name": "b"}))]);
        assert_eq!([catalog.position("a"), catalog.position("b")], [None, Some(2)]);
    }
}
