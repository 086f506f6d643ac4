//! Whether two tools work on the same system. No product is known by name: the catalog has to say.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use toolcrib_catalog::text;

use super::generic_system::GenericSystem;
use super::judged_tool::JudgedTool;
use super::server_profile::COPIED_SERVER_TOOLS;

/// Descriptions this alike were copied, or say the same.
pub(super) const COPIED: f32 = 0.8;
/// Descriptions that share this much are about the same thing.
pub(super) const AGREE: f32 = 0.5;
/// A first sentence of this many terms is not written twice by chance.
const LONG_OPENING: usize = 5;

/// The evidence that two tools share a system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SharedSystem<'a> {
    Server,
    /// A proper noun that both go by.
    Product(&'a str),
    /// A common noun that both go by, which two different services might.
    Topic(&'a str),
    Generic(GenericSystem),
    /// Their servers have this many tools that are copies.
    CopiedServer(usize),
    /// One definition is a copy of the other.
    CopiedTool,
}

impl SharedSystem<'_> {
    pub(super) fn reason(self) -> String {
        match self {
            Self::Server => "one server has both definitions".to_owned(),
            Self::Product(name) | Self::Topic(name) => format!("both work on {}", text::quoted(name)),
            Self::Generic(generic_system) => generic_system.reason().to_owned(),
            Self::CopiedServer(count) => format!("their servers define {count} tools almost alike"),
            Self::CopiedTool => {
                "one definition is all but a copy of the other, and names no other system".to_owned()
            }
        }
    }
}

/// How many tools each two servers define almost alike.
pub(super) struct CopyCounts<'a>(HashMap<[&'a str; 2], usize>);

impl<'a> CopyCounts<'a> {
    pub(super) fn count(judged_tools: &[JudgedTool<'a>], candidates: &[(u32, u32)]) -> Self {
        let mut seen = HashSet::new();
        let mut counts = HashMap::new();
        let pairs =
            candidates.par_iter().map(|&(a, b)| (&judged_tools[a as usize], &judged_tools[b as usize]));
        let copies: Vec<_> =
            pairs.filter(|(a, b)| a.job == b.job && (is_verbatim(a, b) || is_copy(a, b))).collect();
        for (a, b) in copies {
            if seen.insert((servers(a, b), &a.job)) {
                *counts.entry(servers(a, b)).or_default() += 1;
            }
        }
        Self(counts)
    }

    /// Why `a` and `b` work on one system; nothing if they do not, or if the catalog does not show it.
    pub(super) fn shared_system<'s>(
        &self,
        a: &'s JudgedTool<'a>,
        b: &'s JudgedTool<'a>,
    ) -> Option<SharedSystem<'s>> {
        if a.shares_server(b) {
            return (a.prefix == b.prefix && !products_differ(a, b)).then_some(SharedSystem::Server);
        }
        if a.is_version_of(b) || b.is_version_of(a) {
            return Some(SharedSystem::Server);
        }
        let generic_system = a.generic_system.filter(|_| a.generic_system == b.generic_system);
        if !(knows_prefix(a, b) && knows_prefix(b, a)) {
            return None;
        }
        if let Some(generic_system @ (GenericSystem::Browser | GenericSystem::Web)) = generic_system {
            return Some(SharedSystem::Generic(generic_system));
        }
        if products_differ(a, b) {
            return None;
        }
        if let Some(name) = shared_name(a, b).or_else(|| shared_name(b, a)) {
            let proper = a.server.proper_nouns.has(name) && b.server.proper_nouns.has(name);
            if proper {
                return Some(SharedSystem::Product(name));
            }
            if a.server.words == b.server.words || a.profile.likeness(b.profile) >= AGREE {
                return Some(SharedSystem::Topic(name));
            }
        }
        let is_nameless = |judged: &JudgedTool| judged.names().next().is_none();
        if (is_nameless(a) || is_nameless(b)) && !is_foreign(a, b) && !is_foreign(b, a) {
            match self.0.get(&servers(a, b)) {
                Some(&count) if count >= COPIED_SERVER_TOOLS => {
                    return Some(SharedSystem::CopiedServer(count));
                }
                _ if is_copy(a, b) => return Some(SharedSystem::CopiedTool),
                _ => {}
            }
        }
        generic_system.map(SharedSystem::Generic)
    }
}

