//! Servers that another server mostly covers. Removing one is the decision that users really make.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::choice::Choice;

/// How many of a tool's identical copies put their servers forward. More would make the search quadratic.
const COPIES_TRIED: usize = 4;

/// A server of whose tools another server has more than half.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct CoveredServer {
    /// Its name.
    pub server: String,
    /// The server that covers the most of it.
    pub by: String,
    /// How many tools it has.
    pub tool_count: usize,
    /// How many of them `by` covers, at any confidence.
    pub covered: usize,
    /// How many of them are among the drops.
    pub dropped: usize,
    /// What removing the whole server would save.
    pub tokens: usize,
    /// The names of the tools that `by` does not cover.
    pub lost: Vec<String>,
}

/// Those with nothing to lose first, then the dearest.
pub(super) fn covered(choice: &Choice, members: &[Vec<usize>], tokens: &[usize]) -> Vec<CoveredServer> {
    let (tools, coverage) = (choice.catalog.tools(), choice.coverage);
    let present: HashSet<_> = (0..tools.len()).map(|at| (coverage.class(at), tools[at].server())).collect();
    let classes = |tool: usize| coverage.covering(tool, 0.0).map(|(class, _)| class);
    let mut found = HashMap::new();
    for (server, own) in choice.catalog.servers() {
        let standing = &choice.standings[own[0]];
        let mut votes = HashMap::<&str, (usize, usize)>::new();
        for &tool in own {
            let offers = classes(tool).flat_map(|class| members[class].iter().take(COPIES_TRIED));
            let offers: HashMap<_, _> = offers.map(|&other| (tools[other].server(), other)).collect();
            for (name, other) in offers {
                if name != server && standing.yields_to_server_of(&choice.standings[other]) {
                    votes.entry(name).or_insert((0, other)).0 += 1;
                }
            }
        }
        let rank =
            |&(count, other): &(usize, usize)| (own.len() - count, choice.standings[other].of_server());
        let Some((_, other)) = votes.into_values().min_by_key(rank) else { continue };
        let by = tools[other].server();
        let is_lost = |tool: &&usize| !classes(**tool).any(|class| present.contains(&(class, by)));
        let lost: Vec<_> = own.iter().filter(is_lost).map(|&tool| tools[tool].name().to_owned()).collect();
        if 2 * lost.len() < own.len() {
            let entry = CoveredServer {
                server: server.to_owned(),
                by: by.to_owned(),
                tool_count: own.len(),
                covered: own.len() - lost.len(),
                dropped: own.iter().filter(|&&tool| !choice.is_kept(tool)).count(),
                tokens: own.iter().map(|&tool| tokens[tool]).sum(),
                lost: Vec::from_iter(BTreeSet::from_iter(lost)),
            };
            found.insert(server, (entry, standing.of_server()));
        }
    }
    // Of two servers that cover each other, the one with less to lose is the one to remove.
    let stays = |(ours, rank): &(CoveredServer, _)| {
        found.get(ours.by.as_str()).is_some_and(|(theirs, their_rank)| {
            theirs.by == ours.server && (theirs.lost.len(), rank) < (ours.lost.len(), their_rank)
        })
    };
    let staying: HashSet<_> = found.iter().filter(|(_, entry)| stays(entry)).map(|(&name, _)| name).collect();
    let going = found.into_iter().filter(|(name, _)| !staying.contains(name));
    let mut servers: Vec<_> = going.map(|(_, (entry, _))| entry).collect();
    servers.sort_by_cached_key(|entry| (!entry.lost.is_empty(), Reverse(entry.tokens), entry.server.clone()));
    servers
}
