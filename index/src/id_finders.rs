//! For a tool that needs an id, the tool of its server that finds such ids.
//!
//! People name things and tools want their ids, so "post in the design channel" also takes `list_channels`,
//! though no word of the request says so.

use std::collections::HashMap;

use rayon::prelude::*;
use tantivy::directory::OwnedBytes;
use toolcrib_catalog::{Catalog, Tool, schema, text};

use crate::analysis;
use crate::error::IndexError;
use crate::snapshot::Files;

const FILE: &str = "finders";
/// The last word of a parameter that takes ids.
const IDS: [&str; 5] = ["id", "ids", "uid", "uuid", "guid"];
/// The verbs of tools that find things, the most direct first.
const VERBS: [&str; 4] = ["search", "find", "lookup", "list"];
/// Words of a name that say nothing of what it is about.
const FILLERS: [&str; 3] = ["get", "post", "all"];

/// A tool's position and then its finder's, four bytes each, in order.
pub(crate) struct IdFinders(OwnedBytes);

/// What a tool's name and required parameters say.
struct ToolTerms {
    /// The place of its verb in [`VERBS`], if it is a finder.
    verb: Option<usize>,
    /// The other terms of its name. A finder finds the last.
    topic: Vec<String>,
    /// For each id that it requires, the terms before "id".
    needs: Vec<Vec<String>>,
}

pub(crate) fn write(catalog: &Catalog, files: &Files) -> Result<(), IndexError> {
    let servers = Vec::from_iter(catalog.servers());
    let mut pairs: Vec<_> =
        servers.par_iter().flat_map_iter(|(_, tools)| pairs(catalog.tools(), tools)).collect();
    pairs.sort_unstable();
    pairs.dedup();
    let bytes: Vec<_> = pairs.into_iter().flatten().flat_map(|tool| (tool as u32).to_be_bytes()).collect();
    Ok(files.write(FILE, &[&bytes])?)
}

/// Tools and their finders among one server's `positions`.
fn pairs(tools: &[Tool], positions: &[usize]) -> Vec<[usize; 2]> {
    let roles: Vec<_> = positions.par_iter().map(|&tool| (ToolTerms::of(&tools[tool]), tool)).collect();
    let mut finders = HashMap::<&String, Vec<&(ToolTerms, usize)>>::new();
    for finder @ (terms, _) in &roles {
        if let Some(thing) = terms.topic.last().filter(|&thing| terms.verb.is_some() && !terms.lacks(thing)) {
            finders.entry(thing).or_default().push(finder);
        }
    }
    for finders in finders.values_mut() {
        finders.sort_by_key(|(terms, _)| (terms.needs.len(), terms.topic.len(), terms.verb));
        // Each tool looks through these, so a server of thousands of finders must not make that long.
        finders.truncate(16);
    }
    let mut pairs = Vec::new();
    for (terms, tool) in &roles {
        for need in &terms.needs {
            // `list_draft_notes` does not find the notes of `get_issue_note`.
            let suits = |(finder, other): &&&(ToolTerms, usize)| {
                other != tool
                    && finder.topic.iter().all(|term| terms.topic.contains(term) || need.contains(term))
            };
            let found = terms.things(need).iter().find_map(|thing| finders.get(thing)?.iter().find(suits));
            pairs.extend(found.map(|(_, finder)| [*tool, *finder]));
        }
    }
    pairs
}

impl ToolTerms {
    fn of(tool: &Tool) -> Self {
        let (mut topic, server) = (analysis::terms(tool.name()), analysis::terms(tool.server()));
        let verb = VERBS.iter().position(|verb| topic.iter().any(|term| term == verb));
        topic.retain(|term| {
            !VERBS.contains(&&**term) && !FILLERS.contains(&&**term) && !server.contains(term)
        });
        let need = |parameter| {
            let words = text::words(parameter);
            let (_, before) = words.split_last().filter(|(last, _)| IDS.contains(&last.as_str()))?;
            Some(before.iter().map(|word| analysis::stem(word)).collect())
        };
        Self { verb, topic, needs: schema::required(&tool.schema()).filter_map(need).collect() }
    }

    /// What an id may be of. A plain `id` is of something in the tool's name.
    fn things<'a>(&'a self, need: &'a [String]) -> &'a [String] {
        need.last().map_or(&self.topic, std::slice::from_ref)
    }

    fn lacks(&self, thing: &String) -> bool {
        self.needs.iter().any(|need| self.things(need).contains(thing))
    }
}

impl IdFinders {
    pub(crate) fn open(files: &Files) -> Result<Self, IndexError> {
        Ok(Self(files.read(FILE)?))
    }

    /// The finders of the ids that `tool` requires.
    pub(crate) fn of(&self, tool: usize) -> impl ExactSizeIterator<Item = usize> {
        let (pairs, key) = (self.0.as_chunks::<4>().0.as_chunks::<2>().0, (tool as u32).to_be_bytes());
        let rest = &pairs[pairs.partition_point(|[tool, _]| *tool < key)..];
        let count = rest.iter().take_while(|[tool, _]| *tool == key).count();
        rest[..count].iter().map(|&[_, finder]| u32::from_be_bytes(finder) as usize)
    }
}
