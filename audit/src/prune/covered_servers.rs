//! Servers that another server mostly covers. Removing one is the decision that users really make.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use super::argument_gaps::{self, Gap};
use super::drop_decisions::DropDecisions;
use super::keep_priority::Protection;

/// How many of a tool's identical copies put their servers forward. More would make the search quadratic.
const COPIES_TRIED: usize = 4;

/// A server of whose tools others have more than half. All such servers can be removed together, and with the drops.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct CoveredServer {
    /// Its name.
    pub server: String,
    /// The servers that take over its jobs, the one that takes most first.
    pub by: Vec<String>,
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
    /// The names of those that it covers only under the threshold, or with other required parameters, defaults or units.
    pub unsure: Vec<String>,
    /// As `tool.parameter`, those of covered tools that their cover lacks or takes fewer values of.
    pub lost_parameters: Vec<String>,
    /// Whether `by` is one server with just the same definitions, as another instance would have.
    pub identical: bool,
}

/// A kept tool of another server that does a tool's job.
#[derive(Clone, Copy)]
struct Substitute {
    tool: usize,
    sure: bool,
}

/// A server's tools, each with its substitute if it has one.
struct ServerRemoval<'a> {
    server: &'a str,
    own: &'a [usize],
    substitutes: Vec<Option<Substitute>>,
}

/// Those with no tool to lose first, then the dearest. `members` are those of each class, kept ones first.
pub(super) fn find(
    decisions: &DropDecisions,
    members: &[Vec<usize>],
    tokens: &[usize],
) -> Vec<CoveredServer> {
    let server = |tool: usize| decisions.catalog.tools()[tool].server();
    let across = decisions.drops().filter(|&(tool, replacement)| server(tool) != server(replacement));
    let mut needed: HashSet<_> = across.map(|(_, replacement)| server(replacement)).collect();
    let is_protected =
        |own: &[usize]| own.iter().any(|&tool| decisions.priorities[tool].protection == Protection::Keep);
    let free = decisions.catalog.servers().filter(|(name, own)| !needed.contains(name) && !is_protected(own));
    let mut removals: Vec<_> = (Vec::from_iter(free).into_par_iter())
        .map(|(server, own)| ServerRemoval { server, own, substitutes: substitutes(decisions, members, own) })
        .filter(|removal| 2 * removal.lost() < removal.own.len())
        .collect();
    // Of two servers that cover each other, the one with less to lose is the one to remove.
    removals.sort_by_cached_key(|removal| {
        (removal.lost(), Reverse(decisions.priorities[removal.own[0]].of_server()))
    });
    let mut gone = HashSet::new();
    removals.retain(|removal| {
        let by = removal.substitutes.iter().flatten().map(|substitute| server(substitute.tool));
        let goes = !needed.contains(removal.server) && by.clone().all(|name| !gone.contains(name));
        if goes {
            gone.insert(removal.server);
            needed.extend(by);
        }
        goes
    });
    let mut servers: Vec<_> =
        removals.par_iter().map(|removal| removal.describe(decisions, tokens)).collect();
    servers.sort_by_cached_key(|entry| (!entry.lost.is_empty(), Reverse(entry.tokens), entry.server.clone()));
    servers
}

/// A drop's substitute is its replacement. The other tools' are all on the one server that covers the most.
fn substitutes(decisions: &DropDecisions, members: &[Vec<usize>], own: &[usize]) -> Vec<Option<Substitute>> {
    let server = |tool: usize| decisions.catalog.tools()[tool].server();
    let replacement =
        |tool: usize| decisions.replacements[tool].filter(|&other| server(other) != server(tool));
    let offers = |&tool: &usize| -> Vec<Substitute> {
        if let Some(other) = replacement(tool) {
            return vec![Substitute { tool: other, sure: true }];
        }
        let offers = decisions.coverage.covering(tool, 0.0).flat_map(|(class, confidence)| {
            let sure = confidence >= decisions.threshold;
            members[class].iter().take(COPIES_TRIED).map(move |&tool| Substitute { tool, sure })
        });
        let fits = |other: usize| {
            decisions.is_kept(other)
                && server(other) != server(tool)
                && decisions.reason_to_keep(tool, other).is_none()
        };
        let mut offers: Vec<_> = offers.filter(|substitute| fits(substitute.tool)).collect();
        offers.sort_by_key(|substitute| {
            (server(substitute.tool), !substitute.sure, &decisions.priorities[substitute.tool])
        });
        offers.dedup_by_key(|substitute| server(substitute.tool));
        offers
    };
    let offers: Vec<_> = own.iter().map(offers).collect();
    let mut votes = BTreeMap::new();
    for substitute in offers.iter().flatten() {
        votes.entry(server(substitute.tool)).or_insert((0, substitute.tool)).0 += 1;
    }
    let best = votes
        .into_values()
        .min_by_key(|&(count, tool)| (Reverse(count), decisions.priorities[tool].of_server()));
    let by = best.map(|(_, tool)| server(tool));
    let substitute = |(&tool, offers): (&usize, Vec<Substitute>)| {
        offers
            .into_iter()
            .find(|substitute| replacement(tool).is_some() || Some(server(substitute.tool)) == by)
    };
    own.iter().zip(offers).map(substitute).collect()
}

impl ServerRemoval<'_> {
    fn lost(&self) -> usize {
        self.substitutes.iter().filter(|substitute| substitute.is_none()).count()
    }

    fn describe(&self, decisions: &DropDecisions, tokens: &[usize]) -> CoveredServer {
        let (tools, own) = (decisions.catalog.tools(), self.own);
        let [mut lost, mut unsure, mut parameters] = [(); 3].map(|()| BTreeSet::new());
        let (mut shares, mut copies) = (BTreeMap::<_, usize>::new(), 0);
        for (&tool, substitute) in own.iter().zip(&self.substitutes) {
            let name = tools[tool].name();
            let Some(substitute) = substitute else {
                lost.insert(name.to_owned());
                continue;
            };
            *shares.entry(tools[substitute.tool].server()).or_default() += 1;
            let relation = decisions.coverage.verdict(tool, substitute.tool).map(|pair| pair.relation);
            let gaps = argument_gaps::between(&tools[tool], &tools[substitute.tool], relation);
            let is_called_otherwise = gaps.iter().any(|gap| gap.lost_parameter().is_none());
            unsure.extend((!substitute.sure || is_called_otherwise).then(|| name.to_owned()));
            if decisions.coverage.class(tool) == decisions.coverage.class(substitute.tool) {
                copies += 1;
            } else {
                let missing = gaps.iter().filter_map(Gap::lost_parameter);
                parameters.extend(missing.map(|parameter| format!("{name}.{parameter}")));
            }
        }
        let mut by: Vec<_> = shares.keys().map(|&name| name.to_owned()).collect();
        by.sort_by_key(|name| Reverse(shares[name.as_str()]));
        let is_as_large =
            |name: &str| decisions.catalog.server(name).is_ok_and(|theirs| theirs.len() == own.len());
        CoveredServer {
            server: self.server.to_owned(),
            identical: copies == own.len() && matches!(&by[..], [only] if is_as_large(only)),
            by,
            tool_count: own.len(),
            covered: own.len() - self.lost(),
            dropped: own.iter().filter(|&&tool| !decisions.is_kept(tool)).count(),
            tokens: own.iter().map(|&tool| tokens[tool]).sum(),
            lost: Vec::from_iter(lost),
            unsure: Vec::from_iter(unsure),
            lost_parameters: Vec::from_iter(parameters),
        }
    }
}
