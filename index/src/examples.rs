//! Queries that a tool is known to answer. They are laid over an index, so a new one needs no rebuild.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use toolcrib_catalog::{Catalog, text};

use crate::embedding::{Model, ModelError, Quantised, VectorCache, Vectors, weighted_mean};
use crate::lexical::{Query, WordScores, saturated};
use crate::{analysis, query_text};

/// Only the last so many of a tool's examples count.
const EXAMPLES_A_TOOL: usize = 8;
const MAX_CHARS: usize = 1_000;
/// What a tool's examples weigh beside its definition, in its vector.
const VECTOR_WEIGHT: f32 = 1.5;
/// Fewer examples than this weigh less.
const FULL_WEIGHT_EXAMPLES: f32 = 3.0;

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
    /// By the tool's position.
    queries: BTreeMap<usize, Vec<String>>,
    /// For each term, the tools whose examples have it, and how many do.
    terms: HashMap<String, Vec<(usize, f32)>>,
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
        let mut terms = HashMap::<String, Vec<(usize, f32)>>::new();
        for (&tool, queries) in &queries {
            for term in queries.iter().flat_map(|query| BTreeSet::from_iter(analysis::terms(query))) {
                let holders = terms.entry(term).or_default();
                match holders.last_mut() {
                    Some((last, count)) if *last == tool => *count += 1.0,
                    _ => holders.push((tool, 1.0)),
                }
            }
        }
        Self { queries, terms }
    }

    /// The same for a part of `whole`.
    pub(crate) fn subset(&self, whole: &Catalog, part: &Catalog) -> Self {
        let kept = self.queries.iter().map(|(&tool, queries)| (whole.tools()[tool].id(), queries));
        let kept = kept.filter(|(id, _)| part.get(id).is_some_and(|tool| tool.id() == *id));
        Self::new(part, kept.flat_map(|(id, queries)| queries.iter().map(move |query| (id, query.as_str()))))
    }

    pub(crate) fn count(&self, tool: usize) -> usize {
        self.queries.get(&tool).map_or(0, Vec::len)
    }

    /// Scores the examples' words as one more field of each tool. They are no longer unknown.
    pub(crate) fn add_to(&self, scores: &mut [WordScores], query: &mut Query, weight: f32) {
        query.unknown.retain(|word| self.terms.is_empty() || !self.terms.contains_key(&analysis::stem(word)));
        for term in &query.terms {
            let holders = self.terms.get(&term.text).map_or(&[][..], Vec::as_slice);
            let most = weight * term.most_with(holders.len(), scores.len());
            holders.iter().for_each(|&(tool, count)| scores[tool].bm25f += most * saturated(count));
        }
    }

    /// Each tool's vector, moved towards those of its examples.
    pub(crate) fn blend(
        &self,
        of_definitions: &Vectors,
        model: &Model,
        cache: Option<&mut VectorCache>,
    ) -> Result<Vectors, ModelError> {
        let queries: Vec<_> = self.queries.values().flatten().collect();
        let go_on = |_, _| ControlFlow::Continue(());
        // Requests reach the model whole or as their key words, so an example is read both ways.
        let passages =
            |&query: &&String| vec![(query.clone(), 1.0), (query_text::key_words(query).join(" "), 1.0)];
        let embedded = Vectors::embed_all(&queries, passages, model, cache, &go_on)?;
        let Some(embedded) = embedded.filter(|_| !queries.is_empty()) else {
            return Ok(of_definitions.clone());
        };
        let (mut blended, mut embedded) =
            (of_definitions.to_builder(), (0..queries.len()).map(|at| embedded.get(at)));
        for (&tool, queries) in &self.queries {
            let each = VECTOR_WEIGHT / FULL_WEIGHT_EXAMPLES.max(queries.len() as f32);
            let examples = embedded.by_ref().take(queries.len()).map(|vector| (vector, each));
            blended.set(
                tool,
                &Quantised::new(&weighted_mean(examples.chain([(of_definitions.get(tool), 1.0)]))),
            );
        }
        Ok(blended.finish())
    }
}
