//! Tools by id or name: exact, by prefix, or despite a typo.

use std::collections::{BTreeMap, BTreeSet};

use fst::automaton::{Automaton, Levenshtein, Str};
use fst::{IntoStreamer, Map, MapBuilder, Streamer};
use serde::Serialize;
use tantivy::directory::OwnedBytes;
use toolcrib_catalog::{Catalog, text};

use crate::error::IndexError;
use crate::snapshot::Files;

/// A prefix of more names than this says nothing about which is meant.
const MAX_NEAR: usize = 20;
const KEYS_FILE: &str = "names";
const TOOLS_FILE: &str = "named-tools";

/// How a query names a tool, from the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NameMatch {
    /// By its id, to the letter.
    Id,
    /// By its id or name, case and punctuation aside.
    Name,
    /// By its id or name with a typo.
    Typo,
    /// By the start of its id or name.
    Prefix,
}

pub(crate) struct NameIndex {
    /// From a key to where its tools start in `tools`, and in the low half how many there are.
    keys: Map<OwnedBytes>,
    /// Positions in the catalog, four bytes each.
    tools: OwnedBytes,
}

/// `GitHub: createIssue` and `github__create_issue` have one key.
fn key(name: &str) -> String {
    text::words(name).concat()
}

/// Whether a word looks like code, not prose: `create_issue`, `createIssue`, `get-user`.
pub(crate) fn is_identifier(word: &str) -> bool {
    let hump = word.chars().zip(word.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    (hump || word.contains(['_', '-', '.']))
        && !word.contains(char::is_whitespace)
        && text::words(word).len() > 1
}

/// The words of a query that look like code.
pub(crate) fn identifiers(query: &str) -> impl Iterator<Item = &str> {
    let words = query.split(|c: char| c.is_whitespace() || ",;()[]{}<>\"'`".contains(c));
    words.map(|word| word.trim_matches(['.', ':', '!', '?', '*'])).filter(|word| is_identifier(word))
}

/// A pruned tool's id and name lead to its replacement.
pub(crate) fn write(catalog: &Catalog, files: &Files) -> Result<(), IndexError> {
    let mut by_key = BTreeMap::<String, BTreeSet<u32>>::new();
    for (tool, position) in catalog.tools().iter().zip(0..).chain(catalog.replaced()) {
        // Clients and other gateways put their own prefixes on names: `mcp__plugin__ask`.
        let bare = tool.name().rsplit("__").next().unwrap_or_default();
        let unsuffixed = format!("{} {}", tool.server(), tool.name());
        for name in [tool.id(), &unsuffixed, tool.name(), bare] {
            by_key.entry(key(name)).or_default().insert(position as u32);
        }
    }
    by_key.remove("");
    let (mut keys, mut tools) = (MapBuilder::memory(), Vec::new());
    for (key, positions) in by_key {
        keys.insert(key, (tools.len() as u64) << 32 | positions.len() as u64)?;
        tools.extend(positions.into_iter().map(u32::to_le_bytes));
    }
    files.write(KEYS_FILE, &[&keys.into_inner()?])?;
    Ok(files.write(TOOLS_FILE, &[tools.as_flattened()])?)
}

impl NameIndex {
    pub(crate) fn open(files: &Files) -> Result<Self, IndexError> {
        Ok(Self { keys: Map::new(files.read(KEYS_FILE)?)?, tools: files.read(TOOLS_FILE)? })
    }

    /// The tools with this id or name, case and punctuation aside.
    pub(crate) fn exact(&self, name: &str) -> impl Iterator<Item = usize> {
        self.tools_at(self.keys.get(key(name)).unwrap_or(0))
    }

    fn tools_at(&self, place: u64) -> impl Iterator<Item = usize> + use<'_> {
        let (start, count) = ((place >> 32) as usize, place as u32 as usize);
        self.tools.as_chunks().0[start..][..count].iter().map(|&bytes| u32::from_le_bytes(bytes) as usize)
    }

    /// The tools that `name` is a typo away from or, failing that, the start of.
    pub(crate) fn near(&self, name: &str) -> Vec<(usize, NameMatch)> {
        let key = key(name);
        if !(4..=80).contains(&key.len()) {
            return Vec::new();
        }
        let most_edits = if key.len() < 8 { 1 } else { 2 };
        let typos = (1..=most_edits).filter_map(|edits| Levenshtein::new(&key, edits).ok());
        let mut typos = typos.map(|automaton| self.search(automaton, NameMatch::Typo));
        typos
            .find(|found| !found.is_empty())
            .unwrap_or_else(|| self.search(Str::new(&key).starts_with(), NameMatch::Prefix))
    }

    fn search(&self, automaton: impl Automaton, how: NameMatch) -> Vec<(usize, NameMatch)> {
        let mut stream = self.keys.search(automaton).into_stream();
        let (mut found, mut keys) = (Vec::new(), 0);
        while let Some((_, at)) = stream.next() {
            keys += 1;
            if keys > MAX_NEAR {
                return Vec::new();
            }
            found.extend(self.tools_at(at).map(|tool| (tool, how)));
        }
        found
    }
}