fn servers<'a>(a: &JudgedTool<'a>, b: &JudgedTool<'a>) -> [&'a str; 2] {
    let (a, b) = (a.profile.tool.server(), b.profile.tool.server());
    [a.min(b), a.max(b)]
}

/// One short definition may recur by chance, so this counts only among several.
fn is_verbatim(a: &JudgedTool, b: &JudgedTool) -> bool {
    let profile = a.profile;
    profile.body == b.profile.body
        && profile.prose.len() > 0
        && (profile.route.is_some() || !profile.parameters.is_empty())
}

fn is_copy(a: &JudgedTool, b: &JudgedTool) -> bool {
    let (a, b) = (a.profile, b.profile);
    let schemas_agree = a.is_called_like(b) || !a.tool.has_schema() || !b.tool.has_schema();
    // Unrelated servers open with the same few words: "Update an existing task."
    let text = if a.opening.len().min(b.opening.len()) >= LONG_OPENING {
        a.likeness(b)
    } else {
        a.prose.likeness(&b.prose)
    };
    // Parameters make up for a short description only if they are shared.
    let says_enough =
        || (a.has_distinctive_prose() && b.has_distinctive_prose()) || a.keys().likeness(&b.keys()) >= AGREE;
    schemas_agree && a.is_distinctive() && b.is_distinctive() && text >= COPIED && says_enough()
}

fn knows(judged: &JudgedTool, word: &String) -> bool {
    judged.server.vocabulary.has(word) || judged.server.words.contains(word)
}

fn knows_prefix(a: &JudgedTool, b: &JudgedTool) -> bool {
    // On the web a prefix is a provider or a kind of result, and any search may mention images in passing.
    let says = |prefix| match a.generic_system {
        Some(GenericSystem::Web) => {
            b.prefix.as_ref() == Some(prefix) || b.profile.proper_nouns.contains(prefix)
        }
        _ => b.profile.mentions.has(prefix),
    };
    a.prefix.as_ref().is_none_or(|prefix| says(prefix) || b.server.words.contains(prefix))
}

/// Whether each opens with a proper noun that the other never uses.
fn products_differ(a: &JudgedTool, b: &JudgedTool) -> bool {
    let lacks = |a: &JudgedTool, b: &JudgedTool| {
        a.profile
            .proper_nouns
            .iter()
            .any(|noun| !b.profile.mentions.has(noun) && !b.server.words.contains(noun))
    };
    lacks(a, b) && lacks(b, a)
}

/// Whether `a` opens with a proper noun, or a name of its system, that `b`'s server never uses.
fn is_foreign(a: &JudgedTool, b: &JudgedTool) -> bool {
    a.names().chain(&a.profile.proper_nouns).any(|name| a.profile.opening.has(name) && !knows(b, name))
}

/// A name of `a`'s system that is also `b`'s. A server with no name of its own goes by what the tool says.
fn shared_name<'s>(a: &'s JudgedTool, b: &JudgedTool) -> Option<&'s str> {
    let nameless = b.names().next().is_none();
    let goes_by = |name: &&String| {
        b.names().any(|other| other == *name)
            || b.server.words.contains(name)
            || (nameless && b.profile.proper_nouns.contains(name))
    };
    // Products of one maker share a word, and differ in another.
    let shared = a.names().filter(goes_by).max_by_key(|name| a.server.proper_nouns.has(name));
    let knows_all = |a: &JudgedTool, b: &JudgedTool| a.names().all(|name| knows(b, name));
    shared.filter(|_| knows_all(a, b) && knows_all(b, a)).map(String::as_str)
}
