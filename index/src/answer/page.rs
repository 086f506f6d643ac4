//! The part of a ranking that one answer covers, and what is said beside its tools.

use toolcrib_catalog::{text, tokens};

use super::request::Request;
use crate::confidence::{Evidence, Match};
use crate::index::Index;
use crate::names::{NameMatch, identifiers};
use crate::rank::{Hit, Ranking};

/// A query of at most so many words has no room for particulars, so a name in it is a service's.
const KEYWORDS: usize = 5;

/// What a style has to write.
pub(super) struct Page<'a> {
    pub(super) index: &'a Index,
    pub(super) request: &'a Request,
    pub(super) ranking: &'a Ranking,
    pub(super) hits: &'a [Hit],
    /// The most entries that it may have.
    pub(super) size: usize,
    pub(super) budget: usize,
}

impl Page<'_> {
    pub(super) fn next_offset(&self, shown: usize) -> Option<usize> {
        Some(self.request.offset + shown).filter(|&next| shown > 0 && next < self.ranking.total)
    }

    /// Says so if the query names a pruned tool whose replacement is on this page.
    pub(super) fn redirection(&self) -> Option<String> {
        let query = self.request.query.trim();
        std::iter::once(query).chain(identifiers(query)).find_map(|name| {
            let replacement = self.index.catalog.replacement(name)?.id();
            let is_shown = self.hits.iter().any(|hit| self.index.tool(hit.tool).id() == replacement);
            is_shown.then(|| {
                text::escaped(&format!("{name} is replaced by {replacement}; its arguments may differ."))
            })
        })
    }

    /// Why the tools of this page may not be what was asked for.
    pub(super) fn caution(&self) -> Option<String> {
        match (self.ranking.verdict, self.ranking.hits.first()?.named) {
            (Match::Weak, _) => {
                let unknown = self.unknown_words().map(|words| format!(" {words}")).unwrap_or_default();
                Some(format!(
                    "Weak match: these are the nearest tools, but none may do what you need.{unknown}"
                ))
            }
            (_, Some(NameMatch::Typo | NameMatch::Prefix)) => {
                Some("No tool has that name. Did you mean one of these?".into())
            }
            _ => self.unknown_words(),
        }
    }

    /// Names the few words that no tool has. One is often a service that is not connected, whose tools have
    /// look-alikes on other servers.
    fn unknown_words(&self) -> Option<String> {
        let Evidence { words, unknown, names, .. } = &self.ranking.evidence;
        let missing = match self.ranking.verdict {
            Match::Strong if *words > KEYWORDS || self.hits.iter().any(|hit| hit.named.is_some()) => {
                return None;
            }
            Match::Strong => names,
            Match::Weak | Match::None => unknown,
        };
        let missing: Vec<_> = missing.iter().map(|word| text::quoted(word)).collect();
        (1..=2).contains(&missing.len()).then(|| format!("No tool mentions {}.", missing.join(" or ")))
    }

    /// Names the servers, so that the agent can tell a bad query from a tool that does not exist.
    pub(super) fn no_match(&self) -> String {
        let servers = self.index.catalog.servers_by_size();
        let advice = match self.request.server {
            _ if servers.is_empty() => return "No tool matches: the catalog is empty.".to_owned(),
            Some(_) => "No tool of that server matches. Leave `server` out, or try other words.",
            None => {
                "No tool matches. If a server below should have one, try its words; if not, there is none."
            }
        };
        let unknown = self.unknown_words().map(|words| format!("\n{words}")).unwrap_or_default();
        let with = |count| {
            format!("{advice}{unknown}\nServers: {}.", text::escaped(&text::some_of(&servers, count)))
        };
        let mut texts = [40, 20, 10, 5, 1].into_iter().map(with);
        texts.find(|text| tokens::count(text) <= self.budget).unwrap_or_else(|| advice.to_owned())
    }
}
