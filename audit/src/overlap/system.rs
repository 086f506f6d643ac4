//! Whether two tools work on the same system. No product is known by name: the catalog has to say.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use toolcrib_catalog::text;

use super::commons::Commons;
use super::subject::Subject;

/// Descriptions this alike were copied, or say the same.
pub(super) const COPIED: f32 = 0.8;
/// Descriptions that share this much are about the same thing.
pub(super) const AGREE: f32 = 0.5;
/// A first sentence of this many terms is not written twice by chance.
const LONG_OPENING: usize = 5;
/// Servers with this many copied tools have one origin.
const KIN_TOOLS: usize = 3;

/// The evidence that two tools share a system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Link<'a> {
    Server,
    /// A proper noun that both go by.
    Product(&'a str),
    /// A common noun that both go by, which two different services might.
    Topic(&'a str),
    Commons(Commons),
    /// Their servers have this many tools that are copies.
    Kin(usize),
    /// One definition is a copy of the other.
    Copy,
}

impl Link<'_> {
    pub(super) fn reason(self) -> String {
        match self {
            Self::Server => "one server has both definitions".to_owned(),
            Self::Product(name) | Self::Topic(name) => format!("both work on {}", text::quoted(name)),
            Self::Commons(commons) => commons.reason().to_owned(),
            Self::Kin(count) => format!("their servers define {count} tools almost alike"),
            Self::Copy => {
                "one definition is all but a copy of the other, and names no other system".to_owned()
            }
        }
    }
}

/// How many tools each two servers define almost alike.
pub(super) struct Kinship<'a>(HashMap<[&'a str; 2], usize>);

impl<'a> Kinship<'a> {
    pub(super) fn count(subjects: &[Subject<'a>], candidates: &[(u32, u32)]) -> Self {
        let mut seen = HashSet::new();
        let mut counts = HashMap::new();
        let pairs = candidates.par_iter().map(|&(a, b)| (&subjects[a as usize], &subjects[b as usize]));
        let copies: Vec<_> = pairs.filter(|(a, b)| a.job == b.job && is_copy(a, b)).collect();
        for (a, b) in copies {
            if seen.insert((servers(a, b), &a.job)) {
                *counts.entry(servers(a, b)).or_default() += 1;
            }
        }
        Self(counts)
    }

    /// Why `a` and `b` work on one system; nothing if they do not, or if the catalog does not show it.
    pub(super) fn link<'s>(&self, a: &'s Subject<'a>, b: &'s Subject<'a>) -> Option<Link<'s>> {
        if a.shares_server(b) {
            return (a.prefix == b.prefix && !products_differ(a, b)).then_some(Link::Server);
        }
        if a.is_version_of(b) || b.is_version_of(a) {
            return Some(Link::Server);
        }
        let commons = a.commons.filter(|_| a.commons == b.commons);
        if !(knows_prefix(a, b) && knows_prefix(b, a)) {
            return None;
        }
        if let Some(commons @ (Commons::Browser | Commons::Web)) = commons {
            return Some(Link::Commons(commons));
        }
        if products_differ(a, b) {
            return None;
        }
        if let Some(name) = shared_name(a, b).or_else(|| shared_name(b, a)) {
            let proper = a.server.proper_nouns.has(name) && b.server.proper_nouns.has(name);
            if proper {
                return Some(Link::Product(name));
            }
            if a.server.words == b.server.words || a.profile.likeness(b.profile) >= AGREE {
                return Some(Link::Topic(name));
            }
        }
        let is_nameless = |subject: &Subject| subject.names().next().is_none();
        if (is_nameless(a) || is_nameless(b)) && !is_foreign(a, b) && !is_foreign(b, a) {
            match self.0.get(&servers(a, b)) {
                Some(&count) if count >= KIN_TOOLS => return Some(Link::Kin(count)),
                _ if is_copy(a, b) => return Some(Link::Copy),
                _ => {}
            }
        }
        commons.map(Link::Commons)
    }
}

fn servers<'a>(a: &Subject<'a>, b: &Subject<'a>) -> [&'a str; 2] {
    let (a, b) = (a.profile.tool.server(), b.profile.tool.server());
    [a.min(b), a.max(b)]
}

fn is_copy(a: &Subject, b: &Subject) -> bool {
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

fn knows(subject: &Subject, word: &String) -> bool {
    subject.server.vocabulary.has(word) || subject.server.words.contains(word)
}

fn knows_prefix(a: &Subject, b: &Subject) -> bool {
    // On the web a prefix is a provider or a kind of result, and any search may mention images in passing.
    let says = |prefix| match a.commons {
        Some(Commons::Web) => b.prefix.as_ref() == Some(prefix) || b.profile.proper_nouns.contains(prefix),
        _ => b.profile.mentions.has(prefix),
    };
    a.prefix.as_ref().is_none_or(|prefix| says(prefix) || b.server.words.contains(prefix))
}

/// Whether each opens with a proper noun that the other never uses.
fn products_differ(a: &Subject, b: &Subject) -> bool {
    let lacks = |a: &Subject, b: &Subject| {
        a.profile
            .proper_nouns
            .iter()
            .any(|noun| !b.profile.mentions.has(noun) && !b.server.words.contains(noun))
    };
    lacks(a, b) && lacks(b, a)
}

/// Whether `a` opens with a proper noun, or a name of its system, that `b`'s server never uses.
fn is_foreign(a: &Subject, b: &Subject) -> bool {
    a.names().chain(&a.profile.proper_nouns).any(|name| a.profile.opening.has(name) && !knows(b, name))
}

/// A name of `a`'s system that is also `b`'s. A server with no name of its own goes by what the tool says.
fn shared_name<'s>(a: &'s Subject, b: &Subject) -> Option<&'s str> {
    let nameless = b.names().next().is_none();
    let goes_by = |name: &&String| {
        b.names().any(|other| other == *name)
            || b.server.words.contains(name)
            || (nameless && b.profile.proper_nouns.contains(name))
    };
    // Products of one maker share a word, and differ in another.
    let shared = a.names().filter(goes_by).max_by_key(|name| a.server.proper_nouns.has(name));
    let knows_all = |a: &Subject, b: &Subject| a.names().all(|name| knows(b, name));
    shared.filter(|_| knows_all(a, b) && knows_all(b, a)).map(String::as_str)
}
