//! Which jobs each tool does. That depends on the tool alone, so it holds in any part of a catalog.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use toolcrib_catalog::{Catalog, Tool, text};

use super::jobs::{Job, jobs};
use super::vectors::Phrasebook;
use crate::analysis;
use crate::embedding::{Embeddings, Vectors, weighted_mean};
use crate::phrases::{GroupTerms, Link, PhraseGroups};
use crate::snapshot::Snapshots;
use crate::top::best;
use crate::vocabulary::Vocabulary;

/// So many jobs are nearest by meaning, and so many of those stay once their words are counted too.
const CANDIDATES: usize = 32;
const JOBS_A_TOOL: usize = 12;
const DESCRIPTION_CHARS: usize = 200;
/// What a tool gains in nearness for having all the words of a job's heading.
const HEADING_WORDS: f32 = 0.06;
/// A tool this near to a job surely does it. Of what it lacks to that, this share counts as distance.
const SURE: f32 = 0.8;
const DOUBT: f32 = 0.5;
/// A job that is further away could not raise the tool.
const MAX_DISTANCE: f32 = 0.4;
/// The most that a tool's jobs weigh in its vector, beside its definition, and the distance that halves a job's part.
const JOBS_WEIGHT: f32 = 0.4;
const HALVING_DISTANCE: f32 = 0.07;

static TERMS: LazyLock<Arc<GroupTerms>> = LazyLock::new(|| {
    let texts =
        |job: &Job| [&job.phrases[..], &[job.heading, job.heading, job.description, job.kind]].concat();
    Arc::new(GroupTerms::new(jobs().iter().map(texts)))
});

/// What the phrasebook adds to a catalog.
pub(crate) struct Attached {
    /// The jobs, each linked to the tools that do it.
    pub(crate) jobs: PhraseGroups,
    /// The tools' vectors, each moved a little towards its jobs.
    pub(crate) vectors: Vectors,
}

pub(crate) fn attach(
    book: &Phrasebook,
    catalog: &Catalog,
    embeddings: &Embeddings,
    snapshots: Option<&Snapshots>,
) -> Attached {
    let snapshot = snapshots
        .map(|all| (all, blake3::keyed_hash(book.hash.as_bytes(), catalog.fingerprint().as_bytes())));
    let stored = || {
        let bytes = snapshot.and_then(|(snapshots, key)| snapshots.bytes(&key))?;
        let length = embeddings.of_definitions.bytes().len().min(bytes.len());
        let (rows, links) = bytes.split(length);
        Some((
            Vectors::from_bytes(rows, catalog.tools().len(), embeddings.model.dimensions())?,
            Link::from_bytes(&links),
        ))
    };
    let new = || {
        let of_tools = links(book, catalog, embeddings);
        let moved = of_tools
            .iter()
            .enumerate()
            .map(|(tool, links)| moved(embeddings.of_definitions.get(tool), links, book));
        let vectors = Vectors::new(embeddings.model.dimensions(), moved);
        let mut links = Vec::from_iter(of_tools.into_iter().flatten());
        links.sort_unstable_by_key(|link| (link.group, link.tool));
        if let Some((snapshots, key)) = snapshot {
            snapshots.put_bytes(&key, &[vectors.bytes(), &Link::to_bytes(&links)]);
        }
        (vectors, links)
    };
    let ((vectors, links), terms) = rayon::join(|| stored().unwrap_or_else(new), || TERMS.clone());
    Attached { jobs: PhraseGroups::new(book.of_phrases.clone(), terms, links), vectors }
}

/// This helps a request that is near to none of the jobs in particular, as a long one often is.
fn moved(vector: Vec<f32>, links: &[Link], book: &Phrasebook) -> Vec<f32> {
    let share = |link: &Link| 0.5f32.powf(link.distance / HALVING_DISTANCE);
    let each = JOBS_WEIGHT / links.iter().map(share).sum::<f32>().max(1.0);
    let jobs = links.iter().map(|link| (book.of_phrases.get(link.group as usize), each * share(link)));
    weighted_mean(jobs.chain([(vector, 1.0)]))
}

/// The links of each tool.
fn links(book: &Phrasebook, catalog: &Catalog, embeddings: &Embeddings) -> Vec<Vec<Link>> {
    let Embeddings { model, of_definitions: vectors, .. } = embeddings;
    let vocabulary = Vocabulary::default();
    let headings: Vec<_> = jobs().iter().map(|job| analysis::terms(job.heading)).collect();
    let of_tool = |(position, tool): (usize, &Tool)| {
        let (cosines, terms) =
            (book.of_definitions.cosines(&vectors.get(position)), terms(tool, &vocabulary));
        let nearness = |job: usize| {
            let shared = headings[job].iter().filter(|&term| terms.contains(term)).count();
            model.rescaled(cosines[job]) + HEADING_WORDS * shared as f32 / headings[job].len().max(1) as f32
        };
        let mut near: Vec<_> =
            best(&cosines, CANDIDATES).into_iter().map(|job| (job, nearness(job))).collect();
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        let nearest = near.first().map_or(0.0, |&(_, nearness)| nearness);
        let link = move |(job, nearness): (usize, f32)| Link {
            group: job as u32,
            tool: position as u32,
            distance: nearest - nearness + DOUBT * (SURE - nearness).max(0.0),
        };
        near.into_iter().take(JOBS_A_TOOL).map(link).filter(|link| link.distance < MAX_DISTANCE).collect()
    };
    catalog.tools().par_iter().enumerate().map(of_tool).collect()
}

/// The terms that say what a tool is, and their synonyms.
fn terms(tool: &Tool, vocabulary: &Vocabulary) -> HashSet<String> {
    let texts = [tool.server(), tool.name(), &text::clip(tool.description(), DESCRIPTION_CHARS)];
    let own: Vec<_> = texts.into_iter().flat_map(analysis::terms).collect();
    own.iter().flat_map(|term| vocabulary.synonyms(term)).chain(&own).cloned().collect()
}
