//! BM25F over tantivy's postings.
//!
//! tantivy's own queries add up a BM25 score for each field, which rewards a word once a field. BM25F
//! weighs the counts across fields first and saturates once, with one IDF, and ranks tools better.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use tantivy::directory::RamDirectory;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::Postings;
use tantivy::schema::{self, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{DocSet, InvertedIndexReader, SegmentReader, TERMINATED, TantivyDocument, Term};
use toolcrib_catalog::Tool;

use crate::analysis;
use crate::document::{self, FIELDS};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// For a term that the query does not have as written: two of its words joined, or half of one.
const COMPOUND_WEIGHT: f32 = 0.6;

/// One segment, in which a document's number is its tool's position in the catalog.
pub(crate) struct Lexical {
    fields: Vec<FieldIndex>,
    tools: usize,
}

struct FieldIndex {
    field: schema::Field,
    postings: Arc<InvertedIndexReader>,
    lengths: FieldNormReader,
    /// What one occurrence counts for, by tantivy's one-byte code for the field's length.
    occurrence: [f32; 256],
}

/// A query's BM25F score for every tool.
pub(crate) struct Scores {
    pub(crate) by_tool: Vec<f32>,
    /// What a tool full of every word of the query would score.
    pub(crate) ceiling: f32,
    /// The share of the query's words that no tool has.
    pub(crate) unknown: f32,
}

/// A term of the query that a tool has.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct TermMatch {
    /// Folded and stemmed.
    pub term: String,
    /// Where the tool has it.
    pub fields: Vec<&'static str>,
}

struct Query {
    terms: Vec<(String, f32)>,
    unknown: f32,
}

impl Lexical {
    pub(crate) fn build(tools: &[Tool]) -> tantivy::Result<Self> {
        let indexing = TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs);
        let options = TextOptions::default().set_indexing_options(indexing.set_tokenizer("whitespace"));
        let mut schema = Schema::builder();
        let fields = FIELDS.map(|field| schema.add_text_field(field.name, options.clone()));
        let builder = tantivy::Index::builder().schema(schema.build());
        let mut writer = builder.single_segment_index_writer(RamDirectory::create(), 32 << 20)?;
        for batch in tools.chunks(4_096) {
            let analyse = |tool| document::fields(tool).map(|text| analysis::terms(&text).join(" "));
            for texts in batch.par_iter().map(analyse).collect::<Vec<_>>() {
                let mut document = TantivyDocument::new();
                fields.iter().zip(texts).for_each(|(&field, text)| document.add_text(field, text));
                writer.add_document(document)?;
            }
        }
        Self::open(&writer.finalize()?, tools.len())
    }

    fn open(index: &tantivy::Index, tools: usize) -> tantivy::Result<Self> {
        let mut fields = Vec::new();
        if let Some(segment) = index.searchable_segments()?.first() {
            let segment = SegmentReader::open(segment)?;
            for ((field, _), spec) in segment.schema().fields().zip(FIELDS) {
                let postings = segment.inverted_index(field)?;
                let mean_length = (postings.total_num_tokens() as f32 / tools as f32).max(1.0);
                let occurrence = std::array::from_fn(|code| {
                    let length = FieldNormReader::id_to_fieldnorm(code as u8) as f32;
                    spec.weight / (1.0 - B + B * length / mean_length)
                });
                let lengths = segment.get_fieldnorms_reader(field)?;
                fields.push(FieldIndex { field, postings, lengths, occurrence });
            }
        }
        Ok(Self { fields, tools })
    }

    pub(crate) fn score(&self, query: &str) -> Scores {
        let query = self.parse(query);
        let mut scores = Scores { by_tool: vec![0.0; self.tools], ceiling: 0.0, unknown: query.unknown };
        let mut counts = vec![0.0f32; self.tools];
        let mut holders = Vec::new();
        for (term, weight) in &query.terms {
            for field in &self.fields {
                field.for_each_holder(term, |tool, count| {
                    if counts[tool] == 0.0 {
                        holders.push(tool);
                    }
                    counts[tool] += count;
                });
            }
            let found = holders.len() as f32;
            let most = weight * (K1 + 1.0) * (1.0 + (self.tools as f32 - found + 0.5) / (found + 0.5)).ln();
            scores.ceiling += most;
            for tool in holders.drain(..) {
                let count = std::mem::take(&mut counts[tool]);
                scores.by_tool[tool] += most * count / (count + K1);
            }
        }
        scores
    }

    /// Which of the query's terms a tool has, and where.
    pub(crate) fn matches(&self, query: &str, tool: usize) -> Vec<TermMatch> {
        let locate = |(term, _): (String, f32)| {
            let holding = self.fields.iter().zip(FIELDS).filter(|(field, _)| field.holds(&term, tool));
            let fields: Vec<_> = holding.map(|(_, spec)| spec.name).collect();
            (!fields.is_empty()).then_some(TermMatch { term, fields })
        };
        self.parse(query).terms.into_iter().filter_map(locate).collect()
    }

    /// Each term once. `webpage` also looks for `web` and `page`, and `web page` for `webpage`.
    fn parse(&self, query: &str) -> Query {
        let words = analysis::content_words(query);
        let mut terms: Vec<(String, f32)> = Vec::new();
        let mut add = |term: String, weight: f32| match terms.iter_mut().find(|(known, _)| *known == term) {
            Some((_, known_weight)) => *known_weight = known_weight.max(weight),
            None => terms.push((term, weight)),
        };
        let mut known = vec![false; words.len()];
        for (at, word) in words.iter().enumerate() {
            let stem = analysis::stem(word);
            known[at] |= self.knows(&stem);
            add(stem, 1.0);
            if let Some(halves) = self.halves(word) {
                known[at] = true;
                halves.into_iter().for_each(|half| add(half, COMPOUND_WEIGHT / 2.0));
            }
            let joined = words.get(at + 1).map(|next| analysis::stem(&format!("{word}{next}")));
            if let Some(joined) = joined.filter(|joined| self.knows(joined)) {
                known[at..at + 2].fill(true);
                add(joined, COMPOUND_WEIGHT);
            }
        }
        let unknown = known.iter().filter(|known| !**known).count() as f32 / words.len().max(1) as f32;
        Query { terms, unknown }
    }

    /// The two terms that `word` joins, if some tool has both: most words split into two others by chance.
    fn halves(&self, word: &str) -> Option<[String; 2]> {
        let cuts = (3..=word.len().checked_sub(3)?).filter(|&cut| word.is_char_boundary(cut));
        cuts.map(|cut| [&word[..cut], &word[cut..]].map(analysis::stem))
            .find(|[first, second]| self.fields.iter().take(3).any(|field| field.holds_both(first, second)))
    }

    fn knows(&self, term: &str) -> bool {
        self.fields.iter().any(|field| field.postings(term).is_some())
    }
}

