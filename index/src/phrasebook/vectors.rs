//! The phrasebook as one model reads it.

use tantivy::directory::OwnedBytes;

use super::jobs::{FILES, Job, jobs};
use crate::document;
use crate::embedding::{Model, ModelError, Progress, VectorCache, Vectors};
use crate::phrases::group_vector;

/// Embedding the book takes half a minute of CPU, which every new machine and CI job would pay.
static BUILT_IN: &[u8] = include_bytes!("../../phrasebook/all-MiniLM-L6-v2.vectors");

/// The vectors of the built-in jobs. Clones share their data.
#[derive(Clone)]
pub struct Phrasebook {
    /// Tools are compared with these.
    pub(super) of_definitions: Vectors,
    /// Queries are compared with these.
    pub(super) of_phrases: Vectors,
    /// Of the text and the model.
    pub(super) hash: blake3::Hash,
}

impl Phrasebook {
    /// The vectors that come with the program, if they are of this model and of today's text.
    pub fn built_in(model: &Model) -> Option<Self> {
        let hash = hash(model);
        let rows = BUILT_IN.strip_prefix(hash.as_bytes())?;
        let (definitions, phrases) = rows.split_at(rows.len() / 2);
        let read = |rows| Vectors::from_bytes(OwnedBytes::new(rows), jobs().len(), model.dimensions());
        Some(Self { of_definitions: read(definitions)?, of_phrases: read(phrases)?, hash })
    }

    /// Computes the vectors, or gives `None` if `progress` stopped the work.
    pub fn embed(
        model: &Model,
        cache: Option<&mut VectorCache>,
        progress: Progress,
    ) -> Result<Option<Self>, ModelError> {
        let definition = |job: &Job| {
            document::title_and_body(format!("{} {}", job.kind, job.heading), job.description.to_owned())
        };
        let phrases = |job: &Job| job.phrases.iter().map(|&phrase| (phrase.to_owned(), 1.0)).collect();
        let texts: Vec<_> = jobs().iter().flat_map(|job| [definition(job), phrases(job)]).collect();
        let Some(all) = Vectors::embed_all(&texts, Vec::clone, model, cache, progress)? else {
            return Ok(None);
        };
        let definitions = Vec::from_iter((0..texts.len()).step_by(2));
        let groups = definitions.iter().map(|&at| group_vector(all.get(at + 1), all.get(at)));
        let of_phrases = Vectors::new(model.dimensions(), groups);
        Ok(Some(Self { of_definitions: all.select(&definitions), of_phrases, hash: hash(model) }))
    }

    /// What the file of the built-in vectors holds.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.hash.as_bytes(), self.of_definitions.bytes(), self.of_phrases.bytes()].concat()
    }
}

fn hash(model: &Model) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for text in FILES.into_iter().chain([model.fingerprint()]) {
        hasher.update(text.as_bytes());
    }
    hasher.finalize()
}
