//! Counting a catalog's terms, and writing them as one field of a tantivy segment.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use tantivy::index::SegmentComponent;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::{IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Directory, Segment, TantivyDocument};
use toolcrib_catalog::Tool;

use super::bm25::{B, idf, saturated};
use super::format::{FIELD, Posting, START, WORDS_FILE, only_segment, pair};
use crate::analysis;
use crate::document::{self, DESCRIPTION, FIELDS, NAME, PROSE_FIELDS, SERVER};
use crate::error::IndexError;
use crate::snapshot::Files;

/// Pairs are taken from so many words of a field. Later ones are seldom about what the tool does.
const PAIRED_WORDS: usize = 40;

/// How often a tool has a term in each field. BM25F is flat long before 255.
type Counts = [u8; FIELDS.len()];

#[derive(Default)]
struct TermCounts {
    /// Each word's term, so that it is stemmed once, and whether it is one that a typo may be corrected to.
    words: HashMap<String, (usize, bool)>,
    /// Each term's place in `holders`.
    terms: HashMap<String, usize>,
    holders: Vec<Vec<(u32, Counts)>>,
    /// Two neighbouring terms, of which the first may be the start of a description, and a tool that has them.
    pairs: Vec<(Option<u32>, u32, u32)>,
    /// By tool and field.
    lengths: Vec<[f32; FIELDS.len()]>,
}

/// The tools that have a term, or a pair.
enum Holders<'a> {
    Term(usize),
    Pair(&'a [(Option<u32>, u32, u32)]),
}

/// Turns counts into postings, once all are known.
struct Scorer<'a> {
    lengths: &'a [[f32; FIELDS.len()]],
    mean_lengths: [f32; FIELDS.len()],
    /// By tool, the summed IDF of the terms of its name, and of its server's.
    name_weights: Vec<f32>,
    server_weights: Vec<f32>,
}

pub(crate) fn write(tools: &[Tool], files: &Files) -> Result<(), IndexError> {
    let mut counted = TermCounts::default();
    for batch in tools.chunks(1_024) {
        let split = |tool| document::fields(tool).map(|text| analysis::content_words(&text));
        batch.par_iter().map(split).collect::<Vec<_>>().into_iter().for_each(|fields| counted.add(fields));
    }
    counted.pairs.par_sort_unstable();
    counted.pairs.dedup();
    counted.write_postings(&empty_segment(files)?)?;
    let words = counted.words.iter().filter(|(_, (_, is_prose))| *is_prose).map(|(word, _)| word);
    Ok(files.write(WORDS_FILE, &[fst::Set::from_iter(BTreeSet::from_iter(words))?.as_fst().as_bytes()])?)
}

impl TermCounts {
    fn add(&mut self, fields: [Vec<String>; FIELDS.len()]) {
        let tool = self.lengths.len() as u32;
        self.lengths.push(fields.each_ref().map(|words| words.len() as f32));
        for (field, words) in fields.into_iter().enumerate() {
            let mut before = None;
            for (place, word) in words.into_iter().enumerate() {
                let (term, is_prose) = self.words.entry(word).or_insert_with_key(|word| {
                    let next = self.terms.len();
                    (*self.terms.entry(analysis::stem(word)).or_insert(next), false)
                });
                *is_prose |= field < PROSE_FIELDS;
                if field < PROSE_FIELDS && place < PAIRED_WORDS && (place > 0 || field == DESCRIPTION) {
                    self.pairs.push((before, *term as u32, tool));
                }
                before = Some(*term as u32);
                self.holders.resize_with(self.terms.len(), Vec::new);
                let holders = &mut self.holders[*term];
                if holders.last().is_none_or(|(last, _)| *last != tool) {
                    holders.push((tool, Counts::default()));
                }
                if let Some((_, counts)) = holders.last_mut() {
                    counts[field] = counts[field].saturating_add(1);
                }
            }
        }
    }

