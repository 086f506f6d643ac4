//! Groups of phrases that lead to tools: the jobs of the phrasebook, and each tool's examples.
//!
//! A group is a second way to reach a tool, which counts only for a query that is nearer to the group than to the
//! tool itself. So it leaves the cosines of other tools as they were.

use std::collections::HashMap;
use std::sync::Arc;

use crate::analysis;
use crate::embedding::{Vectors, weighted_mean};
use crate::lexical::{idf, saturated};
use crate::top::best;

/// Only so many of the nearest groups count for a query.
const NEAR_GROUPS: usize = 128;
/// What the definition weighs in a group's vector, beside all of its phrases.
const DEFINITION_WEIGHT: f32 = 0.5;
/// Fewer groups than this cannot show that a term is common.
const LEAST_GROUPS: usize = 1_000;

/// Groups, each known by its position.
pub(crate) struct PhraseGroups {
    pub(crate) vectors: Vectors,
    terms: Arc<GroupTerms>,
    /// In the order of their groups.
    links: Vec<Link>,
}

/// A group leads to a tool.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) group: u32,
    pub(crate) tool: u32,
    /// What is taken off a query's cosine with the group, for the chance that the tool does something else.
    pub(crate) distance: f32,
}

/// For each term, the groups that have it, and in how many of their texts.
#[derive(Default)]
pub(crate) struct GroupTerms {
    holders: HashMap<String, Vec<(usize, f32)>>,
    groups: usize,
}

/// The groups that are nearest to a query.
pub(crate) struct NearGroups {
    vectors: Vectors,
    /// Their links, each with its group's row in `vectors` and what it adds to the cosine with that row.
    links: Vec<(Link, usize, f32)>,
    /// The nearest and its score, whether or not it leads to a tool.
    pub(crate) nearest: Option<(usize, f32)>,
}

/// The vector of a group, from the mean of its phrases and from what they ask for.
pub(crate) fn group_vector(phrases: Vec<f32>, definition: Vec<f32>) -> Vec<f32> {
    weighted_mean([(phrases, 1.0), (definition, DEFINITION_WEIGHT)])
}

impl PhraseGroups {
    pub(crate) fn new(vectors: Vectors, terms: Arc<GroupTerms>, links: Vec<Link>) -> Self {
        Self { vectors, terms, links }
    }

    /// The same for a catalog of only the tools at these ascending positions.
    pub(crate) fn select(&self, positions: &[usize]) -> Self {
        let moved = |link: &Link| {
            Some(Link { tool: positions.binary_search(&(link.tool as usize)).ok()? as u32, ..*link })
        };
        Self::new(self.vectors.clone(), self.terms.clone(), self.links.iter().filter_map(moved).collect())
    }

    /// A group that is full of the query's `terms` gains `words`, and each distance is multiplied by `scale`.
    pub(crate) fn near(&self, vector: &[f32], terms: &[String], words: f32, scale: f32) -> NearGroups {
        let (mut scores, shares) = (self.vectors.cosines(vector), self.terms.shares(terms));
        scores.iter_mut().zip(&shares).for_each(|(score, share)| *score += words * share);
        let near = best(&scores, NEAR_GROUPS);
        let links = |(row, &group): (usize, &usize)| {
            let from = self.links.partition_point(|link| (link.group as usize) < group);
            let links = self.links[from..].iter().take_while(move |link| link.group as usize == group);
            let for_words = words * shares[group];
            links.map(move |&link| (link, row, for_words - scale * link.distance))
        };
        NearGroups {
            vectors: self.vectors.select(&near),
            links: near.iter().enumerate().flat_map(links).collect(),
            nearest: near.first().map(|&group| (group, scores[group])),
        }
    }
}

impl NearGroups {
    /// Each link, and how near `vector` is to its tool by way of its group.
    pub(crate) fn cosines(&self, vector: &[f32]) -> impl Iterator<Item = (Link, f32)> {
        let cosines = self.vectors.cosines(vector);
        self.links.iter().map(move |&(link, row, added)| (link, cosines[row] + added))
    }
}

impl GroupTerms {
    pub(crate) fn new<'a>(groups: impl Iterator<Item = Vec<&'a str>>) -> Self {
        // Words repeat, and stemming is most of the work.
        let (mut stems, mut table) = (HashMap::<String, String>::new(), Self::default());
        for texts in groups {
            for text in texts {
                let stem = |word| stems.entry(word).or_insert_with_key(|word| analysis::stem(word)).clone();
                let mut terms: Vec<_> = analysis::content_words(text).into_iter().map(stem).collect();
                terms.sort_unstable();
                terms.dedup();
                terms.into_iter().for_each(|term| table.count(term));
            }
            table.groups += 1;
        }
        table
    }

    fn count(&mut self, term: String) {
        let holders = self.holders.entry(term).or_default();
        match holders.last_mut() {
            Some((last, count)) if *last == self.groups => *count += 1.0,
            _ => holders.push((self.groups, 1.0)),
        }
    }

    /// The groups that have `term`, each with a strength from 0 to 1.
    pub(crate) fn holders(&self, term: &str) -> impl ExactSizeIterator<Item = (usize, f32)> {
        let holders = self.holders.get(term).map_or(&[][..], Vec::as_slice);
        holders.iter().map(|&(group, count)| (group, saturated(count)))
    }

    /// How much of `terms` each group has, from 0 to 1. Rare terms count for more.
    fn shares(&self, terms: &[String]) -> Vec<f32> {
        let rarity = |term: &String| idf(self.holders(term).len(), self.groups.max(LEAST_GROUPS));
        let (mut shares, all) = (vec![0.0; self.groups], terms.iter().map(rarity).sum::<f32>());
        for term in terms {
            let most = rarity(term) / all;
            self.holders(term).for_each(|(group, strength)| shares[group] += most * strength);
        }
        shares
    }
}

impl Link {
    pub(crate) fn to_bytes(links: &[Self]) -> Vec<u8> {
        let fields = links.iter().flat_map(|link| [link.group, link.tool, link.distance.to_bits()]);
        fields.flat_map(u32::to_le_bytes).collect()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Vec<Self> {
        let link = |fields: &[[u8; 4]; 3]| {
            let [group, tool, distance] = fields.map(u32::from_le_bytes);
            Self { group, tool, distance: f32::from_bits(distance) }
        };
        bytes.as_chunks().0.as_chunks().0.iter().map(link).collect()
    }
}
