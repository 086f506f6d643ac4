//! Legal names for tools and their parameters, and the way back.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::rules::Pattern;
use crate::{Catalog, Tool, schema};

const SAFE_EVERYWHERE: Pattern = Pattern { punctuation: "_-", letter_first: true, max: 64 };
const HASH_CHARS: usize = 6;
/// What is kept of a server's name, however long the tool's is.
const MIN_SERVER_CHARS: usize = 12;

/// A name for each tool of a catalog that is unique, and legal in every dialect.
///
/// It is the id if that is legal, and otherwise a legal form of the id that ends in a hash of it. So a name
/// does not depend on the order of the tools, and stays the same when others come and go.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// By id, for the tools whose name is not their id.
    changed: HashMap<String, String>,
    ids: HashMap<String, String>,
}

impl Names {
    /// Names every tool.
    pub fn new(catalog: &Catalog) -> Self {
        let (legal, mut illegal): (Vec<_>, Vec<_>) =
            catalog.tools().iter().partition(|tool| SAFE_EVERYWHERE.fault(tool.id()).is_none());
        let mut ids: HashMap<_, _> =
            legal.iter().map(|tool| (tool.id().to_owned(), tool.id().to_owned())).collect();
        let mut changed = HashMap::new();
        illegal.sort_by_key(|tool| tool.id());
        for tool in illegal {
            let name = hashed_name(tool, SAFE_EVERYWHERE, |name| ids.contains_key(name));
            ids.insert(name.clone(), tool.id().to_owned());
            changed.insert(tool.id().to_owned(), name);
        }
        Self { changed, ids }
    }

    /// The same, but a tool keeps its own name if that is legal and nothing else answers to it.
    pub fn own(catalog: &Catalog) -> Self {
        let mut names = Self::new(catalog);
        let is_free = |tool: &&Tool| {
            let name = tool.name();
            catalog.named(name).len() == 1
                && SAFE_EVERYWHERE.fault(name).is_none()
                && names.id(name).is_none()
        };
        for tool in Vec::from_iter(catalog.tools().iter().filter(is_free)) {
            names.ids.insert(tool.name().to_owned(), tool.id().to_owned());
            names.changed.insert(tool.id().to_owned(), tool.name().to_owned());
        }
        names
    }

    /// The name of one of the catalog's tools.
    pub fn name<'a>(&'a self, tool: &'a Tool) -> &'a str {
        self.changed.get(tool.id()).map_or(tool.id(), String::as_str)
    }

    /// The id of the tool that has this name.
    pub fn id(&self, name: &str) -> Option<&str> {
        self.ids.get(name).map(String::as_str)
    }
}

/// The name that [`Names`] would give one tool, but of at most `max_chars`, for a client that adds a prefix.
pub fn short_name(tool: &Tool, max_chars: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let pattern = Pattern { max: max_chars.clamp(MIN_SERVER_CHARS, SAFE_EVERYWHERE.max), ..SAFE_EVERYWHERE };
    if pattern.fault(tool.id()).is_none() && !is_taken(tool.id()) {
        return tool.id().to_owned();
    }
    hashed_name(tool, pattern, is_taken)
}

/// The server gives way first, because the tool's own name tells a model more.
fn hashed_name(tool: &Tool, pattern: Pattern, is_taken: impl Fn(&str) -> bool) -> String {
    let name = legal_characters(tool.name(), pattern);
    let mut server = legal_start(legal_characters(tool.server(), pattern), pattern);
    let room = pattern.max.saturating_sub("__".len() + name.len() + 1 + HASH_CHARS);
    server.truncate(room.max(MIN_SERVER_CHARS));
    with_hash(&format!("{server}__{name}"), tool.id(), pattern, is_taken)
}

/// Renames the root's illegal properties. Returns each new name with its old one.
pub(super) fn rename_parameters(root: &mut Value, pattern: Pattern) -> BTreeMap<String, String> {
    let mut old_names = BTreeMap::new();
    for (old, _) in schema::properties(root).filter(|(name, _)| pattern.fault(name).is_some()) {
        let taken = |name: &str| root["properties"].get(name).is_some() || old_names.contains_key(name);
        let mut new = legal_start(legal_characters(old, pattern), pattern);
        if pattern.fault(&new).is_some() || taken(&new) {
            new = with_hash(&new, old, pattern, taken);
        }
        old_names.insert(new, old.to_owned());
    }
    let new_names: HashMap<_, _> = old_names.iter().map(|(new, old)| (old.as_str(), new)).collect();
    rename(root, &|old| new_names.get(old).map_or(old, |new| new.as_str()).to_owned());
    old_names
}

/// Renames parameters in all that `node` says of the object as a whole. A list holds either names or schemas.
fn rename(node: &mut Value, new_name: &impl Fn(&str) -> String) {
    match node {
        Value::String(name) => *name = new_name(name),
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, new_name)),
        _ => {}
    }
    for (keyword, value) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("required" | "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else", inner) => {
                rename(inner, new_name)
            }
            (
                "properties" | "dependentRequired" | "dependentSchemas" | "dependencies",
                Value::Object(named),
            ) => {
                *named =
                    std::mem::take(named).into_iter().map(|(name, inner)| (new_name(&name), inner)).collect();
                named
                    .values_mut()
                    .filter(|_| keyword != "properties")
                    .for_each(|inner| rename(inner, new_name));
            }
            _ => {}
        }
    }
}

/// Accents go, and each run of other illegal characters inside the text becomes one `_`.
fn legal_characters(text: &str, pattern: Pattern) -> String {
    let bare: String = text.nfkd().filter(|&c| !is_combining_mark(c)).collect();
    bare.split(|c| !pattern.allows(c)).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}

fn legal_start(name: String, pattern: Pattern) -> String {
    if pattern.allows_start(&name) { name } else { format!("_{name}") }
}

/// As much of an ASCII `stem` as fits, and a hash of `original` that makes it a free name.
fn with_hash(stem: &str, original: &str, pattern: Pattern, taken: impl Fn(&str) -> bool) -> String {
    let stem = &stem[..stem.len().min(pattern.max - 1 - HASH_CHARS)];
    let mut hash = blake3::hash(original.as_bytes());
    loop {
        let name = format!("{stem}_{}", &hash.to_hex()[..HASH_CHARS]);
        if !taken(&name) {
            return name;
        }
        hash = blake3::hash(hash.as_bytes());
    }
}
