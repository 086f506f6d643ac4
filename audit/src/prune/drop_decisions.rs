//! Choosing what to drop.
//!
//! Tools are visited from the highest priority to the lowest, and each is kept unless a kept tool covers it. So no
//! drop rests on another drop. Broader tools come first, so no kept tool is left that could go too.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;
use toolcrib_catalog::Catalog;

use super::coverage::CoverageGraph;
use super::keep_priority::{KeepPriority, Protection};
use super::options::Options;

pub(super) struct DropDecisions<'a> {
    pub catalog: &'a Catalog,
    pub coverage: &'a CoverageGraph,
    pub priorities: Vec<KeepPriority<'a>>,
    /// For each tool that is dropped, the kept tool that does its job.
    pub replacements: Vec<Option<usize>>,
    /// The members of each class that were kept when visited, best first.
    kept: Vec<Vec<usize>>,
    pub threshold: f32,
}

/// Why a tool stays although a kept tool covers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeepReason {
    /// It matches `--keep`.
    Keep,
    /// The plan keeps it, or relies on it.
    Plan,
    /// Its server is preferred to the other's.
    Preferred,
    /// Its server is one of several instances, such as staging and production.
    Instance,
    /// The other is deprecated.
    Deprecated,
    /// The other has no schema.
    NoSchema,
    /// It is marked read-only, and the other is not.
    ReadOnly,
    /// One is marked destructive, and the other as not destructive.
    Destructive,
    /// The other does not take all of its arguments.
    Arguments,
    /// One of the two works on its own server's state, so it goes only with its whole server.
    Stateful,
    /// The other is covered in its turn, so a drop could end in a chain.
    Chain,
}

impl<'a> DropDecisions<'a> {
    /// `planned` are drops that are already decided, and `tokens` is the tax of each tool.
    pub fn new(
        catalog: &'a Catalog,
        coverage: &'a CoverageGraph,
        options: &Options,
        tokens: &[usize],
        planned: &[(usize, usize)],
    ) -> Self {
        let protected = planned.iter().map(|&(_, replacement)| replacement).chain(options.plan.kept(catalog));
        let count = catalog.tools().len();
        let mut decisions = Self {
            catalog,
            coverage,
            priorities: KeepPriority::all(catalog, coverage, options, tokens, &protected.collect()),
            replacements: vec![None; count],
            kept: vec![Vec::new(); count],
            threshold: options.threshold,
        };
        for &(tool, replacement) in planned {
            decisions.replacements[tool] = Some(replacement);
        }
        let mut order: Vec<_> = (0..count).filter(|&tool| decisions.is_kept(tool)).collect();
        order.par_sort_unstable_by_key(|&tool| &decisions.priorities[tool]);
        for &tool in &order {
            match decisions.lone_replacement(tool) {
                Some(replacement) => decisions.replacements[tool] = Some(replacement),
                None => decisions.kept[coverage.class(tool)].push(tool),
            }
        }
        // A tool that was kept later may be a closer match than any at the time.
        for &tool in &order {
            if !decisions.is_kept(tool) {
                decisions.replacements[tool] = decisions.lone_replacement(tool);
            }
        }
        decisions.drop_whole_servers(planned);
        decisions
    }

    pub fn is_kept(&self, tool: usize) -> bool {
        self.replacements[tool].is_none()
    }

    /// Each dropped tool and its replacement.
    pub fn drops(&self) -> impl Iterator<Item = (usize, usize)> {
        self.replacements.iter().enumerate().filter_map(|(tool, replacement)| Some((tool, (*replacement)?)))
    }

    /// If `tool` is kept although a kept tool covers it: that tool, and why.
    pub fn kept_though_covered(&self, tool: usize) -> Option<(usize, KeepReason)> {
        let outranks = |other: usize| self.priorities[other] < self.priorities[tool];
        // Of two duplicates, only the one that would have gone is held.
        let broader = |other| self.coverage.covering(other, 0.0).all(|(c, _)| c != self.coverage.class(tool));
        let first = |(class, _): (usize, f32)| self.kept_in(class).next();
        let covers = self.coverage.covering(tool, self.threshold).filter_map(first);
        let covers = covers.filter(|&other| self.is_kept(tool) && (outranks(other) || broader(other)));
        let other = covers.min_by_key(|&other| &self.priorities[other])?;
        let stateful = [tool, other].iter().any(|&either| self.coverage.stateful[either]);
        let otherwise = if stateful { KeepReason::Stateful } else { KeepReason::Chain };
        Some((other, self.reason_not_to_drop(tool, other).unwrap_or(otherwise)))
    }

    fn kept_in(&self, class: usize) -> impl Iterator<Item = usize> {
        self.kept[class].iter().copied().filter(|&tool| self.is_kept(tool))
    }

