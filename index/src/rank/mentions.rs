//! The tools that a query names. They come first whatever their scores.

use std::collections::HashSet;

use crate::index::Index;
use crate::names::{NameMatch, identifiers, is_identifier};

/// The tools that one id or name in a query can mean.
pub(super) type Mention = Vec<(usize, NameMatch)>;

impl Index {
    /// The tool whose id is the whole query. A unique name will do, unless it is also a plain word, and a
    /// pruned tool's leads to its replacement.
    pub(crate) fn exact(&self, query: &str, server: Option<&str>) -> Option<usize> {
        let is_id = |query: &str| {
            let id = self.catalog.replacement(query).map_or(query, |tool| tool.id());
            self.catalog.position(id).filter(|&tool| self.tool(tool).id() == query || is_identifier(query))
        };
        let in_scope = |tool: &usize| match server {
            Some(server) => self.catalog.server(server).is_ok_and(|tools| tools.contains(tool)),
            None => true,
        };
        is_id(query).or_else(|| is_id(query.trim())).filter(in_scope)
    }

    /// A plain word counts only as the whole query, because real tools are called `get`, `list` and `me`.
    pub(super) fn mentions(&self, query: &str) -> Vec<Mention> {
        let exact = |name: &str| {
            let how = |tool| if self.tool(tool).id() == name { NameMatch::Id } else { NameMatch::Name };
            let alike = self.names.exact(name).chain(self.catalog.position(name));
            alike.map(|tool| (tool, how(tool))).collect::<Mention>()
        };
        let whole = if self.catalog.get(query).is_some() { query } else { query.trim() };
        let mut mentions = vec![exact(whole)];
        for word in identifiers(query) {
            let mut tools = exact(word);
            // `GitHub` is shaped like an identifier too, but does not name a tool called `github`.
            tools.retain(|&(tool, _)| word.contains('_') || is_identifier(self.tool(tool).name()));
            mentions.push(tools);
        }
        if mentions.iter().all(Vec::is_empty) && is_identifier(whole) {
            mentions.push(self.names.near(whole));
        }
        mentions
    }
}

/// Every mention's best tool, then every mention's second, so that one common name cannot push out the rest.
pub(super) fn take_turns(mentions: &[Mention]) -> Mention {
    let mut turns: Vec<_> = mentions.iter().flat_map(|mention| mention.iter().enumerate()).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    let mut seen = HashSet::new();
    turns.into_iter().map(|(_, named)| *named).filter(|(tool, _)| seen.insert(*tool)).collect()
}