    fn write_postings(&self, segment: &Segment) -> tantivy::Result<()> {
        let mut texts = vec![""; self.terms.len()];
        self.terms.iter().for_each(|(text, &term)| texts[term] = text);
        let mut terms = Vec::from_iter((0..texts.len()).map(Holders::Term));
        terms.extend(self.pairs.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(Holders::Pair));
        let words = |holders: &Holders| match *holders {
            Holders::Term(term) => (texts[term], None),
            Holders::Pair(holders) => {
                let (first, second, _) = holders[0];
                (first.map_or(START, |term| texts[term as usize]), Some(texts[second as usize]))
            }
        };
        // That is the order of the joined texts too, since the space in a pair sorts before any letter.
        terms.par_sort_unstable_by_key(words);

        let scorer = Scorer::new(self);
        let mut serializer = InvertedIndexSerializer::open(segment)?;
        let mut out = serializer.new_field(FIELD, 0, None)?;
        for holders in terms {
            let (first, second) = words(&holders);
            let text = second.map_or_else(|| first.to_owned(), |second| pair(first, second));
            let postings: Vec<_> = match holders {
                Holders::Term(term) => scorer.postings(&self.holders[term]).collect(),
                Holders::Pair(holders) => holders.iter().map(|&(_, _, tool)| (tool, 1)).collect(),
            };
            out.new_term(text.as_bytes(), postings.len() as u32, true)?;
            postings.into_iter().for_each(|(tool, packed)| out.write_doc(tool, packed, &[]));
            out.close_term()?;
        }
        out.close()?;
        Ok(serializer.close()?)
    }

    /// For each tool, the summed IDF of the terms that it has in `field`.
    fn weights_of(&self, field: usize) -> Vec<f32> {
        let mut weights = vec![0.0; self.lengths.len()];
        for holders in &self.holders {
            let idf = idf(holders.len(), self.lengths.len());
            holders
                .iter()
                .filter(|(_, counts)| counts[field] > 0)
                .for_each(|&(tool, _)| weights[tool as usize] += idf);
        }
        weights
    }
}

impl<'a> Scorer<'a> {
    fn new(counted: &'a TermCounts) -> Self {
        let lengths = &counted.lengths[..];
        let mean = |field: usize| {
            lengths.iter().map(|tool| f64::from(tool[field])).sum::<f64>() / lengths.len() as f64
        };
        let mean_lengths = std::array::from_fn(|field| mean(field).max(1.0) as f32);
        Self {
            lengths,
            mean_lengths,
            name_weights: counted.weights_of(NAME),
            server_weights: counted.weights_of(SERVER),
        }
    }

    fn postings(&self, holders: &[(u32, Counts)]) -> impl Iterator<Item = (u32, u32)> {
        let idf = idf(holders.len(), self.lengths.len());
        holders.iter().map(move |&(tool, counts)| {
            let at = tool as usize;
            let weighted = |field: usize| {
                let length = self.lengths[at][field] / self.mean_lengths[field];
                FIELDS[field].weight * f32::from(counts[field]) / (1.0 - B + B * length)
            };
            let share =
                |field: usize, weights: &[f32]| if counts[field] > 0 { idf / weights[at] } else { 0.0 };
            let posting = Posting {
                strength: saturated((0..FIELDS.len()).map(weighted).sum()),
                name: share(NAME, &self.name_weights),
                server: share(SERVER, &self.server_weights),
                field: counts.iter().position(|&count| count > 0).unwrap_or_default(),
            };
            (tool, posting.packed())
        })
    }
}

/// tantivy's own writer can only count terms. It makes the segment, whose postings are then written anew.
fn empty_segment(files: &Files) -> tantivy::Result<Segment> {
    let indexing = TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
    let builder = tantivy::Index::builder().schema(schema.build());
    let index =
        builder.single_segment_index_writer::<TantivyDocument>(files.directory(), 1 << 20)?.finalize()?;
    let segment = only_segment(&index)?;
    for part in [SegmentComponent::Terms, SegmentComponent::Postings, SegmentComponent::Positions] {
        index.directory().delete(&segment.relative_path(part)).map_err(std::io::Error::other)?;
    }
    Ok(segment)
}