    /// What speaks against `tool` giving way to `replacement`, however well that covers it.
    pub fn reason_to_keep(&self, tool: usize, replacement: usize) -> Option<KeepReason> {
        let (ours, theirs) = (&self.priorities[tool], &self.priorities[replacement]);
        match ours.protection {
            Protection::Keep => Some(KeepReason::Keep),
            Protection::Plan => Some(KeepReason::Plan),
            Protection::None if ours.preference < theirs.preference => Some(KeepReason::Preferred),
            Protection::None if !ours.yields_to_server_of(theirs) => Some(KeepReason::Instance),
            Protection::None if theirs.deprecated && !ours.deprecated => Some(KeepReason::Deprecated),
            Protection::None if theirs.no_schema && !ours.no_schema => Some(KeepReason::NoSchema),
            Protection::None if ours.read_only.0 && !theirs.read_only.0 => Some(KeepReason::ReadOnly),
            Protection::None => self.differ_in_harm(tool, replacement).then_some(KeepReason::Destructive),
        }
    }

    /// What speaks against dropping `tool` for `replacement`, which covers it.
    fn reason_not_to_drop(&self, tool: usize, replacement: usize) -> Option<KeepReason> {
        let has_gaps = !self.coverage.gaps(tool, replacement).is_empty();
        self.reason_to_keep(tool, replacement).or(has_gaps.then_some(KeepReason::Arguments))
    }

    /// A broader tool may be destructive in its other jobs, but that makes it no safe stand-in.
    fn differ_in_harm(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|tool| {
            let hints = self.catalog.tools()[tool].hints();
            hints.destructive.filter(|_| hints.read_only != Some(true))
        });
        a.zip(b).is_some_and(|(a, b)| a != b)
    }

    /// The kept tool that covers `tool` most surely, among those that `fit`.
    fn replacement(&self, tool: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
        if self.priorities[tool].protection != Protection::None {
            return None;
        }
        let allowed =
            |&other: &usize| other != tool && fits(other) && self.reason_not_to_drop(tool, other).is_none();
        let best = |(class, sure): (usize, f32)| Some((self.kept_in(class).find(allowed)?, sure));
        let candidates = self.coverage.covering(tool, self.threshold).filter_map(best);
        let by_priority = |a: usize, b: usize| self.priorities[a].cmp(&self.priorities[b]);
        candidates.min_by(|a, b| b.1.total_cmp(&a.1).then_with(|| by_priority(a.0, b.0))).map(|best| best.0)
    }

    /// A replacement for a tool that goes while its server stays.
    fn lone_replacement(&self, tool: usize) -> Option<usize> {
        let stateless = |tool: usize| !self.coverage.stateful[tool];
        stateless(tool).then(|| self.replacement(tool, stateless))?
    }

    /// Drops each server whose remaining tools one other server covers. This is how stateful tools go.
    fn drop_whole_servers(&mut self, planned: &[(usize, usize)]) {
        let mut dependants = HashMap::<usize, Vec<usize>>::new();
        let planned: HashMap<_, _> = planned.iter().copied().collect();
        for (tool, replacement) in self.drops().filter(|(tool, _)| !planned.contains_key(tool)) {
            dependants.entry(replacement).or_default().push(tool);
        }
        let mut servers: Vec<_> = self.catalog.servers().map(|(_, tools)| tools).collect();
        servers.sort_by_key(|tools| self.priorities[tools[0]].of_server());
        let mut gone = HashSet::<usize>::new();
        for &tools in servers.iter().rev() {
            let left = self.kept_of(tools);
            let resting = left.iter().filter_map(|tool| dependants.get(tool)).flatten();
            let moving: Vec<_> = left.iter().chain(resting).copied().collect();
            for (tool, replacement) in self.move_to_one_server(&moving).unwrap_or_default() {
                self.replacements[tool] = Some(replacement);
                dependants.entry(replacement).or_default().push(tool);
            }
            if self.kept_of(tools).is_empty() {
                gone.extend(tools);
            }
        }
        // Where only the drops that rest on a server keep it, a second run would drop it and make a chain.
        let covered = servers.iter().map(|tools| self.kept_of(tools));
        let covered = covered.filter(|left| self.move_to_one_server(left).is_some()).flatten();
        let resting: Vec<_> = covered.filter_map(|tool| dependants.remove(&tool)).flatten().collect();
        for tool in resting.into_iter().filter(|tool| !gone.contains(tool)) {
            self.replacements[tool] = None;
        }
    }

    fn kept_of(&self, tools: &[usize]) -> Vec<usize> {
        tools.iter().copied().filter(|&tool| self.is_kept(tool)).collect()
    }

    /// Replacements for all of `tools` on one server, which is not that of the first.
    fn move_to_one_server(&self, tools: &[usize]) -> Option<Vec<(usize, usize)>> {
        let server = |tool: usize| self.catalog.tools()[tool].server();
        let leaving = server(*tools.first()?);
        let elsewhere = |&tool: &usize| self.replacement(tool, |other| server(other) != leaving);
        let mut offers = tools.iter().map(elsewhere).collect::<Option<Vec<_>>>()?;
        offers.sort_by_key(|&offer| self.priorities[offer].of_server());
        offers.dedup_by_key(|offer| server(*offer));
        offers.into_iter().find_map(|offer| {
            let there = |other: usize| server(other) == server(offer);
            tools.iter().map(|&tool| Some((tool, self.replacement(tool, there)?))).collect()
        })
    }
}