impl FieldIndex {
    /// The index is in memory, so a read can only fail to find the term.
    fn postings(&self, term: &str) -> Option<impl Postings + use<>> {
        let term = Term::from_field_text(self.field, term);
        self.postings.read_postings(&term, IndexRecordOption::WithFreqs).ok().flatten()
    }

    /// Visits each tool that has `term` here, with its weighted count.
    fn for_each_holder(&self, term: &str, mut visit: impl FnMut(usize, f32)) {
        let Some(mut postings) = self.postings(term) else { return };
        while postings.doc() != TERMINATED {
            let occurrence = self.occurrence[usize::from(self.lengths.fieldnorm_id(postings.doc()))];
            visit(postings.doc() as usize, postings.term_freq() as f32 * occurrence);
            postings.advance();
        }
    }

    fn holds(&self, term: &str, tool: usize) -> bool {
        let tool = tool as u32;
        self.postings(term).is_some_and(|mut postings| postings.doc() <= tool && postings.seek(tool) == tool)
    }

    fn holds_both(&self, first: &str, second: &str) -> bool {
        let Some(mut first) = self.postings(first) else { return false };
        let Some(mut second) = self.postings(second) else { return false };
        while first.doc() != second.doc() {
            if first.doc() < second.doc() {
                first.seek(second.doc())
            } else {
                second.seek(first.doc())
            };
        }
        first.doc() != TERMINATED
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// BM25F as the textbook has it. Fields under 40 words have exact lengths in tantivy too.
    fn naive(tools: &[Tool], term: &str) -> Vec<f32> {
        let documents: Vec<_> =
            tools.iter().map(|t| document::fields(t).map(|f| analysis::terms(&f))).collect();
        let n = tools.len() as f32;
        let count = |document: &[Vec<String>; 5]| {
            let in_field = |f: usize| {
                let mean = (documents.iter().map(|d| d[f].len()).sum::<usize>() as f32 / n).max(1.0);
                let count = document[f].iter().filter(|word| *word == term).count() as f32;
                FIELDS[f].weight * count / (1.0 - B + B * document[f].len() as f32 / mean)
            };
            (0..5).map(in_field).sum::<f32>()
        };
        let counts: Vec<_> = documents.iter().map(count).collect();
        let found = counts.iter().filter(|&&count| count > 0.0).count() as f32;
        let idf = (1.0 + (n - found + 0.5) / (found + 0.5)).ln();
        counts.iter().map(|count| idf * count * (K1 + 1.0) / (count + K1)).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn postings_score_as_the_formula_does(
            texts in prop::collection::vec(("[x-z]{2}(_[x-z]{2}){0,2}", "([x-z]{2} ){0,20}"), 1..200),
            term in "[x-z]{2}",
        ) {
            let tool = |(name, text): &(String, String)| Tool::new("s", &json!({"name": name, "description": text}));
            let tools: Vec<_> = texts.iter().flat_map(tool).collect();
            let fast = Lexical::build(&tools).unwrap().score(&term).by_tool;
            for (fast, slow) in fast.iter().zip(naive(&tools, &term)) {
                prop_assert!((fast - slow).abs() < 1e-4, "{fast} != {slow}");
            }
        }
    }
}
