//! The file of labelled queries.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib_catalog::text;

use crate::index::Index;

/// A query and the tools that answer it.
#[derive(Clone, Debug)]
pub struct LabelledQuery {
    /// A string or a number. The line's number if it has none.
    pub id: Value,
    /// What is searched for.
    pub query: String,
    /// For each needed step, the ids that each do it. Empty if nothing in the catalog does what is asked.
    pub groups: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct Line {
    id: Option<Value>,
    query: String,
    groups: Option<Vec<Vec<String>>>,
    relevant: Option<Vec<String>>,
}

/// Parses JSON Lines, or one list. An error names the entry and shows `example`.
pub fn parse_lines<T: DeserializeOwned>(text: &str, example: &str) -> Result<Vec<T>, String> {
    let mut skipped = Vec::new();
    let documents = toolcrib_catalog::json_documents(text, &mut skipped)?;
    if let Some(first) = skipped.first() {
        return Err(first.trim_start_matches("skipped ").to_owned());
    }
    let entries = documents.into_iter().flat_map(|document| match document {
        Value::Array(entries) => entries,
        entry => vec![entry],
    });
    let parse = |(number, entry)| {
        serde_json::from_value(entry).map_err(|error| format!("entry {number}: {error}; a line is {example}"))
    };
    (1..).zip(entries).map(parse).collect()
}

/// Parses a query file.
pub fn parse_queries(text: &str) -> Result<Vec<LabelledQuery>, String> {
    const EXAMPLE: &str = r#"{"id": "q1", "query": "open a bug", "relevant": ["server__tool"]}"#;
    let mut ids = HashSet::new();
    let mut queries = Vec::new();
    for (number, line) in (1..).zip(parse_lines::<Line>(text, EXAMPLE)?) {
        if line.groups.is_none() && line.relevant.is_none() {
            return Err(format!(
                "entry {number} has neither \"groups\" nor \"relevant\"; a line is {EXAMPLE}"
            ));
        }
        let singles = line.relevant.into_iter().flatten().map(|id| vec![id]);
        let groups = line.groups.into_iter().flatten().chain(singles).filter(|group| !group.is_empty());
        let id = line.id.unwrap_or_else(|| number.to_string().into());
        if !ids.insert(id.to_string()) {
            return Err(format!("entry {number} repeats the id {id}; give each query its own"));
        }
        queries.push(LabelledQuery { id, query: line.query, groups: groups.collect() });
    }
    if queries.is_empty() { Err(format!("it has no queries; a line is {EXAMPLE}")) } else { Ok(queries) }
}

impl LabelledQuery {
    /// Turns bare names into ids, and describes each label that names no one tool. A replacement counts
    /// for the pruned tool that it replaces.
    pub fn resolve(&mut self, index: &Index) -> Vec<String> {
        let mut unknown = Vec::new();
        for group in &mut self.groups {
            let mut replacements = Vec::new();
            for label in group.iter_mut() {
                match (index.catalog().get(label), index.catalog().replacement(label)) {
                    (Some(tool), _) => *label = tool.id().to_owned(),
                    (None, Some(replacement)) => {
                        replacements.push(replacement.id().to_owned());
                        // The pruned tool stays a right answer, for a run from before it was pruned.
                        let mut pruned = index.catalog().replaced().map(|(tool, _)| tool);
                        if let Some(tool) = pruned.find(|tool| tool.name() == label) {
                            *label = tool.id().to_owned();
                        }
                    }
                    (None, None) => unknown.push(match index.did_you_mean(label).first() {
                        Some(id) => format!("{} (did you mean {id}?)", text::quoted(label)),
                        None => text::quoted(label),
                    }),
                }
            }
            group.splice(..0, replacements);
        }
        unknown
    }

    /// The share of the steps for which `ids` has a tool.
    pub fn recall(&self, ids: &[String]) -> f64 {
        1.0 - self.missing(ids).count() as f64 / self.groups.len().max(1) as f64
    }

    /// nDCG over the first ten of `ids`, each step gaining once.
    pub(super) fn ndcg(&self, ids: &[String]) -> f64 {
        let discount = |place: usize| 1.0 / (place as f64 + 2.0).log2();
        let place = |group: &Vec<String>| ids.iter().take(10).position(|id| group.contains(id));
        let gain: f64 = self.groups.iter().filter_map(place).map(discount).sum();
        // One tool can serve two steps, which beats the ideal of a tool a place.
        (gain / (0..self.groups.len().min(10)).map(discount).sum::<f64>()).clamp(0.0, 1.0)
    }

    /// The steps for which `ids` has no tool.
    pub fn missing<'a>(&'a self, ids: &'a [String]) -> impl Iterator<Item = &'a Vec<String>> {
        self.groups.iter().filter(|group| !group.iter().any(|id| ids.contains(id)))
    }
}
