//! Which tools can stand in for which. Identical tools are one class, so that 5,000 copies cost 5,000 steps.

use std::collections::HashMap;

use rayon::prelude::*;
use toolcrib_catalog::Catalog;

use super::argument_gaps::{self, Gap};
use crate::overlap::{Overlaps, Pair, Relation};

/// The judge's findings as a graph of classes. A class is known by the position of one of its members.
pub(super) struct CoverageGraph {
    pub pairs: Vec<Pair>,
    pub stateful: Vec<bool>,
    class: Vec<usize>,
    /// For each class, the other classes that do its job, and the pair that says so.
    covers: Vec<Vec<(usize, usize)>>,
    known: HashMap<(usize, usize), usize>,
    /// For a class and one that does its job: the arguments of the first that the second does not take.
    gaps: HashMap<(usize, usize), Vec<Gap>>,
}

impl CoverageGraph {
    pub fn new(catalog: &Catalog, pairs: Vec<Pair>, clones: &[Vec<usize>], stateful: Vec<bool>) -> Self {
        let mut class: Vec<_> = (0..stateful.len()).collect();
        for members in clones {
            members.iter().for_each(|&member| class[member] = members[0]);
        }
        let covers = vec![Vec::new(); class.len()];
        let known = HashMap::with_capacity(pairs.len());
        let mut coverage = Self {
            pairs: Vec::with_capacity(pairs.len()),
            stateful,
            class,
            covers,
            known,
            gaps: HashMap::new(),
        };
        for pair in pairs {
            coverage.add(pair);
        }
        coverage.compare_arguments(catalog);
        coverage
    }

    /// Takes the confident overlaps of a later round on the tools at `positions`. False if none is news.
    pub fn learn(&mut self, catalog: &Catalog, again: Overlaps, positions: &[usize], threshold: f32) -> bool {
        let copies = again.clones.iter().flat_map(|members| {
            members.iter().skip(1).map(|&member| Pair { a: members[0], b: member, ..identical() })
        });
        let mut learnt = false;
        for pair in again.pairs.into_iter().chain(copies) {
            if pair.relation != Relation::Analog && pair.confidence >= threshold {
                learnt |= self.add(Pair { a: positions[pair.a], b: positions[pair.b], ..pair });
            }
        }
        self.compare_arguments(catalog);
        learnt
    }

    /// Finds the gaps of the overlaps that are new. The members of a class have one schema.
    fn compare_arguments(&mut self, catalog: &Catalog) {
        let tools = catalog.tools();
        let compare = |(class, covers): (usize, &Vec<(usize, usize)>)| {
            let new = covers.iter().filter(|&&(other, _)| !self.gaps.contains_key(&(class, other)));
            let gaps = new.map(|&(other, pair)| {
                let relation = Some(self.pairs[pair].relation);
                ((class, other), argument_gaps::between(&tools[class], &tools[other], relation))
            });
            gaps.collect::<Vec<_>>()
        };
        let found: Vec<_> = self.covers.par_iter().enumerate().flat_map_iter(compare).collect();
        self.gaps.extend(found);
    }

    /// The arguments of `tool` that `other`, which covers it, does not take.
    pub fn gaps(&self, tool: usize, other: usize) -> &[Gap] {
        self.gaps.get(&(self.class[tool], self.class[other])).map_or(&[], Vec::as_slice)
    }

    /// Of two verdicts on one pair the more confident stands. An analog yields to any overlap, which a
    /// second run on the output would otherwise find and drop.
    fn add(&mut self, pair: Pair) -> bool {
        let (a, b) = (self.class[pair.a], self.class[pair.b]);
        if a == b {
            return false;
        }
        let at = *self.known.entry((a.min(b), a.max(b))).or_insert(self.pairs.len());
        let stands = |old: &Pair| old.relation != Relation::Analog && old.confidence >= pair.confidence;
        if self.pairs.get(at).is_some_and(stands) {
            return false;
        }
        if at < self.pairs.len() {
            [a, b].into_iter().for_each(|class| self.covers[class].retain(|&(_, pair)| pair != at));
        }
        match pair.relation {
            _ if pair.access_differs => {}
            Relation::Duplicate => {
                self.covers[a].push((b, at));
                self.covers[b].push((a, at));
            }
            Relation::Subsumed => self.covers[a].push((b, at)),
            Relation::Analog => {}
        }
        match self.pairs.get_mut(at) {
            Some(old) => *old = pair,
            None => self.pairs.push(pair),
        }
        true
    }

    pub fn class(&self, tool: usize) -> usize {
        self.class[tool]
    }

    /// The classes that do the job of `tool` with at least this confidence, its own first.
    pub fn covering(&self, tool: usize, least: f32) -> impl Iterator<Item = (usize, f32)> {
        let others =
            self.covers[self.class[tool]].iter().map(|&(class, at)| (class, self.pairs[at].confidence));
        std::iter::once((self.class[tool], 1.0)).chain(others.filter(move |&(_, sure)| sure >= least))
    }

    /// What the judge says of two tools, with `a` the one that can go if it is subsumed.
    pub fn verdict(&self, a: usize, b: usize) -> Option<Pair> {
        let (first, second) = (self.class[a], self.class[b]);
        if first == second {
            return Some(Pair { a, b, ..identical() });
        }
        let pair = &self.pairs[*self.known.get(&(first.min(second), first.max(second)))?];
        let (a, b) = if self.class[pair.a] == first { (a, b) } else { (b, a) };
        Some(Pair { a, b, ..pair.clone() })
    }

    /// For each class, the length of the longest run of tools above it that each do more or take more arguments.
    pub fn depths(&self, least: f32) -> Vec<usize> {
        let (mut waiting, mut below) = (vec![0; self.class.len()], HashMap::<_, Vec<_>>::new());
        for (class, covers) in self.covers.iter().enumerate() {
            for &(other, pair) in covers.iter().filter(|&&(_, pair)| self.pairs[pair].confidence >= least) {
                let takes_more = self.gaps(class, other).is_empty() && !self.gaps(other, class).is_empty();
                if takes_more || self.pairs[pair].relation == Relation::Subsumed {
                    waiting[class] += 1;
                    below.entry(other).or_default().push(class);
                }
            }
        }
        let mut depths = vec![0; waiting.len()];
        let mut ready: Vec<_> = (0..waiting.len()).filter(|&class| waiting[class] == 0).collect();
        while let Some(class) = ready.pop() {
            for lower in below.remove(&class).unwrap_or_default() {
                depths[lower] = depths[lower].max(depths[class] + 1);
                waiting[lower] -= 1;
                ready.extend((waiting[lower] == 0).then_some(lower));
            }
        }
        depths
    }
}

fn identical() -> Pair {
    let reasons = vec!["the definitions are identical".to_owned()];
    Pair {
        a: 0,
        b: 0,
        relation: Relation::Duplicate,
        confidence: 1.0,
        reasons,
        confusable: false,
        access_differs: false,
    }
}
