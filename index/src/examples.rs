//! Queries that a tool is known to answer. They are laid over an index, so a new one needs no rebuild.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolcrib_catalog::{Catalog, text};

use crate::embedding::{Embeddings, ModelError, VectorCache, Vectors, weighted_mean};
use crate::lexical::{Query, WordScores};
use crate::phrases::{GroupTerms, Link, PhraseGroups, group_vector};
use crate::{analysis, query_text};

/// Only the last so many of a tool's examples count.
const EXAMPLES_A_TOOL: usize = 8;
const MAX_CHARS: usize = 1_000;
/// Examples are written as requests are, so they are a little nearer to any request than a definition is. This takes
/// that back, for the sake of tools that have none.
const DISTANCE: f32 = 0.08;

/// A query, and a tool that answers it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    /// The tool's id, or a name that only it has.
    pub id: String,
    /// What was asked for.
    pub query: String,
}

#[derive(Default)]
pub(crate) struct ExampleIndex {
    /// The tools that have examples, in their order, each with its queries.
    tools: Vec<(usize, Vec<String>)>,
    /// With a group for each of those tools.
    terms: GroupTerms,
}

impl ExampleIndex {
    /// Those of tools that the catalog lacks are left out, and a pruned tool's go to its replacement.
    pub(crate) fn new<'a>(
        catalog: &Catalog,
        examples: impl DoubleEndedIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let mut queries = BTreeMap::<usize, Vec<String>>::new();
        for (id, query) in examples.rev() {
            let id = catalog.replacement(id).map_or(id, |tool| tool.id());
            let Some(known) = catalog.position(id).map(|tool| queries.entry(tool).or_default()) else {
                continue;
            };
            let query = text::clip(query, MAX_CHARS);
            if known.len() < EXAMPLES_A_TOOL && !known.contains(&query) {
                known.push(query);
            }
        }
        let terms =
            GroupTerms::new(queries.values().map(|queries| queries.iter().map(String::as_str).collect()));
        Self { tools: queries.into_iter().collect(), terms }
    }

    /// The same for a part of `whole`, and the place in [`Self::all`] of each example that it keeps.
    pub(crate) fn subset(&self, whole: &Catalog, part: &Catalog) -> (Self, Vec<usize>) {
        let all = self.all().map(|(tool, query, _)| (whole.tools()[tool].id(), query.as_str())).enumerate();
        let (places, kept): (_, Vec<_>) =
            all.filter(|(_, (id, _))| part.get(id).is_some_and(|tool| tool.id() == *id)).unzip();
        // `new` takes the later first.
        (Self::new(part, kept.into_iter().rev()), places)
    }

    pub(crate) fn of(&self, tool: usize) -> &[String] {
        self.tools.binary_search_by_key(&tool, |&(tool, _)| tool).map_or(&[], |at| &self.tools[at].1)
    }

    /// Each example's tool, its query, and all the queries of that tool.
    fn all(&self) -> impl Iterator<Item = (usize, &String, &[String])> {
        self.tools
            .iter()
            .flat_map(|(tool, queries)| queries.iter().map(move |query| (*tool, query, &queries[..])))
    }

    /// The examples' words are no longer unknown.
    pub(crate) fn recognise(&self, query: &mut Query) {
        query
            .unknown
            .retain(|word| self.tools.is_empty() || self.terms.holders(&analysis::stem(word)).len() == 0);
    }

    /// Scores the examples' words as one more field of each tool.
    pub(crate) fn add_to(&self, scores: &mut [WordScores], query: &Query, weight: f32) {
        for term in &query.terms {
            let holders = self.terms.holders(&term.text);
            let most = weight * term.most_with(holders.len(), scores.len());
            holders.for_each(|(group, strength)| scores[self.tools[group].0].bm25f += most * strength);
        }
    }

    /// A vector for each example, between its own and those of its tool's others. Learned examples have little in
    /// common, so one vector for them all would be near to none.
    pub(crate) fn embed(
        &self,
        embeddings: &Embeddings,
        cache: Option<&mut VectorCache>,
    ) -> Result<Option<Vectors>, ModelError> {
        let queries: Vec<_> = self.all().map(|(_, query, _)| query).collect();
        let go_on = |_, _| ControlFlow::Continue(());
        // Requests reach the model whole or as their key words, so an example is read both ways.
        let passages =
            |&query: &&String| vec![(query.clone(), 1.0), (query_text::key_words(query).join(" "), 1.0)];
        let embedded = Vectors::embed_all(&queries, passages, &embeddings.model, cache, &go_on)?;
        let Some(embedded) = embedded.filter(|_| !queries.is_empty()) else { return Ok(None) };
        let mut rows = Vec::new();
        for (tool, queries) in &self.tools {
            let places = rows.len()..rows.len() + queries.len();
            rows.extend(places.clone().map(|at| (*tool, at, places.clone())));
        }
        let vector = |(tool, at, siblings): (usize, usize, Range<usize>)| {
            let all = weighted_mean(siblings.map(|sibling| (embedded.get(sibling), 1.0)));
            group_vector(
                weighted_mean([(embedded.get(at), 1.0), (all, 1.0)]),
                embeddings.of_definitions.get(tool),
            )
        };
        Ok(Some(Vectors::new(embeddings.model.dimensions(), rows.into_iter().map(vector))))
    }

    /// A group for each example, given what [`Self::embed`] made.
    pub(crate) fn groups(&self, vectors: Vectors) -> PhraseGroups {
        let texts = self.all().map(|(_, query, all)| all.iter().chain([query]).map(String::as_str).collect());
        let link =
            |(group, (tool, ..)): (u32, (usize, _, _))| Link { group, tool: tool as u32, distance: DISTANCE };
        PhraseGroups::new(
            vectors,
            Arc::new(GroupTerms::new(texts)),
            (0..).zip(self.all()).map(link).collect(),
        )
    }
}
